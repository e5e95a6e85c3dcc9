"""The `lglrr` command."""
