"""Ray Tune and RLlib."""

from trainreport.frameworks.base.framework import Framework
from trainreport.parsing.table import Table
from trainreport.tables.run import Run


class Ray(Framework):
    name, title = "ray", "Ray"
    has_epochs = False
    telltale_tags = ("ray/tune/done", "ray/tune/time_this_iter_s")

    def wrote_table(self, table: Table, source: str) -> bool:
        return table.has("training_iteration", "time_this_iter_s")

    def finished(self, run: Run) -> str | None:
        done = run.find("(?:ray/tune/)?done")
        return "its last result says done" if done and done.value[-1] == 1 else None
