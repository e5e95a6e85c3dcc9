"""`cluster` and `assign`: files in, labels out."""
