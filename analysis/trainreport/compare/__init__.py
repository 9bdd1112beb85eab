"""Across runs: seed groups, leaderboards, reviews and nights."""
