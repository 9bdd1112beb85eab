"""Makes report pages in this process, without the workflow."""

from trainreport.api import read_runs
from trainreport.config import load_config
from trainreport.derive.summary import summaries_of
from trainreport.pages.index.page import index_page
from trainreport.pages.run.page import run_page


def only_run(logdir, **settings):
    """The one run under a logdir, and the config that read it."""
    config = load_config(None, {"logdir": logdir, **settings})
    (run,), _ = read_runs(config)
    return run, config


def write_report(logdir, outdir, **settings):
    """The pages' files by run name, with the index under "index"."""
    config = load_config(None, {"logdir": logdir, **settings})
    runs, ledger = read_runs(config)
    pages = {run.name: run_page(run, config) for run in runs}
    pages["index"] = index_page(summaries_of(runs, config), ledger, config)
    for page in pages.values():
        for path, data in {page.path: page.html.encode(), **page.files}.items():
            (outdir / path).parent.mkdir(parents=True, exist_ok=True)
            (outdir / path).write_bytes(data)
    return {name: outdir / page.path for name, page in pages.items()}
