"""Hugging Face's Trainer. The dicts that it prints have no step: that is only in the progress bar before them."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from math import isfinite, nan

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.habits import at_the_end, like
from trainreport.frameworks.base.schemes import CONFIRMED, FinishedMark, Scheme
from trainreport.parsing.dialect import NUMBER, Dialect, on
from trainreport.parsing.table import Table
from trainreport.tables.checkpoints import Checkpoint, Position, Save
from trainreport.tables.findings import Ending
from trainreport.tables.media import flat_hparams
from trainreport.tables.names import is_quality, split_in
from trainreport.tables.run import Fact, Log, Run
from trainreport.tables.scalars import Series

_ENTRY = re.compile(rf"'([^']{{1,100}})': (?:np\.float\d\d\(|tensor\(|')?({NUMBER})")
_REDRAW_ROWS = 2  # From a dict to the bar under it: its own line end, then the bar's carriage return.
_SUMMARY = "train_runtime"  # Its `train_loss` is the mean of the whole run.


class Console(Dialect):
    name = "Hugging Face Trainer console"
    framework = "huggingface"
    signature = r"\{'(?:loss': .{0,200}'learning_rate|eval_\w{1,60}': .{0,900}'eval_runtime)': "
    exclusive = True

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self.bars: dict[int, int] = {}  # How far each bar has got, by its length.
        self.length = 0  # Of the training's bar.
        self.latest = 0  # The length of the bar drawn last.
        self.records: list[tuple[int, int | None, dict[str, float]]] = []  # Row, step and values.
        self.repeats: set[int] = set()  # Rows.

    @on(r"%\|[^|\n]{0,400}\| {0,9}(\d{1,12})/(\d{1,12}) \[[\d:<?]{1,30}, {1,9}[\d.?]{1,12}(?:it/s|s/it)")
    def bar(self, match: re.Match[str]) -> None:
        if not re.search(r"[A-Za-z]: {1,3}\d+$", match.string[max(match.start() - 8, 0) : match.start()]):
            self.latest = int(match[2])  # It has no title, as "Map:" and "Loading checkpoint shards:" have.
            self.bars[self.latest] = int(match[1])
            if self.latest == self.length and self.records and self.row - self.records[-1][0] == _REDRAW_ROWS:
                # The bar is drawn again under each dict, and only then is it sure to be up to date.
                self.records[-1] = (self.records[-1][0], int(match[1]), self.records[-1][2])

    @on(r"Total optimization steps = ([\d,]{1,15})")
    def planned(self, match: re.Match[str]) -> None:
        self.length = int(match[1].replace(",", "") or 0)

    @on(r"\{'(?:loss|train_runtime|(?:eval|test)_[^'\n]{1,100})': [^{}\n]{1,20000}\}")
    def record(self, match: re.Match[str]) -> None:
        values = {name: float(value) for name, value in _ENTRY.findall(match[0])}
        if _SUMMARY in values and "loss" not in values:  # Where tokens are counted, every record has a runtime.
            self.ending("finished")  # It holds even if the script goes on to evaluate.
            return
        if "loss" in values:
            self.log.endings.clear()
        elif self.log.endings and self._repeats_an_evaluation(values):
            self.repeats.add(self.row)
        elif self.log.endings and self.records and self.records[-1][2].keys() & values.keys() - {"epoch"}:
            # It is of other weights or other data, so it does not replace the evaluation at the same step.
            values = {name if name == "epoch" else f"{name} (final)": value for name, value in values.items()}
        if "loss" in values or not self.length:
            self.length = self.latest if "loss" in values else max(self.bars, default=0)
        if self.length:
            self.fact("total_steps", self.length)
        step = values.pop("step", nan)  # Early versions print it.
        self.records.append((self.row, int(step) if isfinite(step) else self.bars.get(self.length), values))

    def _repeats_an_evaluation(self, values: dict[str, float]) -> bool:
        """After training, scripts score the last weights again, or the best."""
        scores = {(name, value) for name, value in values.items() if is_quality(name)}
        return bool(scores) and any(scores <= earlier.items() for _, _, earlier in self.records)

    def finish(self) -> None:
        training = [step for _, step, values in self.records if "loss" in values]
        steps = [step for _, step, _ in self.records]
        # Where the bar went to another file, or is flushed apart from the dicts, it says nothing of them.
        use_bar = None not in steps and len(set(training)) > 0.8 * len(training) - 0.5
        if not use_bar:
            self.note("The Trainer's lines have no step, so their points are numbered in order.")
        # A dead run repeats itself too, but only ranks repeat everything.
        copied = all(a[2] == b[2] for a, b in zip(self.records[:6:2], self.records[1:6:2], strict=False))
        count, last = 0, None
        for row, step, values in self.records:
            if copied and values == last:
                continue  # Another rank's copy.
            self.row = row
            count, last = count + ("loss" in values or not training), values
            for tag, value in values.items():
                if tag != "epoch":
                    x, unit = (step or 0, "step") if use_bar else (count, "line")
                    split = split_in(tag) if tag.startswith(("eval_", "test_")) else "train"
                    epoch, repeated = values.get("epoch", nan), row in self.repeats
                    self.point(tag, x, value, split=split, step_unit=unit, epoch=epoch, repeated=repeated)


def _saved_after_training(run: Run, placed: list[Checkpoint]) -> Position | None:
    """The last weights, unless the Trainer went back to its best before the script saved them."""
    best = next((save.name.rstrip("/").rpartition("/")[2] for save in run.saves if save.best), None)
    reloads = run.setting("load_best_model_at_end") or (None if best else "False")
    if reloads == "True":
        return next((like(row, "reloaded from") for row in placed if row.path.rpartition("/")[2] == best), None)
    return at_the_end(run, placed) if reloads == "False" else None


_STATE_FACTS = {"max_steps": "total_steps", "num_train_epochs": "total_epochs", "train_batch_size": "batch_size"}


class HuggingFace(Framework):
    name, title = "huggingface", "Hugging Face Trainer"
    first_epoch, first_step, logs_epoch = 1, 1, "completed"
    scales_loss = True
    dialects = (Console,)
    end_marks = {"finished": r"'train_runtime'|\*{5} train metrics \*{5}"}
    # The closing record sums up the whole run, so its `train_loss` is no point of the curve.
    other_columns = ("train_loss", "train_runtime", "train_samples_per_second", "train_steps_per_second", "total_flos")
    selection_settings = ("metric_for_best_model",)
    checkpoint_names = (Scheme(CONFIRMED, r"^checkpoint-(?P<step>#)$", writer="Hugging Face"),)
    checkpoint_signs = ((r"checkpoint-\d+/(?:trainer_state\.json|training_args\.bin)",),)
    unfinished_marks = (r"checkpoint-is-incomplete\.txt", r"tmp-checkpoint-\d+/.*")
    finished_marks = (FinishedMark("trainer_state.json"),)
    habits = {r"(?:adapter_|pytorch_)?model(?:-\d+-of-\d+)?\.(?:safetensors|bin)": _saved_after_training}

    def correct_facts(self, facts: dict[str, float], settings: Mapping[str, str]) -> None:
        if "total_steps" in facts:
            facts.pop("total_epochs", None)

    def wrote_table(self, table: Table, source: str) -> bool:
        own = "global_step" in table.settings or table.has("total_flos") or table.has("eval_runtime")
        return own and table.has("step")

    def finish_table(self, table: Table, source: str, log: Log) -> None:
        log.hparams = []  # The rest of trainer_state.json says how far it has got, not how it was set up.
        state = {name: value for name, value in table.settings.items() if isinstance(value, int | float)}
        log.facts += [
            Fact(fact, state[key], source) for key, fact in _STATE_FACTS.items() if 0 < state.get(key, 0) < 1e15
        ]
        if "best_metric" in state:
            log.facts.append(Fact("best_value", state["best_metric"], source))
        if isinstance(best := table.settings.get("best_model_checkpoint"), str):
            log.saves.append(Save(best, source, text="best_model_checkpoint", best=True))
        if table.has("train_runtime"):
            log.endings.append(Ending("finished", source, text="The history closes with train_runtime."))
        elif state.get("global_step", 0) >= state.get("max_steps", 0) > 0:
            log.endings.append(Ending("finished", source, text="global_step has reached max_steps."))

    def adapt_events(self, log: Log, tags: dict[str, Series], folder: str) -> bool:
        texts = [
            text for text in log.texts if text.tag == "args/text_summary" and '"per_device_train_batch' in text.text
        ]
        is_bare = "epoch" in tags and tags.keys() & {"eval_runtime", "train_runtime"}  # As it logs to MLflow.
        if not (texts or is_bare or ("train/epoch" in tags and tags.keys() & {"train/learning_rate", "eval/runtime"})):
            return False
        for text in texts[-1:]:
            with suppress(ValueError, AttributeError, RecursionError):  # Not the Trainer's own arguments, then.
                log.hparams += flat_hparams(json.loads(text.text), text.source)
        if mean := tags.get("train/train_loss") or tags.get("train_loss"):
            mean.metric = "run mean of loss"  # One closing average, not a point of the curve.
        closing = tags.get("train/train_runtime") or tags.get("train_runtime")
        curve = tags.get("train/loss") or tags.get("loss")
        if closing and not (curve and curve.wall_time[-1] > closing.wall_time[-1]):
            log.endings.append(Ending("finished", closing.sources[-1], text="The Trainer logged its closing summary."))
        return True
