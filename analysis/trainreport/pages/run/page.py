"""The page of one run: the verdict, the best result and the checkpoint to use, then the evidence."""

from collections.abc import Callable
from dataclasses import replace

from trainreport.config import Config
from trainreport.figures.curves.panels import Panel, plan_panels
from trainreport.pages.answer import answer_of
from trainreport.pages.notes import notes_html
from trainreport.pages.page import Page, assemble, fitted
from trainreport.pages.paths import page_path
from trainreport.pages.run import audio, checkpoints, dashboards, graph, histograms, images, inputs, metrics
from trainreport.pages.run.curves import Curves, curves_of
from trainreport.pages.section import Context, Section
from trainreport.pages.tags import shown, tags_of
from trainreport.tables.findings import Finding
from trainreport.tables.numbers import plural
from trainreport.tables.run import Run


def run_page(run: Run, config: Config) -> Page:
    visible = shown(run, config)
    panels = plan_panels(visible)
    return fitted(config, page_path(run.name), lambda context: _page(run, visible, panels, context))


def _page(run: Run, visible: Run, panels: list[Panel], context: Context) -> Page:
    if visible is not run and (hidden := len(tags_of(run) - tags_of(visible))):
        context.left_out(f"{plural(hidden, 'tag')}, as include_tags and exclude_tags ask.")
    curves = curves_of(visible, panels, context)
    before = [
        curves.section,
        dashboards.custom_section(visible, context),
        dashboards.pr_section(visible, context),
        metrics.class_section(visible, panels, context),
        checkpoints.section(visible, context),
        metrics.section(visible, curves, context),
        graph.section(visible, context),
        histograms.section(visible, context),
        dashboards.embedding_section(visible, context),
    ]
    after = [
        inputs.text_section(visible, context),
        inputs.hparam_section(visible, context),
        dashboards.system_section(visible, context),
        inputs.file_section(visible, context),
    ]

    def with_media(media: list[Section | None]) -> Page:
        sections = [one for one in (*before, *media, *after) if one]
        return assemble(
            "run.html",
            replace(context, files=dict(context.files)),
            sections,
            title=f"{run.title} · {context.config.title}",
            run=run,
            remark=notes_html(run.remark),
            answer=answer_of(run, visible),
            links=[_evidence(finding, run, curves, {one.id for one in sections}) for finding in run.findings],
        )

    # Each kind gets the room that is left, or half of it if another comes after.
    series, figures = images.series_and_figures(visible)
    makers: list[tuple[list, Callable[[list, Context], Section]]]
    makers = [(visible.audio, audio.section), (figures, images.gallery), (series, images.section)]
    makers = [(rows, make) for rows, make in makers if rows]
    media: list[Section | None] = []
    page = with_media(media)
    for at, (rows, make) in enumerate(makers, 1):
        context.used = page.size
        context.used += context.room // 2 * (at < len(makers))
        media.insert(0, make(rows, context))
        page = with_media(media)
    return page


def _evidence(finding: Finding, run: Run, curves: Curves, sections: set[str]) -> str | None:
    """Where on the page a finding can be seen."""
    if anchor := curves.anchor_of(finding):
        return f"#{anchor}"
    if "histograms" in sections and any(histogram.tag == finding.tag for histogram in run.histograms):
        return "#histograms"
    if "graph" in sections and any(finding.tag == norm.node for norm in run.norms):
        return "#graph"
    return None
