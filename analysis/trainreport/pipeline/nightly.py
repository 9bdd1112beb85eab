"""Writes one night's page, digest and snapshot, lists all the nights, and sends the digest."""

import datetime
from pathlib import Path

from pydantic import ValidationError

from trainreport.compare.nights import night_of
from trainreport.pages.nightly.curves import NightCurves
from trainreport.pages.nightly.digest import document
from trainreport.pages.nightly.page import night_page, nights_page
from trainreport.pipeline.built_runs import BuiltRuns
from trainreport.pipeline.notify import Notice, send
from trainreport.tables.nights import Night


def write_nightly(built: BuiltRuns) -> list[str]:
    """Returns a message for each delivery that failed. Everything is published before anything is sent."""
    config, day = built.config, built.config.date or datetime.date.today()
    stored, notes = _stored_nights(built.outdir / "nightly", day)
    earlier = [night for night in stored if night.date < day]
    tonight = night_of(built.summaries, day, earlier, built.ledger.unchosen)
    history = [*earlier, tonight]
    curves = NightCurves(tonight, built.summaries, config)
    page = night_page(history, curves, notes, config)
    built.publish(page.path, page.html)
    built.publish(f"nightly/{day}.md", document(history, config))
    # The snapshot comes last: a night that has one is whole, and can be listed.
    built.publish(f"nightly/{day}.json", tonight.model_dump_json(indent=1) + "\n")
    nights = history + stored[len(earlier) :]
    index = nights_page([night for night in nights if (built.outdir / f"nightly/{night.date}.html").exists()], config)
    built.publish(index.path, index.html)
    return send(Notice(history, curves, built.outdir / page.path, config))


def _stored_nights(folder: Path, tonight: datetime.date) -> tuple[list[Night], list[str]]:
    """The other nights in order, and a note for each snapshot that cannot be read."""
    nights, notes = [], []
    for file in sorted(folder.glob("????-??-??.json")):
        if file.stem != str(tonight):
            try:
                nights.append(Night.model_validate_json(file.read_bytes()))
            except (OSError, ValidationError):
                notes.append(f"nightly/{file.name} is damaged or from a newer version, and was passed over.")
    return sorted((night for night in nights if night.date != tonight), key=lambda night: night.date), notes
