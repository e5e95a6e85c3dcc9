"""Results as people read them: the overview, the best settings, Markdown and LaTeX."""
