"""What the contents of a file mean: its samples, their names and their true classes."""
