"""The consoles of NVIDIA TAO's DetectNet_v2, UNet and MaskRCNN."""

import math
import re

from trainreport.frameworks.tao.console import COUNT, END, Match, TaoConsole
from trainreport.parsing.detection import fraction
from trainreport.parsing.dialect import NUMBER, on

_CLASS = r"[^\s|]\S{0,99}+(?: \S{1,99}+){0,8}?"


class _EpochLines(TaoConsole):
    @on(rf"Epoch ({COUNT})/({COUNT}): loss: ({NUMBER})(?: learning rate: ({NUMBER}))? Time taken")
    def _epoch_line(self, match: Match) -> None:
        """One batch, at the end of that many epochs."""
        self.fact("total_epochs", match[2])
        for tag, value in (("loss", match[3]), ("learning rate", match[4])):
            if value:
                self.at_epoch(tag, int(match[1]), value, self.time_of(match))


class DetectNet(_EpochLines):
    name, framework = "TAO DetectNet_v2 console", "tao/detectnet_v2"
    signature = (
        rf"Epoch \d+/\d+: loss: {NUMBER} (?:learning rate: \S+ )?Time taken",
        r"Found \d+ samples in training set",
    )

    _step = -1
    _validated: int | None = None  # The epoch of the validation in hand.
    _in_table = False

    @on(rf"epoch = ({NUMBER}), (?:learning_rate = ({NUMBER}), )?loss = ({NUMBER}), step = ({COUNT})")
    def _step_line(self, match: Match) -> None:
        epoch, step = float(match[1]), int(match[4])
        if step == self._step:
            return
        self._step = step
        if step and 1e-9 < epoch < math.inf:
            self.fact("steps_per_epoch", round(step / epoch))
        for tag, value in (("loss", match[3]), ("learning_rate", match[2])):
            if value:
                self.point(tag, step, value, epoch=epoch, wall_time=self.time_of(match))

    @on(rf"Epoch ({COUNT})/{COUNT}{END}")
    def _validation(self, match: Match) -> None:
        self._validated = int(match[1])

    @on(rf"Validation cost: ({NUMBER})")
    def _cost(self, match: Match) -> None:
        self.at_epoch("Validation cost", self._validated, match[1])

    @on(rf"Mean average_precision \(in %\): ({NUMBER})")
    def _mean_precision(self, match: Match) -> None:
        self.at_epoch("Mean average_precision", self._validated, fraction(float(match[1])))
        self._in_table = True

    @on(rf"^(?:\| ++)?({_CLASS})(?: ++\| ++| {{2,}}+)({NUMBER})[ \t|]*+$", claim=False)
    def _class_precision(self, match: Match) -> None:
        if self._in_table:
            self.at_epoch(f"AP_{match[1]}", self._validated, fraction(float(match[2])))

    @on("Median Inference Time")
    def _table_end(self, match: Match) -> None:
        self._in_table, self._validated = False, None


class UNet(TaoConsole):
    name, framework = "TAO UNet console", "tao/unet"
    signature = r"Cur-Step: \d+, loss", "Steps per epoch taken: "

    _step = -1
    _length = 0

    @on(rf"Steps per epoch taken: ({COUNT})")
    def _steps_per_epoch(self, match: Match) -> None:
        self._length = int(match[1])
        self.fact("steps_per_epoch", self._length)

    @on(
        rf"Epoch: ({NUMBER})/({COUNT}):, Cur-Step: ({COUNT}), (loss\(\w{{1,40}}\)): ({NUMBER}), "
        rf"Running average loss: ?({NUMBER})"
    )
    def _step_line(self, match: Match) -> None:
        step = int(match[3])
        if step == self._step:
            return
        self._step, epoch = step, step / self._length if self._length else float(match[1])
        self.fact("total_epochs", match[2])
        for tag, value in ((match[4], match[5]), ("Running average loss", match[6])):
            self.point(tag, step, value, epoch=epoch, wall_time=self.time_of(match))


class MaskRcnn(_EpochLines):
    name, framework = "TAO MaskRCNN console", "tao/mask_rcnn"
    signature = r"\[MaskRCNN\] ", r"Global step \d+ \(epoch \d"

    _FIELD = re.compile(rf"([a-z][a-z_ ]{{0,40}}): ({NUMBER})")
    _step = 0
    _loss = ""

    @on(rf"Global step ({COUNT}) \(epoch {COUNT}/({COUNT})\): (.{{0,500}})")
    def _step_line(self, match: Match) -> None:
        fields = dict(self._FIELD.findall(match[3]))
        self._step, self._loss = int(match[1]), fields.get("total loss", "")
        self.fact("total_epochs", match[2])
        for tag, value in fields.items():
            self.point(tag, self._step, value)

    @on(rf"Epoch ({COUNT})/{COUNT}: loss: ({NUMBER})")
    def _epoch_end(self, match: Match) -> None:
        epochs = int(match[1])
        if epochs and match[2] == self._loss and self._step % epochs == 0:  # The step line was of this very batch.
            self.fact("steps_per_epoch", self._step // epochs)

    @on(rf"INFO +: (?:iteration|global_step): ({COUNT})")
    def _step_before_5(self, match: Match) -> None:
        self._step = int(match[1])

    @on(rf"\b((?:mask_)?A[PR](?:max)?\d{{0,3}}[sml]?): ({NUMBER}){END}")
    @on(rf"INFO +: ((?:\w{{1,20}} ){{1,2}}loss|Learning rate): ({NUMBER}){END}")
    def _metric(self, match: Match) -> None:
        self.point(match[1], self._step, match[2])

    @on(rf"Saving checkpoints for (epoch )?({COUNT}) into (.{{1,1000}}?)\.?{END}")
    def _saved(self, match: Match) -> None:
        if match[1]:  # The epoch is rounded down, so the last step says more.
            self.save(match[3], step=self._step)
        else:
            self._step = int(match[2])
            self.stated_save(match[3], step=self._step)
