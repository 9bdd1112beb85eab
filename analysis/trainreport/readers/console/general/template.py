"""Reads one row: which of its numbers are counters, which are metrics, and what they are called."""

import re

from trainreport.readers.console.general import labels, lists, titles
from trainreport.readers.console.general.draft import Draft
from trainreport.readers.console.general.forms import Form, Metric, Record, Span
from trainreport.readers.console.general.labels import Gap
from trainreport.readers.console.general.noise import Masked, mask
from trainreport.readers.console.general.values import VALUE, others_in, place_of
from trainreport.tables.names import is_split_word, split_in
from trainreport.tables.vocabulary import EPOCH_WORDS, STEP_WORDS

_LONGEST_ARRAY = 50  # After so many numbers with no word between them, the rest up to the next word is skipped.
_NEXT_WORD = re.compile(r"[^\W\d_]{2}|$")

_COUNTER_WORDS = "|".join(word for word in (*EPOCH_WORDS, *STEP_WORDS) if len(word) > 2)
_COUNTER_AFTER = re.compile(
    rf"(?i)(?:-?th|st|nd|rd)?[ -]?(?:training |train )?({_COUNTER_WORDS})(?:\(s\))?(?![\w/])(?! ?[:=#\[(]{{0,2}} *\d)"
    r"| ?[个次]?([轮步]|迭代|批次|epoch|batch)"
)
_NAME_AFTER = re.compile(r" ((?:[A-Z]\.){1,4} \w{1,30}|[A-Za-z][\w/@-]{0,30}(?: [A-Za-z][\w/@-]{0,30})?) ?(?:[,;|)]|$)")
_DURATION = re.compile(r" ?(?:[mu]?s|secs?|seconds|mins?|minutes|h|hours)\b(?! ?[:=]| -?\d|/)")
_CLOSING_SPLIT = re.compile(r"^\s*[(\[](\w+)[)\]]|\b(?:mode|phase|split|stage|set)\W{1,4}(\w+)")
_HAS_NUMBER = re.compile(r"[\dnNiI](?:(?<=\d)|(?i:(?<=n)an|(?<=i)nf\b))")
# Each branch opens with a literal and looks back from there, which lets Python skip to the likely places.
_NOT_A_RECORD = re.compile(
    r"""Namespace\(|\(\w+\): [A-Z]\w+\(|--(?<=\s--)[a-z][\w-]+[ =]\S+ --[a-z]"""
    # Python, from a traceback or from a script that logs its own source.
    r"""|\{[^{}]{0,80}:[<>, \d]{0,4}\.\d[efg%]\}|%\d{0,2}\.\d[efg]|print(?<!\wprint)\d?\(|self(?<!\wself)\.\w"""
    r"""|=(?<= =) .{1,99} # """
)
_OPENS_NO_RECORD = re.compile(
    r"""\s*File "|wandb: |\s*(?:#|\$|\+ )\s?[a-z]+ .*--\w| {4,40}(?:if|elif|for|while|assert|def|#) """
    r"""|(?=[^:|]*+(?:(?<=Error)|(?<=Exception)):)"""
    r"""[^:|]{0,80}\b[A-Z]\w{1,40}(?:Error|Exception): (?!(?i:nan|inf)\b)[A-Za-z]"""
)
_PHASE_FILLER = re.compile(
    r"(?i)start\w*|begin\w*|run(?:ning)?|now|the|on|of|for|in|at|model|set|phase|mode|results?|errors?|metrics|stats"
    r"|summary|performance|epoch|step|progress|do|doing|perform\w*|data ?loader|scores?|stage|loop"
)
_DOING = re.compile(
    r"(?i)[\W\d]*+(?:(?:start|begin|now)\w* )?(?:testing|evaluating|validating)(?: on | the | ?:(?! ?\d))"
)

_Taken = tuple[Metric, re.Match[str]]


