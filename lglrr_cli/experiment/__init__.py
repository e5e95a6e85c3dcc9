"""From a config to cells, their execution and their stored results."""
