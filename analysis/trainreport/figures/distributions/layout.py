"""Which histograms a run shows, and in what order: layer by layer, each parameter beside its gradient."""

from collections.abc import Sequence
from dataclasses import dataclass

from trainreport.derive.graphs.tags import OUTPUT, parameter_role, parse_tags
from trainreport.derive.histograms import evolution_of, flaw_of, tracks_of
from trainreport.derive.media import distinct_titles
from trainreport.figures.curves.chart import Chart
from trainreport.figures.distributions.charts import CELLS, EvolutionFigure, distribution_chart, evolution_figure
from trainreport.tables.media import Histogram
from trainreport.tables.names import natural_key
from trainreport.tables.numbers import spread

_UNLIKE = 20
_ROLES = ("weight", "bias", "statistic")


@dataclass
class Track:
    """The snapshots of one tensor."""

    title: str
    snapshots: list[Histogram]
    gradient: bool
    span: tuple[int, int] | None = None  # The first and last step of all the histograms that count as it does.

    @property
    def is_blank(self) -> bool:
        """True if every snapshot is empty or spoilt by NaN or Inf."""
        return all(map(flaw_of, self.snapshots))

    def figure(self, most_snapshots: int) -> EvolutionFigure | Chart:
        """Its evolution, or its plain histogram if it was logged once. Gradients take the second colour."""
        if len(self.snapshots) == 1:
            only = self.snapshots[0]
            return distribution_chart(self.title, self.title, {f"{only.step_unit} {only.step:,}": only}, self.gradient)
        evolution = evolution_of(self._sample(most_snapshots), CELLS)
        return evolution_figure(self.title, self.title, evolution, int(self.gradient), self.span)

    def _sample(self, limit: int) -> list[Histogram]:
        """Snapshots spread over the run, with the widest and the first that is not finite."""
        if len(self.snapshots) <= limit:
            return self.snapshots
        widths = [one.max - one.min if len(one.edges) else 0.0 for one in self.snapshots]
        finite = [width if width < float("inf") else -1 for width in widths]
        picks = {*spread(len(widths), limit), finite.index(max(finite)), finite.index(-1) if -1 in finite else 0}
        return [self.snapshots[at] for at in sorted(picks)]


def parameters_of(histograms: Sequence[Histogram]) -> list[list[Track]]:
    """For each parameter, its values and then its gradients. Layers are in natural order, and other tags follow."""
    tracks = tracks_of(histograms)
    parsed = parse_tags(snapshots[0].tag for snapshots in tracks)
    ends = {(one[0].step_unit, min(row.step for row in one), max(row.step for row in one)) for one in tracks}
    parameters: dict[tuple, list[Track]] = {}
    for snapshots, title in zip(tracks, distinct_titles([snapshots[0] for snapshots in tracks]), strict=True):
        tag = snapshots[0].tag
        if about := parsed.get(tag):
            rank = len(_ROLES) if about.parameter == OUTPUT else _ROLES.index(parameter_role(about.parameter))
            key = (0, natural_key(about.layer), rank, about.parameter, natural_key(title.removeprefix(tag)))
        else:
            key = (1, natural_key(title), 0, "", ())
        track = Track(title, snapshots, bool(about and about.gradient), _span(snapshots, ends))
        parameters.setdefault(key, []).append(track)
    return [sorted(parameters[key], key=lambda track: track.gradient) for key in sorted(parameters)]


def _span(snapshots: list[Histogram], ends: set[tuple[str, int, int]]) -> tuple[int, int]:
    """Not those that reach many times as far: one tag may be logged by batch and another by epoch, both as "step"."""
    reach = max(snapshot.step for snapshot in snapshots)
    alike = [one for one in ends if one[0] == snapshots[0].step_unit and one[2] <= max(reach * _UNLIKE, reach)]
    return min(first for _, first, _ in alike), max(last for *_, last in alike)
