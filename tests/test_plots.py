import io
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from support import assert_same

import fastmetrics as fm
from fastmetrics.tuning import SearchResult


@pytest.fixture
def ax():
    axes = Figure().subplots()
    yield axes
    axes.figure.draw_without_rendering()


def test_the_confusion_chart_keeps_labels_as_text(ax):
    labels = ["$5 to $\\frac", "_x", "Ωмега"]
    report = fm.classification(labels * 2, [*labels, *labels[::-1]])
    assert report.plot(ax=ax) is ax
    assert_same(ax.images[0].get_array(), report.matrix)
    assert [tick.get_text() for tick in ax.get_yticklabels()] == labels


def test_the_threshold_chart_is_thinned(ax):
    rng = np.random.default_rng(0)
    t = fm.thresholds(rng.random(50_000) < 0.3, rng.lognormal(size=50_000))
    thresholds, values = t.plot(["mcc"], ax=ax).lines[0].get_data()
    assert len(values) <= 4000
    assert_same(values, t.mcc[np.isin(t.thresholds, thresholds)])


def test_the_progress_chart_follows_the_direction(ax):
    found = SearchResult({}, 1.0, None, {"score": np.array([3, np.nan, 1, 2])}, "rmse", "grid", False)
    assert found.plot(ax=ax).lines[0].get_ydata().tolist() == [3, 3, 1, 1]


@pytest.mark.parametrize("n", [1, 100, 300_000])
def test_predictions_are_dots_or_a_density(ax, n):
    y = np.random.default_rng(0).normal(size=n)
    fm.plot_predictions(y, y / 2, ax=ax)
    assert (ax.images[0].get_array().sum() if n > 100 else len(ax.collections[0].get_offsets())) == n


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        fm.plot_predictions([1], [1])


@pytest.mark.parametrize("label", ["\x1b[31mred", "a\0b", "\ud800", "\u202eevil"])
def test_control_characters_are_spelled_out_in_pictures_and_warnings(ax, label):
    svg = io.BytesIO()
    fm.classification([label, "z"], [label, "z"]).plot(ax=ax).figure.savefig(svg, format="svg")
    assert ElementTree.fromstring(svg.getvalue()).tag.endswith("svg")
    assert all(tick.get_text().isprintable() for tick in ax.get_yticklabels())
    with pytest.warns(fm.UndefinedMetricWarning) as caught:
        fm.score_groups([1], [2], [label], "r2")
    assert str(caught[0].message).isprintable()


@pytest.mark.parametrize("ends", [(1e16, 1e16 + 2), (0, 5e-324), (-1e300, 1e300), (0, 0)])
def test_a_density_of_any_range_holds_every_row(ax, ends):
    y = np.repeat(ends, 3000)
    assert fm.plot_predictions(y, y, ax=ax).images[0].get_array().sum() == 6000
