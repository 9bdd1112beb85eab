"""Numbers as people read them."""

import math
import time
from collections.abc import Sequence

MISSING = "–"


def number(value: float | None, digits: int = 4) -> str:
    """A measured value with about `digits` significant digits.

    Whole numbers keep them all below a billion, or below a million if fewer digits than usual are asked for.

    >>> [number(value) for value in (0.91004, 0.5, 24840.0, 12345.678, 3e-05, 2.5e12, float("nan"))]
    ['0.9100', '0.5', '24,840', '12,346', '3e-5', '2.5e12', 'NaN']
    """
    if value is None:
        return MISSING
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Inf" if value > 0 else "-Inf"
    if 1000 <= abs(value) < (1e9 if digits >= 4 else 1e6) and (
        abs(value) >= 10 ** (digits - 1) or value == round(value)
    ):
        return f"{value:,.0f}"
    text = f"{value + 0.0:.{digits}g}"  # Adding 0.0 turns -0.0 into 0.0.
    if "e" in text:
        mantissa, exponent = text.split("e")
        return f"{mantissa}e{int(exponent)}"
    # A value that was rounded keeps its trailing zeros, so that columns line up.
    return text if math.isclose(float(text), value, rel_tol=1e-6) else f"{value:#.{digits}g}".rstrip(".")


def aligned(values: Sequence[float], scale: float, digits: int) -> list[str]:
    """The values, all to the decimal place that gives `scale` that many significant digits.

    >>> aligned([-0.004341, 0.03272], 0.037, 3), aligned([2e-9, 5e-9], 3e-9, 3)
    (['-0.0043', '0.0327'], ['2e-9', '5e-9'])
    """
    if not (1e-5 <= scale < 10**digits and all(abs(value) < 1e6 for value in values)):
        return [number(value) for value in values]
    places = digits - 1 - math.floor(math.log10(scale))
    return [f"{value:,.{places}f}" for value in values]


def plus_minus(mean: float | None, deviation: float | None) -> str:
    """
    >>> plus_minus(0.090951, 0.02812), plus_minus(0.5, None), plus_minus(0.5, 0)
    ('0.091 ± 0.028', '0.5', '0.5 ± 0')
    """
    if mean is None or deviation is None:
        return number(mean)
    return " ± ".join(aligned([mean, deviation], deviation, 2))


def count(value: float | None) -> str:
    """A step, an epoch or a tally, with at most two decimals.

    >>> count(1380), count(10.0), count(2.3333)
    ('1,380', '10', '2.33')
    """
    if value is None or not math.isfinite(value):
        return MISSING
    return f"{int(value):,}" if value == int(value) else f"{value:,.2f}".rstrip("0").rstrip(".")


def plural(amount: int, noun: str) -> str:
    """
    >>> plural(1, "run"), plural(2000, "run")
    ('1 run', '2,000 runs')
    """
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def size(amount: float | None) -> str:
    """Bytes, in decimal units.

    >>> size(512), size(45_300_000), size(999_999)
    ('512 B', '45.3 MB', '1 MB')
    """
    if amount is None:
        return MISSING
    for unit in ("B", "kB", "MB", "GB"):
        if amount < 999.5:
            return f"{amount:.3g} {unit}"
        amount /= 1000
    return f"{number(amount, 3)} TB"


def duration(seconds: float | None) -> str:
    """A length of time in its two largest units.

    >>> duration(4.21), duration(200), duration(7260), duration(200_000)
    ('4.2 s', '3 min 20 s', '2 h 1 min', '2 d 7 h')
    """
    if seconds is None or not math.isfinite(seconds):
        return MISSING
    if seconds < 59.5:
        return f"{seconds:.2g} s" if seconds >= 0.1 else "< 0.1 s"
    whole = round(seconds)
    units = ((86400, "d", 3600, "h"), (3600, "h", 60, "min"), (60, "min", 1, "s"))
    large, large_name, small, small_name = next(unit for unit in units if whole >= unit[0])
    rest = whole % large // small
    return f"{whole // large:,} {large_name}" + (f" {rest} {small_name}" if rest else "")


def date(seconds: float | None) -> str:
    """A Unix time, in UTC so that a page is the same wherever it is built. Empty if it cannot be a date of training.

    >>> date(1_700_000_000), date(12.5)
    ('2023-11-14 22:13 UTC', '')
    """
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(seconds)) if seconds and 1e9 < seconds < 1e10 else ""


def spread(count: int, limit: int) -> list[int]:
    """At most `limit` evenly spaced indexes below `count`: always the last, and the first if there is room.

    >>> spread(100, 4), spread(3, 5), spread(9, 1)
    ([0, 33, 66, 99], [0, 1, 2], [8])
    """
    if count <= limit:
        return list(range(count))
    return [count - 1] if limit <= 1 else [round(at * (count - 1) / (limit - 1)) for at in range(limit)]
