"""`trainreport.show`: a report inside a Jupyter or Kubeflow notebook."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

from markupsafe import Markup

from trainreport.api import Location, read_runs
from trainreport.config import Config, load_config
from trainreport.derive.summary import summaries_of
from trainreport.pages.charts.data import json_markup
from trainreport.pages.index.page import index_page
from trainreport.pages.packing import Pack, pack_runs
from trainreport.pages.paths import page_path
from trainreport.pages.run.page import run_page
from trainreport.pages.templating import render, static_text
from trainreport.tables.ledger import Ledger
from trainreport.tables.run import Run

# Without allow-same-origin, nothing in the report can reach the notebook, its cookies or its kernel.
_SANDBOX = "allow-scripts allow-downloads allow-modals"


@dataclass(frozen=True)
class Report:
    """What a notebook displays when this is a cell's last value."""

    html: str = field(repr=False)
    runs: int

    def _repr_html_(self) -> str:
        return self.html


def show(
    logdir: Location | Sequence[Location] | None = None,
    *,
    height: int = 800,
    config: Location | None = None,
    **settings: Any,
) -> Report:
    """The report on the runs under one or more logdirs, for display in a notebook. Nothing is written.

    One run opens at its page. Several open at the index, which leads to their pages.
    `height` is in pixels, `config` is a YAML file, and any config key may be given as a keyword.
    Raises InputError for a wrong setting, or if there is nothing to read.
    """
    checked = load_config(os.fspath(config) if config else None, {"logdir": logdir, **settings, "embed": True})
    runs, ledger = read_runs(checked)
    document = _document(runs, ledger, checked)
    frame = (
        f'<iframe title="{escape(checked.title)}" sandbox="{_SANDBOX}" width="100%" height="{int(height)}" '
        f'frameborder="0" srcdoc="{escape(document)}"></iframe>'
    )
    return Report(frame, len(runs))


def _document(runs: list[Run], ledger: Ledger, config: Config) -> str:
    """A small viewer that carries the pages. A notebook is one file, so together they keep to `max_page_mb`."""
    index = index_page(summaries_of(runs, config), ledger, config)

    def page_of(run: Run, limit: float | None) -> str:
        return run_page(run, config.model_copy(update={"max_page_mb": limit or config.max_page_mb})).html

    alone = Pack()
    alone.add(index.path, index.html)
    pack = pack_runs(runs, index.html, page_of, config.max_page_mb * 1e6 - alone.size)
    pack.add(index.path, index.html)
    first = index.path
    if len(runs) == 1 and not (ledger.problems or ledger.unread_logs) and page_path(runs[0].name) in pack.pages:
        first = page_path(runs[0].name)
    data = pack.data() | {"first": first, "sandbox": _SANDBOX, "links": _script("notebook-links.js", config)}
    script = Markup(_script("unpack.js", config) + _script("notebook.js", config))
    return str(render("notebook.html", config, data=json_markup(data), script=script))


def _script(name: str, config: Config) -> str:
    return static_text(f"js/{name}", config.templates)
