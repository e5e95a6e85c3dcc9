"""One long recording into segments."""
