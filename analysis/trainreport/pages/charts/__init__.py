"""Charts as parts of any page."""
