"""Methods side by side: tuning, ranks and tests."""
