"""Microsoft's CNTK: its Python API and BrainScript."""

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.schemes import CONFIRMED, Scheme
from trainreport.frameworks.cntk.console import Console
from trainreport.frameworks.cntk.events import adapt
from trainreport.tables.checkpoints import Save
from trainreport.tables.run import Log
from trainreport.tables.scalars import Series


class Cntk(Framework):
    name, title = "cntk", "CNTK"
    dialects = (Console,)
    end_marks = {
        "finished": 'CNTKCommandTrainEnd|__COMPLETED__|Action "train" complete',
        "exception": "EXCEPTION occurred",
        "nan": "criterion is not a number",
    }
    checkpoint_names = (
        Scheme(CONFIRMED, r"\.(?P<done>#)$", writer="CNTK BrainScript"),
        Scheme(CONFIRMED, r"(?<!\d)(?P<counter>#)$"),
    )
    checkpoint_signs = ((r".*\.ckp",),)

    def adapt_events(self, log: Log, tags: dict[str, Series], folder: str) -> bool:
        return adapt(log)

    def saved_name(self, save: Save, name: str) -> str | None:
        """A model may have any name."""
        return name