def read_row(row: str) -> list[Record]:
    """The records of a row. It has several where prints were glued together."""
    if not _HAS_NUMBER.search(row):
        return _phase(row, row) or titles.title_in(row)
    if alone := titles.number_in(row):
        return alone
    if _OPENS_NO_RECORD.match(row, 0, 300) or _NOT_A_RECORD.search(row, 0, 300):
        return []
    masked = mask(row)
    pieces = [(0, masked.bar_end, masked.bar_kind), (masked.bar_end, len(row), "")][not masked.bar :]
    records = [record for start, end, bar in pieces for record in _Reader(row, masked, bar).read(start, end)]
    return records or _phase(row, masked.text)


def _phase(row: str, text: str) -> list[Record]:
    """A record with only a split, if the row announces one and says no more: "Validating..."."""
    if len(row) > 300:
        return []
    if doing := _DOING.match(text):
        split = split_in(text[: doing.end() + 30])
        return [Record(Form((), (), "", split, "", "", ""), ())] if split_in(text) else []
    if re.search(r"\d\d", text) and "%" not in row:  # "test 2785" gives the size of a set.
        return []
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?i)data ?loader", "", text))
    if all(_PHASE_FILLER.fullmatch(word) or is_split_word(word) for word in words) and (split := split_in(text)):
        return [Record(Form((), (), "", split, "", "", ""), ())]
    return []


