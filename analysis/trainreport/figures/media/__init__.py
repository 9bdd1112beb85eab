"""Logged pictures."""
