import numpy as np
import pytest
from scipy import stats
from support import assert_same, first_resamples, labels_of, take

import fastmetrics as fm


def _errors(rng):
    return rng.normal(size=300), np.zeros(300), {}


def _labels(rng):
    y = rng.random(300) < 0.5
    return y, y ^ (rng.random(300) < 0.2), {}


def _weighted_labels(rng):
    return *_labels(rng)[:2], {"sample_weight": rng.uniform(0.5, 2, 300)}


def _clustered_errors(rng):
    groups = np.repeat(np.arange(60), 10)
    return rng.normal(size=60)[groups] + rng.normal(0, 0.2, 600), np.zeros(600), {"groups": groups}


def _paired(rng):
    y, p, _ = _labels(rng)
    return y, p, {"baseline": p ^ (rng.random(300) < 0.25)}


@pytest.mark.parametrize(
    ("draw", "metric", "truth"),
    [
        (_errors, "rmse", 1),
        (_labels, "f1", 0.8),
        (_weighted_labels, "accuracy", 0.8),
        (_clustered_errors, "mean_residual", 0),
        (_paired, "accuracy", 0.15),
    ],
)
def test_ninety_percent_intervals_cover_the_truth_about_that_often(draw, metric, truth):
    covered = 0
    for seed in range(200):
        y, p, options = draw(np.random.default_rng([1, seed]))
        b = fm.bootstrap(y, p, metric, n_resamples=150, confidence=0.9, seed=seed, **options)
        covered += b.low <= truth <= b.high
    assert 166 <= covered <= 192  # 180, give or take three standard deviations


