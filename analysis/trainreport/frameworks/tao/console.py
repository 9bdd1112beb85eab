"""What the consoles of all NVIDIA TAO families share."""

import re
from datetime import datetime
from typing import ClassVar

from trainreport.frameworks.tao import names as tao
from trainreport.parsing.curve import Curve
from trainreport.parsing.dialect import Dialect, Signature, on
from trainreport.tables.checkpoints import Save

Match = re.Match[str]

COUNT = r"\d{1,15}"
END = r"[ \t]*+$"
_STAMP = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}")


class TaoConsole(Dialect):
    """The base of the families' dialects. By itself it reads the log of `dataset_convert`."""

    name, framework = "TAO dataset converter", "tao"
    signature: ClassVar[Signature] = r"kitti_converter_lib.{0,20}Num images in"
    exclusive = final = True

    @on(rf"Train: ({COUNT})\s{{1,8}}Val: ({COUNT})")
    def _partition(self, match: Match) -> None:
        self.fact("training_images", match[1])
        self.fact("total_images", int(match[1]) + int(match[2]))

    @on(rf"Found ({COUNT}) samples in training set")
    @on(rf"Number of images in the training dataset:\s{{0,8}}({COUNT})")
    def _training_images(self, match: Match) -> None:
        self.fact("training_images", match[1])

    @on(rf"Cannot iterate over exactly {COUNT} samples with a batch size of ({COUNT})")
    def _batch_size(self, match: Match) -> None:
        self.fact("batch_size", match[1])

    @on(rf"Checkpoint interval: ({COUNT})")
    def _checkpoint_interval(self, match: Match) -> None:
        self.fact("checkpoint_interval", match[1])

    @on(rf"Saving checkpoints for step-({COUNT})")
    def _saved_step(self, match: Match) -> None:
        if not self.log.saves or self.log.saves[-1].step != int(match[1]):  # Printed twice.
            self.stated_save("", step=int(match[1]))

    def curves(self) -> list[Curve]:
        curves = super().curves()
        tao.name_series([curve.series for curve in curves])
        return curves

    def stated_save(self, name: str, step: int | None = None, epoch: float | None = None) -> None:
        self.log.saves.append(Save(name, self.source, self.line, step, epoch, self.quote, stated=True))

    def at_epoch(self, tag: str, epoch: int | None, value: float | str, time: float | None = None) -> None:
        if epoch is not None:  # The `evaluate` command prints the same tables, with no epoch.
            self.point(tag, epoch, value, step_unit="epoch", epoch=epoch, wall_time=time)

    def time_of(self, match: Match) -> float | None:
        """The time on this row, or on the next where that repeats the message: some are printed twice."""
        following = match.string[match.end() : match.end() + 1000].split("\n", 2)[1:2]
        for row in (self.row_text, *(row for row in following if match[0] in row)):
            if stamp := _STAMP.match(row):
                try:
                    return datetime.fromisoformat(stamp[0]).timestamp()
                except ValueError:
                    return None
        return None
