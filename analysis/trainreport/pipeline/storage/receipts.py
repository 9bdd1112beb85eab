"""Which jobs have already followed up the published build, so that a module's host need not run them again."""

import datetime
from contextlib import suppress

from trainreport.config import Config
from trainreport.pipeline.storage.keys import key_of
from trainreport.pipeline.storage.manifest import manifest_file
from trainreport.pipeline.storage.outdir import Outdir

FOLLOW_UPS = ("review", "nightly", "export", "gates")


def write_receipt(outdir: Outdir, job: str, config: Config) -> None:
    outdir.publish(outdir.receipts / job, _key(outdir, job, config))


def has_receipt(outdir: Outdir, job: str, config: Config) -> bool:
    with suppress(OSError):
        return (outdir.receipts / job).read_text("ascii", "replace") == _key(outdir, job, config)
    return False


def _key(outdir: Outdir, job: str, config: Config) -> str:
    night = (config.date or datetime.date.today()) if job == "nightly" else None
    return key_of(manifest_file(outdir).read_text("utf-8", "replace"), config.model_dump(exclude={"date"}), night)
