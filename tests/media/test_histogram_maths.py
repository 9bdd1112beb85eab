"""Rebinning by mass, quantiles and axes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trainreport.derive.histograms import distribution_of, evolution_of, tracks_of
from trainreport.figures.distributions.charts import distribution_chart, evolution_figure
from trainreport.figures.distributions.layout import Track, parameters_of
from trainreport.tables.media import Histogram


def snapshot(edges, counts, step=0, tag="w", **fields):
    ends = (edges[0], edges[-1]) if len(edges) else (np.nan, np.nan)
    return Histogram(tag, step, np.array(edges, float), np.array(counts, float), *ends, 0, 1, 0, "events", **fields)


def uniform(low, high, step=0, tag="w", **fields):
    return snapshot([low, high], [100], step, tag, **fields)


def test_unequal_bins_are_shared_out_by_mass_not_by_count():
    # Even values in bins that widen: the raw counts rise, but the density is flat.
    evolution = evolution_of([snapshot([0, 1, 3, 7, 15], [1, 2, 4, 8])], 20)
    inner = evolution.mass[0, 2:-2]
    assert inner == pytest.approx(np.full(16, (evolution.grid[1] - evolution.grid[0]) / 15))
    assert evolution.quantiles[0] == pytest.approx([0.75, 3.75, 7.5, 11.25, 14.25])


def test_quantiles_from_widening_bins_are_close_to_those_of_the_values():
    values = np.random.default_rng(0).normal(0.3, 0.1, 50_000)
    positive = 1e-6 * 1.1 ** np.arange(150)
    counts, edges = np.histogram(values, np.concatenate([-positive[::-1], [0], positive]))
    levels = [0.05, 0.5, 0.95]
    assert distribution_of(snapshot(edges, counts)).quantiles(levels) == pytest.approx(
        np.quantile(values, levels), abs=0.003
    )


@given(st.lists(st.tuples(st.sampled_from([0, 0.001, 1, 50]), st.integers(1, 1000)), min_size=1), st.integers(1, 40))
def test_rebinning_keeps_all_the_mass_even_in_bins_of_zero_width(bins, cells):
    widths, counts = zip(*bins, strict=True)
    edges = np.cumsum([-3, *widths])
    mass = distribution_of(snapshot(edges, counts)).mass(np.linspace(-3, max(edges[-1], -2), cells + 1))
    assert mass.sum() == pytest.approx(1)
    assert mass.min() >= -1e-12


@given(st.lists(st.lists(st.tuples(st.floats(), st.floats()), max_size=4), min_size=2, max_size=5))
def test_any_floats_give_a_figure_with_finite_axes(rows):
    snapshots = [snapshot([0, *(e for e, _ in row)], [c for _, c in row], step) for step, row in enumerate(rows)]
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        figure = evolution_figure("w", "w", evolution_of(snapshots, 8))
    assert -np.inf < figure.chart.y.low < figure.chart.y.high < np.inf
    assert 0 <= figure.density.min() <= figure.density.max() <= 1


def test_empty_constant_and_nan_snapshots_spoil_nothing():
    good = [uniform(-1, 1, step) for step in (0, 4)]
    odd = [snapshot([], [], 1), snapshot([0.5, 0.5], [9], 2), snapshot([np.nan, np.inf], [9], 3)]
    evolution = evolution_of([good[0], *odd, good[1]], 16)
    assert evolution.grid == pytest.approx(evolution_of(good, 16).grid)
    assert evolution.mass.sum(axis=1) == pytest.approx([1, 0, 1, 0, 1])
    assert evolution_figure("w", "w", evolution).chart.notes == [
        "× NaN or Inf: 1 snapshot, at step 3.",
        "Empty: 1 snapshot, at step 1.",
    ]


@pytest.mark.parametrize(
    "calm, wild, low, high", [(9, 1, -50, 50), (1, 1, -1e20, 1e20), (4, 12, -1e9, 1e9), (4, 4, 1e9, 1e9)]
)
def test_an_explosion_is_clipped_and_named(calm, wild, low, high):
    snapshots = [uniform(-1, 1, step) for step in range(calm)]
    snapshots += [uniform(low, high, calm + step) for step in range(wild)]
    chart = evolution_figure("w", "w", evolution_of(snapshots, 16)).chart
    assert 1 <= chart.y.high < 1.2
    assert chart.notes[0].startswith("Off the axis " + f"in {wild} snapshots, first " * (wild > 1) + f"at step {calm}:")


def test_weights_that_grow_from_near_zero_are_not_clipped():
    snapshots = [uniform(-width, width, step) for step, width in enumerate(np.linspace(1e-6, 1, 20))]
    assert evolution_figure("w", "w", evolution_of(snapshots, 16)).chart.notes == []


def test_the_density_lies_at_its_steps_and_values():
    figure = evolution_figure("w", "w", evolution_of([uniform(0, 1, 0), uniform(0, 1, 80), uniform(9, 10, 100)], 10))
    height, width = figure.density.shape
    assert figure.density[:, int(width * 0.88)].argmax() == height - 1  # Low values are at the bottom.
    assert figure.density[:, int(width * 0.92)].argmax() == 0


def test_sampling_a_long_run_keeps_its_ends_its_widest_and_its_first_nan():
    snapshots = [uniform(-1, 1, step) for step in range(1000)]
    snapshots[123], snapshots[456] = uniform(-5, 5, 123), snapshot([np.nan, np.nan], [1], 456)
    kept = Track("w", snapshots, gradient=False).figure(4).evolution.snapshots
    assert [one.step for one in kept] == [0, 123, 333, 456, 666, 999]


def test_layers_come_in_natural_order_with_each_weight_beside_its_gradient():
    tags = ["rewards", "fc10.weight", "grad/fc2.weight", "fc2.bias", "fc2.weight", "grad/fc10.weight"]
    parameters = parameters_of([uniform(0, 1, tag=tag) for tag in tags])
    assert [[track.title for track in tracks] for tracks in parameters] == [
        ["fc2.weight", "grad/fc2.weight"],
        ["fc2.bias"],
        ["fc10.weight", "grad/fc10.weight"],
        ["rewards"],
    ]


def test_layers_that_share_a_tag_are_told_apart_by_their_order():
    rows = [uniform(0, layer, step, "kernel") for step in range(3) for layer in (1, 2)]
    assert [[one.max for one in track] for track in tracks_of(rows)] == [[1, 1, 1], [2, 2, 2]]
    assert [tracks[0].title for tracks in parameters_of(rows)] == ["kernel #1", "kernel #2"]


def test_snapshots_all_at_one_step_are_drawn_in_logged_order_and_rewritten_ones_are_not():
    rows = [uniform(0, 1), uniform(0, 9, superseded=True), uniform(0, 2), uniform(0, 3)]
    ((track,),) = parameters_of(rows)
    figure = track.figure(100)
    assert (figure.chart.x.label, figure.x.tolist()) == ("snapshot, in logged order", [1, 2, 3])


def test_overlaid_distributions_share_their_bins():
    chart = distribution_chart("w", "w", {"narrow": uniform(0, 1), "wide": uniform(0, 4), "none": snapshot([], [])})
    narrow, wide = chart.lines
    assert (narrow.x == wide.x).all()
    assert narrow.y.max() == pytest.approx(4 * wide.y.max())
    assert chart.notes == ["none: empty."]


def test_a_distribution_that_exploded_off_the_axis_is_pointed_out():
    chart = distribution_chart("w", "w", {"sane": uniform(0, 1), "blown": uniform(1e20, 2e20)})
    assert chart.notes == ["blown: 100% of the values are off the axis. They run from 1e20 to 2e20."]
