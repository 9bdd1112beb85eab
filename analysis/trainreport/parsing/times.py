"""Dates as logs print them."""

from datetime import datetime, timedelta

SERIAL_DATES = (36_526, 73_051)  # The years 2000 to 2099, as spreadsheets count days.


def iso_time(text: str | None) -> float | None:
    """Unix seconds of an ISO 8601 date, in this machine's zone if it has none. None if it is no date."""
    try:
        return datetime.fromisoformat((text or "").replace("/", "-")).timestamp()
    except (ValueError, OverflowError):
        return None


def serial_time(days: float) -> float:
    """Unix seconds of a spreadsheet's serial date, in this machine's zone."""
    return round((datetime(1899, 12, 30) + timedelta(days)).timestamp(), 3)
