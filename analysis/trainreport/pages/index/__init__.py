"""The front page, and the summaries that say the same in Markdown and JSON."""
