"""Tables, figures and pages, drawn from stored results alone."""
