"""From YAML and `--set` to checked entries; bundled configs; plug-ins."""
