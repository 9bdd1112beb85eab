"""The glog lines of Apache SINGA 0.x, with the graph and the norms that its earliest versions print among them."""

import re
from dataclasses import replace
from datetime import datetime

from trainreport import limits
from trainreport.parsing.dialect import NUMBER, Dialect, on
from trainreport.tables.findings import Problem
from trainreport.tables.graphs import BACKWARD, FORWARD, Norm

Match = re.Match[str]

_SPLITS = {"Train": "train", "Validation": "val", "Test": "test"}
_FIELD = re.compile(rf"\b([A-Za-z][\w ]{{0,60}}?) [:=] ({NUMBER})")
_ROUNDS_TO_0 = 5e-10  # Norms are printed with nine decimals.
_STAMP = re.compile(r"[IWEF](\d{4} \d\d:\d\d:\d\d\.\d{6})")


class Console(Dialect):
    name, framework = "SINGA log", "singa"
    signature = (
        *(rf"{phase} (?:@ step \d+(?:  |: |\s*$)|step-\d+, )" for phase in ("Train", "Test", "Validation")),
        r"\] Neural net structure",
    )
    exclusive = final = True

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self._year = ""
        self._pass: tuple[str, int] | None = None  # The split and step of a test whose results are still to come.
        self._graph: list[str] | None = None
        self._layer = ""
        self._norms: dict[tuple[str, str, str], Norm] = {}  # They come before the line that gives their step.

    @on(r"Log file created at: (\d{4})")
    def _header(self, match: Match) -> None:
        self._year = match[1]

    @on(r"(Train|Test|Validation) (?:@ step |step-)(\d{1,15})(.{0,1000})")
    def _progress(self, match: Match) -> None:
        split, step = _SPLITS[match[1]], int(match[2])
        self._add(split, step, match[3])
        if split == "train":
            self.log.norms += [replace(norm, step=step) for norm in self._norms.values()]
        else:
            self._pass = split, step
        self._norms = {}

    @on(rf"(?:^|\] ) {{2,8}}([A-Za-z][\w ]{{0,60}} = {NUMBER}.{{0,1000}})")
    def _test_results(self, match: Match) -> None:
        if self._pass:
            self._add(*self._pass, match[1])

    @on(r"checkpoint to (.{0,1000}step(\d{1,15})-worker\S{1,20})")
    def _saved(self, match: Match) -> None:
        self.save(match[1], step=int(match[2]))
        self.log.saves[-1].stated = True

    @on(rf"Layer +(\S{{1,200}}) (?:(data|grad) norm1 +({NUMBER}))?")
    def _output_norm(self, match: Match) -> None:
        self._layer = match[1]
        if match[2]:
            self._norm(FORWARD if match[2] == "data" else BACKWARD, match[2], match[3])

    @on(rf"param id +\d{{1,9}}, name +(\S{{1,200}}), value norm1 +({NUMBER}), grad norm1 +({NUMBER})")
    def _parameter_norms(self, match: Match) -> None:
        self._norm(FORWARD, match[1], match[2])
        self._norm(BACKWARD, match[1], match[3])

    @on(r'^(?:(\{"directed")|,?"(?:nodes|links)"|,?\{"(?:id|source)"|\]|,[ \t]*$|(\}[ \t]*$)).*')
    def _graph_row(self, match: Match) -> None:
        if match[1]:
            self._graph = []
        if self._graph is None:
            return
        if len(self._graph) > 4 * limits.MAX_GRAPH_NODES:
            self._refuse_graph(f"has more than {limits.MAX_GRAPH_NODES:,} nodes, or too many links")
        elif match[2] or match[0].rstrip().endswith("]}"):
            self._read_graph("\n".join([*self._graph, match[0]]))
        else:
            self._graph.append(match[0])

    def _read_graph(self, text: str) -> None:
        from trainreport.frameworks.singa.graphs import graph_from_log

        if graph := graph_from_log(text, self.source):
            self.log.graphs.append(graph)
            self._graph = None
        else:
            self._refuse_graph("cannot be read")

    def _refuse_graph(self, reason: str) -> None:
        self.log.problems.append(Problem(self.source, f"the graph printed up to line {self.line} {reason}"))
        self._graph = None

    def _norm(self, direction: str, name: str, value: str) -> None:
        # A parameter is printed in both passes. Its gradient is fresh only in the second, which replaces the first.
        norm = Norm(
            0, self._layer, direction, name, float(value), "mean_abs", _ROUNDS_TO_0 if float(value) == 0 else None
        )
        self._norms[self._layer, direction, name] = norm

    def _add(self, split: str, step: int, fields: str) -> None:
        for tag, value in _FIELD.findall(fields):
            self.point(tag, step, value, split=split, metric=tag, wall_time=self._time())

    def _time(self) -> float | None:
        """glog gives the year only in a file's header."""
        try:
            stamp = _STAMP.match(self.row_text)
            return stamp and datetime.strptime(self._year + stamp[1], "%Y%m%d %H:%M:%S.%f").timestamp()
        except ValueError:
            return None
