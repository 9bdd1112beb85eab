"""Histograms over time."""
