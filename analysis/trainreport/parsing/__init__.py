"""Text and tables taken apart: what the readers hand to a framework."""
