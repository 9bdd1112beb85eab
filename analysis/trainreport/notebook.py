"""`trainreport.show`: a report inside a Jupyter or Kubeflow notebook."""

import base64
import gzip
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

from markupsafe import Markup

from trainreport.api import Location, read_runs
from trainreport.config import Config, load_config
from trainreport.derive.summary import summarise
from trainreport.pages.charts.data import json_markup
from trainreport.pages.index.page import index_page
from trainreport.pages.page import Page
from trainreport.pages.paths import page_path
from trainreport.pages.run.page import run_page
from trainreport.pages.templating import render, static_text
from trainreport.tables.ledger import Ledger
from trainreport.tables.run import Run

# Without allow-same-origin, nothing in the report can reach the notebook, its cookies or its kernel.
_SANDBOX = "allow-scripts allow-downloads allow-modals"
_SMALLEST_PAGE_MB = 0.5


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
    index = index_page([summarise(run) for run in runs], ledger, config)
    pages = {index.path: _packed(index)}
    room = config.max_page_mb * 1e6 - len(pages[index.path])
    # The pages are made in the order in which the index first links to them: findings, then the leaders.
    waiting = sorted(runs, key=lambda run: index.html.find(f'href="{page_path(run.name)}') % len(index.html))
    for at, run in enumerate(waiting):
        share = min(max(room / 1e6 / (len(runs) - at), _SMALLEST_PAGE_MB), config.max_page_mb)
        page = run_page(run, config.model_copy(update={"max_page_mb": round(share, 2) or share}))
        packed = _packed(page)
        if at and len(packed) > room:
            break
        pages[page.path] = packed
        room -= len(packed)
    first = page_path(runs[0].name) if len(runs) == 1 and not (ledger.problems or ledger.unread_logs) else index.path
    data = {"first": first, "pages": pages, "sandbox": _SANDBOX, "links": _script("notebook-links.js", config)}
    script = Markup(_script("notebook.js", config))
    return str(render("notebook.html", config, data=json_markup(data), script=script))


def _packed(page: Page) -> str:
    return base64.b64encode(gzip.compress(page.html.encode(), 6, mtime=0)).decode()


def _script(name: str, config: Config) -> str:
    return static_text(f"js/{name}", config.templates)
