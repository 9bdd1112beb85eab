"""Model graphs, and the norms on their layers."""
