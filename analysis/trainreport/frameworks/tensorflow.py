"""TensorFlow's Estimator, Saver and checkpoint manager."""

import re

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.schemes import ALWAYS, Scheme
from trainreport.parsing.dialect import NUMBER, Dialect, on
from trainreport.tables.checkpoints import Save


class Estimator(Dialect):
    name = "TensorFlow Estimator console"
    framework = "tensorflow"
    signature = r"Saving dict for global step \d+: "

    last = ""

    @on(r"Saving dict for global step (\d{1,15}): (.*)")
    def evaluation(self, match: re.Match[str]) -> None:
        if match[0] != self.last:  # Its logger often prints everything twice.
            for tag, value in re.findall(rf"(?:^|, )([^,=]{{1,200}}) = ({NUMBER})", match[2]):
                if tag != "global_step":
                    self.point(tag, int(match[1]), value, split="val")
        self.last = match[0]


class TensorFlow(Framework):
    name, title, generality = "tensorflow", "TensorFlow", 3
    dialects = (Estimator,)
    end_marks = {
        "nan": "NanLossDuringTrainingError|Model diverged with loss = NaN",
        "out of memory": "ResourceExhaustedError:|RESOURCE_EXHAUSTED: Out",
    }
    telltale_tags = ("global_step/sec",)
    spec_fields = {"train_input_reader": name}
    checkpoint_names = (Scheme(ALWAYS, r"^ckpt-(?P<counter>#)$", writer="TensorFlow 2"),)

    def saved_name(self, save: Save, name: str) -> str | None:
        """The Saver logs only the prefix."""
        is_prefix = save.stated and name and save.step is not None and not re.search(r"-\d+$", name)
        return f"{name}-{save.step}" if is_prefix else None
