"""Users' own files: images, videos, arrays and tables."""
