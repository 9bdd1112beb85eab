"""Dates as logs print them."""

from datetime import datetime


def iso_time(text: str | None) -> float | None:
    """Unix seconds of an ISO 8601 date, in this machine's zone if it has none. None if it is no date."""
    try:
        return datetime.fromisoformat((text or "").replace("/", "-")).timestamp()
    except (ValueError, OverflowError):
        return None