@pytest.mark.parametrize("metric", ["rmse", "f1", "mcc", "roc_auc", "log_loss"])
@pytest.mark.parametrize("grouped", [False, True])
def test_depends_on_the_seed_and_not_on_threads(metric, grouped):
    y, p = labels_of(np.random.default_rng(0), 20_000, [0, 1])
    options = {"n_resamples": 50, "groups": np.arange(20_000) // 7 if grouped else None}
    fm.set_num_threads(1)
    first = fm.bootstrap(y, p, metric, **options)
    fm.set_num_threads(4)
    assert_same(fm.bootstrap(y, p, metric, **options).samples, first.samples)
    assert first.low < first.estimate < first.high
    assert (fm.bootstrap(y, p, metric, seed=1, **options).samples != first.samples).any()
    assert not fm.bootstrap(y, p, metric, baseline=p, **options).samples.any()


def test_adjusted_r2_counts_repeated_rows():
    y, p = np.random.default_rng(0).normal(size=(2, 50))
    r2, adjusted = fm.bootstrap(y, p, "r2"), fm.bootstrap(y, p, "adjusted_r2", n_features=9)
    assert_same(adjusted.samples, 1 - (1 - r2.samples) * 49 / 40)


def test_undefined_resamples_are_counted_and_left_out():
    with pytest.warns(fm.UndefinedMetricWarning, match="of 1000 resamples"):
        b = fm.bootstrap([1] + [0] * 19, [1] + [0] * 18 + [1], "recall")
    assert b.n_undefined == np.isnan(b.samples).sum() == pytest.approx(1000 * 0.95**20, abs=50)
    assert b.low == b.high == 1
    assert f"{b.n_undefined} of them undefined" in str(b)


def test_ignored_and_weightless_rows_are_absent():
    y, p = labels_of(np.random.default_rng(0), 100, [0, 1])
    longer = np.append(y, [9, 9]), np.append(p, [0, 1])
    assert_same(fm.bootstrap(*longer, "f1", ignore_label=9).samples, fm.bootstrap(y, p, "f1").samples)
    assert_same(fm.bootstrap(*longer, "mae", sample_weight=longer[0] < 9).samples, fm.bootstrap(y, p, "mae").samples)


def test_the_estimate_is_of_the_rows_that_are_resampled():
    b = fm.bootstrap([0] * 4, [1, 1, 9, 9], "mae", groups=["a", "b", None, None], nan_policy="omit")
    assert b.estimate == b.low == b.high == 1
    with pytest.raises(ValueError, match="baseline has a missing value"):
        fm.bootstrap([0, 0], [1, 1], "mae", baseline=[1, None], nan_policy="omit")


def _cases():
    rng = np.random.default_rng(0)
    y, scores = rng.integers(2, size=60), rng.random(60)
    classes, table = rng.integers(3, size=60), rng.dirichlet([1] * 3, 60)
    yield from ((metric, rng.normal(size=60), scores, {}) for metric in ("mae", "r2", "max_error"))
    yield "rmse", table, table[::-1], {}
    yield from ((metric, y, scores > 0.5, {}) for metric in ("f1", "mcc"))
    yield "f1_macro", classes, table.argmax(axis=1), {}
    yield "accuracy", table > 0.3, table[::-1] > 0.3, {"multilabel": True}
    for metric in ("roc_auc", "average_precision", "log_loss", "brier"):
        yield from ((metric, *sides, {}) for sides in ((y, scores), (y, np.c_[1 - scores, scores]), (classes, table)))


@pytest.mark.parametrize(("metric", "y", "p", "options"), list(_cases()))
@pytest.mark.parametrize(("weighted", "grouped"), [(True, False), (False, True), (True, True)])
def test_each_resample_is_the_metric_of_the_rows_that_were_drawn(metric, y, p, options, weighted, grouped):
    w = np.random.default_rng(1).lognormal(size=60) if weighted else None
    units = np.arange(60) // (3 if grouped else 1)
    found = fm.bootstrap(
        y, p, metric, baseline=p[::-1], sample_weight=w, groups=units if grouped else None, n_resamples=5, **options
    )
    for sample, times in zip(found.samples, first_resamples(5, units.max() + 1), strict=True):
        rows = np.repeat(np.arange(60), times[units])
        ours, theirs = (
            fm.score(y[rows], q[rows], metric, sample_weight=take(w, rows), **options) for q in (p, p[::-1])
        )
        assert sample == pytest.approx(ours - theirs, abs=1e-12)
        assert len(rows) == 60


@pytest.mark.parametrize("metric", ["mae", "roc_auc", "average_precision"])
def test_long_resamples_span_several_stretches_of_the_stream_and_of_the_curve(metric):
    rng, n = np.random.default_rng(0), 150_001
    y, scores = rng.integers(2, size=n), rng.random(n).round(5)
    found = fm.bootstrap(y, scores, metric, n_resamples=7, seed=3)
    for sample, times in zip(found.samples, first_resamples(3, n, seed=3), strict=False):
        assert sample == fm.score(y.repeat(times), scores.repeat(times), metric)


@pytest.mark.parametrize("metric", ["f1", "mcc", "f1_macro"])
def test_resampling_joint_counts_is_like_resampling_rows(metric):
    y, p = labels_of(np.random.default_rng(0), 200, [0, 1])
    by_counts, by_rows = (fm.bootstrap(y, p, metric, sample_weight=w).samples for w in (None, np.ones(200)))
    assert stats.ks_2samp(by_counts, by_rows).pvalue > 0.01


@pytest.mark.parametrize("metric", ["balanced_accuracy", "f1_macro", "recall_macro"])
@pytest.mark.parametrize("options", [{}, {"sample_weight": np.ones(200)}, {"groups": np.arange(200)}])
def test_a_resample_that_lacks_an_actual_class_is_undefined(metric, options):
    with pytest.warns(fm.UndefinedMetricWarning, match="of 1000 resamples"):
        b = fm.bootstrap([1] * 3 + [0] * 197, [0] * 200, metric, zero_division=0, **options)
    assert 0.49 < b.high <= 0.5
    assert (b.n_undefined, b.stratified) == (pytest.approx(49, abs=25), False)


@pytest.mark.parametrize("grouped", [False, True])
def test_if_most_resamples_lack_a_class_they_are_drawn_within_the_classes(grouped):
    y = np.repeat([0] * 100 + [1, 2, 3, 4], 1 + grouped)
    p = np.where(y == 4, 0, y)
    p[:50] = 1
    with pytest.warns(fm.UndefinedMetricWarning, match="within the classes"):
        b = fm.bootstrap(y, p, "balanced_accuracy", groups=np.arange(len(y)) // 2 if grouped else None)
    assert (b.stratified, b.n_undefined) == (True, 0)
    assert b.estimate - 0.03 < b.low < b.estimate < b.high < b.estimate + 0.03
    assert "within the actual classes" in str(b)


def test_an_absurd_number_of_resamples_is_refused():
    with pytest.raises(ValueError, match="n_resamples"):
        fm.bootstrap([1, 2], [1, 3], "mae", n_resamples=10**9)


@pytest.mark.parametrize("repeats", [1, 50])
def test_classes_of_one_row_or_group_each_have_no_interval(repeats):
    y = np.arange(6).repeat(repeats)
    with pytest.raises(ValueError, match="no interval"):
        fm.bootstrap(y, y // 2, "f1_macro", groups=y if repeats > 1 else None)
