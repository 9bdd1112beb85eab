"""The audio section: each tag's clips, as many as there is room for."""

from dataclasses import dataclass

from trainreport.discovery.files import read_part
from trainreport.pages.section import Context, Section
from trainreport.tables.media import Audio
from trainreport.tables.names import natural_key
from trainreport.tables.numbers import count, spread

_STEPS = (8, 4, 2, 1)  # Of each tag: the first that fits.
_MOST_A_STEP = 4
_MOST_CLIPS = 120
_MARKUP_BYTES = 600
_RESERVE = 3000  # Bytes for the section's own words and styles.


@dataclass
class _Clip:
    row: Audio
    address: str  # Empty for one that cannot be played.


def section(clips: list[Audio], context: Context) -> Section:
    room = context.room - _RESERVE
    by_tag: dict[str, dict[int, dict[int, Audio]]] = {}
    for row in sorted(clips, key=lambda row: natural_key(row.tag)):
        by_tag.setdefault(row.tag, {}).setdefault(row.step, {})[row.index] = row

    def cost(row: Audio) -> int:
        return context.cost(row.length) + _MARKUP_BYTES

    plans = [[row for by_step in by_tag.values() for row in _spread(by_step, steps)] for steps in _STEPS]
    plan = next((rows for rows in plans if len(rows) <= _MOST_CLIPS and sum(map(cost, rows)) <= room), plans[-1])
    cards: dict[str, list[_Clip]] = {}
    for row in plan[:_MOST_CLIPS]:
        if cost(row) <= room:
            room -= cost(row)
            cards.setdefault(row.tag, []).append(_Clip(row, _address(row, context)))
    if missing := len(clips) - sum(map(len, cards.values())):
        context.left_out(f"Audio: {count(missing)} of {count(len(clips))} clips. The audio table says where each is.")
    html = context.render("sections/audio.html", cards=cards)
    return Section("audio", "Audio", html, len(by_tag), ("dashboards.css",))


def _spread(by_step: dict[int, dict[int, Audio]], most: int) -> list[Audio]:
    steps = sorted(by_step)
    return [row for at in spread(len(steps), most) for row in list(by_step[steps[at]].values())[:_MOST_A_STEP]]


def _address(row: Audio, context: Context) -> str:
    try:
        return (
            ""
            if row.format == "unknown"
            else context.asset(read_part(row.location, row.offset, row.length), row.format)
        )
    except OSError:
        return ""
