"""Ticks, value ranges and shortened names."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.trainings import falling
from trainreport.figures.curves.ranges import value_axis
from trainreport.figures.labels import shortened
from trainreport.figures.scales import make_axis, spaced

FINITE = st.floats(allow_nan=False, allow_infinity=False)
SUFFIXES = {"k": "e3", "M": "e6", "G": "e9", "T": "e12"}


def read_label(label):
    return float(label.replace(",", "").translate(str.maketrans(SUFFIXES)))


def assert_readable(axis):
    labels = [tick.label for tick in axis.ticks]
    assert axis.low < axis.high
    assert 1 <= len(set(labels)) == len(labels) <= 7
    assert max(map(len, labels)) <= 20
    places = axis.position([read_label(label) for label in labels])
    assert places == pytest.approx(axis.position([tick.value for tick in axis.ticks]), abs=0.01)
    assert ((places > -0.01) & (places < 1.01)).all()


@given(FINITE, FINITE, st.booleans())
def test_tick_labels_are_distinct_and_say_where_they_stand(one, other, log):
    assert_readable(make_axis(*sorted((abs(one), abs(other)) if log else (one, other)), log=log, pad=0.05))


@pytest.mark.parametrize("centre", [0, 1e-9, 0.99, 1000, 123456.7, -5e7, 3e20])
@pytest.mark.parametrize("share", [1e-7, 1e-4, 0.03, 0.7, 40])
def test_a_narrow_range_far_from_zero_gets_enough_digits(centre, share):
    axis = make_axis(centre, centre + (abs(centre) or 1) * share)
    assert_readable(axis)
    assert len(axis.ticks) >= 2


def test_steps_get_whole_ticks():
    assert [tick.label for tick in make_axis(0, 2, integer=True).ticks] == ["0", "1", "2"]


@given(st.lists(st.lists(st.floats(), max_size=40), max_size=3))
def test_any_values_give_a_finite_axis(curves):
    axis = value_axis([np.array(curve, float) for curve in curves])
    assert math.isfinite(axis.high - axis.low)
    assert axis.low < axis.high


def test_an_outlier_is_clipped():
    loss = np.linspace(2, 1, 500)
    loss[300] = 4000
    assert 2 < value_axis([loss]).high < 2.2


def test_the_first_fall_of_a_loss_is_not_clipped():
    loss = np.concatenate([[7, 3], falling(500, floor=0.1) / 2])
    axis = value_axis([loss])
    assert axis.log
    assert axis.high > 7


def test_an_explosion_does_not_flatten_the_other_runs():
    exploding = np.concatenate([falling(100), np.logspace(0, 35, 100)])
    axis = value_axis([falling(200), falling(200), exploding])
    assert axis.low < 0.3
    assert 2.3 < axis.high < 1000


@pytest.mark.parametrize(
    ("values", "log"),
    [(np.logspace(1, -3, 100), True), (np.linspace(2, 0.5, 100), False), (np.logspace(1, -3, 100) - 0.1, False)],
)
def test_a_log_axis_is_for_positive_values_that_span_decades(values, log):
    assert value_axis([values]).log == log


@given(st.lists(st.text("ab/_.1", max_size=60), max_size=6, unique=True), st.integers(5, 30))
def test_shortened_names_stay_distinct(names, limit):
    assert len(set(shortened(names, limit))) == len(names)


def test_shortening_does_not_cut_a_number():
    assert shortened(["experiments/lr_0.001", "experiments/lr_0.003"], 12) == ["…0.001", "…0.003"]


def test_one_runaway_among_several_curves_is_clipped():
    schedule = np.linspace(0.03, 0, 100)
    assert value_axis([schedule, schedule, np.geomspace(0.03, 6, 100)], allow_log=False).high < 0.2


def test_long_labels_along_the_bottom_are_spaced_out():
    ticks = spaced(make_axis(1_700_000_000, 1_700_000_049, integer=True)).ticks
    assert [tick.label for tick in ticks] == ["1,700,000,000", "1,700,000,020", "1,700,000,040"]
