"""report.html: the index as it always is, with the run pages packed inside it."""

import re
from collections.abc import Sequence

from markupsafe import Markup

from trainreport.config import Config
from trainreport.figures.labels import clipped
from trainreport.pages.charts.data import json_markup
from trainreport.pages.index.page import index_page
from trainreport.pages.packing import Pack, PageOf, pack_runs
from trainreport.pages.paths import page_path
from trainreport.pages.templating import render, static_text
from trainreport.tables.ledger import Ledger
from trainreport.tables.numbers import number, plural
from trainreport.tables.run import Run

_INDEX_SHARE = 0.5
_NOTICE_BYTES = 2000
_MOST_NAMED = 10
_LINK = re.compile(r'href="(runs/[^"#]+)[^"]*"')  # The user's text has its quotes escaped, and cannot match.


def single_file(runs: Sequence[Run], ledger: Ledger, config: Config, page_of: PageOf) -> str:
    small = config.model_copy(update={"embed": True, "max_page_mb": config.max_page_mb * _INDEX_SHARE})
    index = index_page(runs, ledger, small).html
    room = config.max_page_mb * 1e6 - len(index.encode()) - len(_viewer(Pack(), config)) - _NOTICE_BYTES
    pack = pack_runs(runs, index, page_of, room - len(_LINK.findall(index)))
    if absent := _absent(runs, pack, config):
        index = index_page(runs, ledger, small, absent=absent).html

    def inside(link: re.Match[str]) -> str:
        if link[1] not in pack.pages:
            return 'href="#left-out"'
        return link[0].replace('"', '"#', 1)

    start, end, rest = _LINK.sub(inside, index).rpartition("</body>")
    return start + _viewer(pack, config) + end + rest if end else rest + _viewer(pack, config)


def _absent(runs: Sequence[Run], pack: Pack, config: Config) -> list[str]:
    why = f"to keep this file under {number(config.max_page_mb)} MB (max_page_mb)"
    missing = [clipped(run.title, 60) for run in runs if page_path(run.name) not in pack.pages]
    named = ", ".join(missing[:_MOST_NAMED]) + ", …" * (len(missing) > _MOST_NAMED)
    said = [f"The pages of {len(missing):,} of {plural(len(runs), 'run')}, {why}: {named}."] * bool(missing)
    return said + [f"Some pictures, points or charts of {plural(pack.reduced, 'run page')}, {why}."] * bool(
        pack.reduced
    )


def _viewer(pack: Pack, config: Config) -> str:
    unpack, viewer, inner = (
        static_text(f"js/{name}.js", config.templates) for name in ("unpack", "inside", "inside-page")
    )
    data = json_markup(pack.data() | {"inner": inner})
    return str(render("inside.html", config, data=data, script=Markup(unpack + viewer)))
