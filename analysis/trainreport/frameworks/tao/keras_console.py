"""The console of NVIDIA TAO's eight Keras families: progress bars, then a table of average precision by class."""

import re

from trainreport.frameworks.tao import names as tao
from trainreport.frameworks.tao.console import COUNT, END, Match, TaoConsole
from trainreport.parsing.dialect import NUMBER, on

_CLASS = r"(?!\d+/\d+ \[)(\S.{0,99}?)"  # Passing over the progress bars at once saves most of the time.


class KerasFamilies(TaoConsole):
    """FasterRCNN, Classification, MultiTask, RetinaNet, SSD, DSSD, YOLOv3, YOLOv4 and YOLOv4-tiny."""

    name = "TAO console"
    signature = (
        r"Starting Training Loop\.",
        "Training loop in progress",
        "Start to calculate AP for each class",
        r"mAP(?<=^ {14}mAP)   \S",
        r"Doing validation at epoch \d+\(",
        r"\[INFO\] iva\.(?:makenet|multitask|faster_rcnn|retinanet|d?ssd|yolo)",
        r"saving model to \S{1,1000}\.tlt\b",
    )

    _FIELD = re.compile(rf" - (\w{{1,100}}): ({NUMBER})")

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self._epoch: int | None = None
        self._bar = ""  # The latest of this epoch.
        self._logged: set[str] = set()  # In this epoch.
        self._tags: set[str] = set()
        self._classes: list[tuple[str, ...]] = []  # FasterRCNN's table, until its threshold is known.
        self._family: str | None = None

    @on(r"Starting (\w{1,30}) Training job|(?:iva(?<!\wiva)|cv(?<!\wcv))\.((?!detectnet)\w{1,30})\.", claim=False)
    def _family_named(self, match: Match) -> None:
        self._family = self._family or tao.family_in(match[1] or match[2])

    @on(rf"Epoch ({COUNT})/({COUNT}){END}")
    def _header(self, match: Match) -> None:
        if self._epoch is not None and int(match[1]) > self._epoch:
            self._close_bar()
        if int(match[1]) != self._epoch or self._bar:  # Not the same header from another rank.
            self._epoch, self._bar, self._logged = int(match[1]), "", set()
        self.fact("total_epochs", match[2])

    @on(rf"(\d(?<!\d\d)\d{{0,14}}+)/({COUNT}) \[[=>.]{{30}}\]( - .*)")
    def _progress(self, match: Match) -> None:
        if self._epoch is None or "loss: " not in match[3]:
            return
        if not self._bar:
            self.fact("steps_per_epoch", match[2])
        self._bar = match[3]
        if match[1] == match[2] or "loss: nan" in self._bar:  # A NaN stays for the epoch, and may well end the run.
            self._close_bar()

    @on(rf"^{_CLASS} {{0,13}}+AP    ({NUMBER}){END}")
    def _class_precision(self, match: Match) -> None:
        self._validation(f"AP_{match[1]}", match[2])

    @on(rf"^ *+(mAP) {{2,}}+({NUMBER}){END}")
    @on(rf"(Validation loss): ({NUMBER})")
    def _score(self, match: Match) -> None:
        self._validation(match[1], match[2])

    @on(rf"^{_CLASS} {{0,19}}+(\d\.\d{{4}}|nan) ++({NUMBER}) ++({NUMBER}) ++({NUMBER}){END}")
    def _faster_rcnn_class(self, match: Match) -> None:
        self._classes.append(match.groups())

    @on(rf"mAP@(\S{{1,20}}) = ({NUMBER})")
    def _faster_rcnn_mean(self, match: Match) -> None:
        self._validation(f"mAP@{match[1]}", match[2])
        # The first table stands for the classes, where there is one for each of several thresholds.
        for name, *scores in self._classes:
            self._validation(f"AP_{name}", scores[0])
            for score, value in zip(("precision", "recall", "RPN_recall"), scores[1:], strict=True):
                self._validation(f"{score}/{name}", value)
        self._classes = []

    @on(rf"Epoch ({COUNT}): saving model to (.{{1,1000}})")
    def _saved(self, match: Match) -> None:
        self._close_bar()
        self.stated_save(match[2].strip(), epoch=int(match[1]))
        self._family = tao.family_in(match[2].rpartition("/")[2]) or self._family

    def finish(self) -> None:
        self.log.framework = tao.framework(self._family or tao.keras_family(self._tags))

    def _validation(self, tag: str, value: str) -> None:
        self._close_bar()
        self._once(tag, value)

    def _close_bar(self) -> None:
        """The epoch's last bar gives its values, even if it is not the completed one."""
        for tag, value in self._FIELD.findall(self._bar):
            if tag != "ETA":
                self._once(tag, value)

    def _once(self, tag: str, value: str) -> None:
        if tag not in self._logged:
            self._logged.add(tag)
            self._tags.add(tag)
            self.at_epoch(tag, self._epoch, value)
