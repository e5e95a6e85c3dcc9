"""Images, videos and folders of them."""
