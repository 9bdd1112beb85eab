"""A log that lost its line ends is one long line. It is read, and what is kept of it grows no faster than it does."""

from pathlib import Path

import numpy as np
import pytest

from support.text_logs import read_text, styles_in, values_of
from trainreport.readers.console.general import labels

STYLES = [
    pytest.param(text, id=name)
    for file in sorted((Path(__file__).parent / "styles").glob("*.txt"))
    for name, text, _ in styles_in(file)
]


@pytest.mark.parametrize("style", STYLES)
def test_a_style_glued_into_one_line_is_read(tmp_path, style):
    for log in read_text(tmp_path, style.replace("\n", " ") * 4 + "\n"):
        assert all(map(len, log.series))


def test_a_counter_that_returns_within_a_line_restarts_the_run(tmp_path):
    training = "".join(f"epoch {epoch} loss {1 / epoch:.3f} " for epoch in range(1, 6))
    (log,) = read_text(tmp_path, training * 3 + "\n")
    assert log.series[0].step.tolist() == [1, 2, 3, 4, 5] * 3


def test_saves_do_not_each_quote_the_whole_line(tmp_path):
    saves = "".join(f"Saving checkpoints for step-{step} " for step in range(1000))
    (log,) = read_text(tmp_path, f"Epoch 1/2: loss: 0.5 Time taken: 1\n{saves}\n")
    assert len(log.saves) == 1000
    assert max(len(save.text) for save in log.saves) < len(saves) / 10


def test_each_name_on_a_line_is_judged_a_fixed_number_of_times(tmp_path):
    def judgements(names):
        labels.role_of.cache_clear()
        read_text(tmp_path, "step 1 " + " ".join(f"head{name}_err: 0.5" for name in range(names)) + "\n")
        return sum(labels.role_of.cache_info()[:2])

    assert judgements(800) < 6 * judgements(200)


def test_words_for_numbers_keep_their_places_among_digits(tmp_path):
    line = "step {} a_loss nan b_loss 0.{} c_loss inf d_loss nan e_loss 1.{}\n"
    logs = read_text(tmp_path, "".join(line.format(step, step, step) for step in (1, 2)))
    found = [values_of(logs, f"{name}_loss")[-1] for name in "abcde"]
    np.testing.assert_array_equal(found, [np.nan, 0.2, np.inf, np.nan, 1.2])
