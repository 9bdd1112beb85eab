"""The stores of experiment trackers, one module each, read without their libraries."""