class _Reader:
    """Walks along the numbers of a row, remembering what the words so far have said."""

    def __init__(self, row: str, masked: Masked, bar: str) -> None:
        self.row, self.masked, self.bar = row, masked, bar
        self.drafts = [Draft()]
        self.split: str | None = None  # Holds until another is named: "Val Loss: 0.4 Acc: 0.8".
        self.last_split: str | None = None  # Of the last name that had one, even as a prefix.
        self.subject = ""  # A name still waiting for its number.
        self.heading = ""  # "Loss" in "Loss: train 0.3, val 0.4".
        self.echo = False
        self.last: _Taken | None = None  # The number before, if it was a metric.
        self.position = 0

    @property
    def draft(self) -> Draft:
        return self.drafts[-1]

    def read(self, start: int, end: int) -> list[Record]:
        text, self.position = self.masked.text, start
        at, next_word, unnamed = start, -1, 0
        while number := VALUE.search(text, at, end):
            if number.start() > next_word:
                next_word, unnamed = _NEXT_WORD.search(text, number.end(), end).start(), 0  # type: ignore[union-attr]
            at, unnamed = number.end(), unnamed + 1
            if unnamed > _LONGEST_ARRAY:
                at = self.position = max(next_word, at, self.position)
            elif number.start() >= self.position and not self._starts_a_name(number):
                self._take(number)
        if len(self.drafts) == 1 and not (self.draft.metrics or self.draft.counters or self.bar):
            return []
        if not self.draft.metrics:
            self._note_words(" ".join(re.findall(r"[^\W\d_]+", text[self.position : end][:200])))
        elif not self.draft.split and (closing := _CLOSING_SPLIT.search(text[self.position : end][:300])):
            self.draft.split = split_in(closing[1] or closing[2])
        drafts = [draft for draft in self.drafts if draft.metrics or not self.echo]
        return [record for draft in drafts if (record := draft.finished(self.row, self.masked, self.bar))]

    def _starts_a_name(self, number: re.Match[str]) -> bool:
        """True of the 3 in "3d_loss", and of the 2 in "loss 2: 0.3"."""
        text, end = self.masked.text, number.end()
        if not number["value"].isdigit() or number["more"] or number["unit"]:
            return False
        before = text[max(self.position, number.start() - 40) : number.start()]
        if re.match(r"[A-Za-z_]", text[end : end + 1]):
            named = before.rstrip().endswith((":", "=")) or before.lower().endswith(("ep", "epoch", "step", "iter"))
            return not named and not _COUNTER_AFTER.match(text, end)
        return bool(re.search(r"(?i)(?:loss|acc|top) $", before) and re.match(r" ?[:=] ?-?\d", text[end : end + 5]))

    def _take(self, number: re.Match[str]) -> None:
        between = self.masked.text[self.position : number.start()]
        gap = labels.read_gap(between)
        label = " ".join(self.row[self.position + gap.start : self.position + gap.end].split())
        last, self.last, self.position = self.last, None, number.end()
        self.echo = self.echo or gap.echo
        self._note_words(gap.context)
        if labels.is_quality(gap.context) and not is_split_word(gap.context):
            self.heading = gap.context
        if self._take_counter(number, label, gap):
            return
        if listed := lists.named_numbers(between, number):
            for tag, one in listed:
                self._add(tag, one)
            self.position = listed[-1][1].end()
        elif label and (classes := lists.class_scores(label, between, number)):
            self._add_classes(label, gap, classes)
        elif last and is_split_word(label) and between.lstrip().startswith("("):
            self._add(f"{last[0].tag} ({label})", number)  # "loss: 0.3 (val: 0.4)"
        elif label and not (self.subject and label in ("is", "was")):
            self._take_named(number, label, gap)
        elif last and last[1]["more"] and between.strip() == "=":  # "912/1000 = 0.912"
            self._replace_tally(last[0], number)
        elif last and between.strip() == "(":
            self._take_bracketed(number, *last)
        else:
            self._take_unnamed(number, gap, last)

    def _note_words(self, words: str) -> None:
        if split := split_in(words):
            self.split = split
        if not self.draft.metrics:
            self.draft.split = split or self.draft.split
            self.draft.context += words.split()

    def _take_counter(self, number: re.Match[str], label: str, gap: Gap) -> bool:
        counter = labels.counter_in(label) if label else None
        whole = number["value"].replace(",", "").replace("_", "").isdigit()
        if (
            not counter
            and whole
            and not (label and gap.explicit)
            and (after := _COUNTER_AFTER.match(number.string, number.end()))
        ):
            counter = labels.counter_in(f"{label} {after[1] or after[2]}".strip())
            self.position = after.end() if counter else self.position
        if not counter or (number["unit"] or "").strip() not in ("", "k", "K"):
            return False
        if not whole and (not labels.may_be_fractional(label) or number["value"][-1].isalpha()):
            return False
        known = self.draft.counters.get(counter.slot)
        if known == counter and self.draft.metrics:
            self.drafts.append(Draft())
            known = self.split = None
        if known == counter and self.split and split_in(label):  # "Train steps: 57 Val steps: 19"
            self.split = self.draft.split = None
        else:
            self._note_words(label)
        self.echo = self.echo or labels.read_gap(f"{label}: x").echo
        before = gap.context if labels.is_quality(gap.context) and not is_split_word(gap.context) else ""
        self.subject = counter.subject or before or self.subject  # "Val MSE (epoch 3): 0.1"
        if not known or counter.rank > known.rank:
            self.draft.counters[counter.slot] = counter
            self.draft.fill(counter.slot, number)
        elif counter.slot == "step" and counter.word != known.word and not self.draft.metrics:
            self.draft.fill("inner step", number)
        return True

    def _take_named(self, number: re.Match[str], label: str, gap: Gap) -> None:
        whole = number["value"].isdigit() and not number["unit"]
        if is_split_word(label) and whole and not self.draft.metrics:  # "Train: 0 [50/625]"
            self._note_words(label)
            self.draft.unnamed.append(number)
        elif whole and not self.draft.metrics and labels.role_of(label) == "other" and (gap.bracket or number["more"]):
            self._note_words(label)  # "ResNet [3/10]"
            self.draft.unnamed.append(number)
        elif (labels.is_quality(label) or label == "total") and _DURATION.match(number.string, number.end("value")):
            return  # "train 2.2s", "cost 14 seconds"
        elif not labels.names_a_metric(label, gap.explicit):
            opens = " " in label and (not self.draft.metrics or label.lower().endswith(("epoch", "step")))
            self.echo = self.echo or (opens and labels.read_gap(f"{label}: x").echo)
        else:
            self._add_all(f"{self.heading} {label}" if self.heading and is_split_word(label) else label, number)

    def _add_all(self, label: str, number: re.Match[str]) -> None:
        others = others_in(number)
        if others and (tags := lists.slashed(label, len(others) + 1)):
            for tag, span in zip(tags, [place_of(number), *others], strict=True):
                self._add(tag, number, span)
        else:
            self._add(label, number)
            if others and number["value"].isdigit() and labels.role_of(label) in ("score", "error"):
                self.draft.slots[f"of {len(self.draft.metrics) - 1}"] = others[0]

    def _add_classes(self, label: str, gap: Gap, classes: list[re.Match[str]]) -> None:
        """The first metric keeps a place for the mean, which `refine` works out."""
        self.position = classes[-1].end()
        if labels.names_a_metric(label, gap.explicit):
            self._add(label, classes[0])
            self.draft.slots[f"classes {len(self.draft.metrics) - 1}"] = float(len(classes))
            whole = next(reversed(self.draft.metrics))
            for index, number in enumerate(classes):
                self.draft.metrics[whole._replace(tag=f"{label}/{index}")] = place_of(number)

    def _take_bracketed(self, number: re.Match[str], metric: Metric, before: re.Match[str]) -> None:
        """The second number of "980/1000 (98%)", which is the metric, or of "0.31 (0.42)", its running mean."""
        if before["more"] and number["unit"]:
            self._replace_tally(metric, number)
        elif not number["more"] and number.string.startswith(")", number.end()) and metric in self.draft.metrics:
            self.draft.slots[f"mean {self.draft.index_of(metric)}"] = place_of(number)

    def _replace_tally(self, metric: Metric, number: re.Match[str]) -> None:
        self.draft.metrics[metric] = place_of(number)
        self.draft.slots.pop(f"of {len(self.draft.metrics) - 1}", None)

    def _take_unnamed(self, number: re.Match[str], gap: Gap, last: _Taken | None) -> None:
        after = _NAME_AFTER.match(number.string, number.end())
        timed = _DURATION.match(number.string, number.end("value"))
        if self.subject:
            self._add(self.subject, number)
        elif number["value"].isdigit() and not number["unit"]:
            # After a score, "[912/1000]" says how many were right.
            tally = gap.bracket == "(" or (gap.bracket and last and labels.role_of(last[0].tag) == "score")
            if not self.draft.metrics or (number["more"] and not tally):
                self.draft.unnamed.append(number)
        elif after and labels.role_of(after[1]) != "other" and labels.names_a_metric(after[1], False):
            self.position = after.end(1)
            self._add(after[1], number)
        elif self.draft.counters and not (self.draft.metrics or self.draft.context[2:] or gap.bracket or timed):
            self._add("value", number)  # "Epoch 3: 0.25"

    def _add(self, tag: str, number: re.Match[str], span: Span | float | None = None) -> None:
        own = split_in(tag)
        if any(is_split_word(word.rstrip(".")) for word in tag.split()[:-1]):
            self.split = own
        if own and is_split_word(tag.rpartition(" ")[2]) and labels.is_quality(tag.rpartition(" ")[0]):
            self.heading = self.heading or tag.rpartition(" ")[0]
        metric = Metric(tag, own or self.split, self.echo)
        if metric in self.draft.metrics and self.last_split:  # "train_loss 1 acc 2 val_loss 3 acc 4"
            metric = metric._replace(split=own or self.last_split)
        if metric in self.draft.metrics:
            self.drafts.append(Draft())
        self.draft.metrics[metric] = place_of(number) if span is None else span
        self.last, self.last_split, self.subject = (metric, number), own or self.last_split, ""
