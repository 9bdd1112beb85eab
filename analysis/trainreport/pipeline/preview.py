"""What a build would do, in words: for a dry run, and for the log of the listing."""

from trainreport.pipeline.plan import WorkList
from trainreport.pipeline.progress import listed
from trainreport.pipeline.storage.manifest import Manifest, manifest_file
from trainreport.pipeline.storage.outdir import Outdir
from trainreport.tables.numbers import plural


def preview(found: WorkList, outdir: Outdir) -> str:
    if found.current:
        return f"The logs have not changed since {outdir.root} was built."
    unread = [found.sources[key] for batch in found.batches for key in batch]
    names = sorted(source.path or source.logdir.given for source in unread)
    heading = f"To read: {len(unread):,} of {plural(len(found.sources), 'source')}."
    return f"{listed(heading, names)}\nTo rebuild: {_to_rebuild(found, Manifest.load(manifest_file(outdir)))}."


def _to_rebuild(found: WorkList, last: Manifest | None) -> str:
    plan = found.plan
    if plan.force or plan.unread == len(found.sources):
        return "everything"
    if last is None:
        return "the index, and each run that the last build did not finish"
    if last.run_key != plan.run_key:
        return "every run and the index, as the settings or templates changed"
    if plan.unread:
        return "their runs and the index"
    if last.key != plan.key:
        return "the index, as files are gone, or its settings changed, and any run that lost a file"
    return "the index, and each run whose files are missing from the outdir or whose status is due to change"
