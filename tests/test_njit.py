import numba
import numpy as np
import pytest
from support import VALUES, assert_same, labels_of

import fastmetrics as fm
from fastmetrics import f1_score


def value_metrics(y, p, w):
    return (
        fm.mean_absolute_error(y, p, sample_weight=w),
        fm.mean_squared_error(y, p, sample_weight=w),
        fm.root_mean_squared_error(y, p),
        fm.mean_absolute_percentage_error(y, p, sample_weight=w),
        fm.mean_squared_log_error(y, p, sample_weight=w),
        fm.root_mean_squared_log_error(y, p, sample_weight=w),
        fm.r2_score(y, p, sample_weight=w),
        fm.explained_variance_score(y, p, sample_weight=w, force_finite=False),
        fm.max_error(y, p),
        fm.mean_pinball_loss(y, p, sample_weight=w, alpha=0.2),
    )


def label_metrics(y, p, w):
    return (
        fm.accuracy_score(y, p, sample_weight=w),
        fm.accuracy_score(y, p, normalize=False),
        fm.precision_score(y, p, sample_weight=w, zero_division=1),
        fm.recall_score(y, p, sample_weight=w, pos_label=0),
        f1_score(y, p, sample_weight=w),
        f1_score(y, p, average="binary", zero_division="warn"),
        fm.fbeta_score(y, p, beta=2, sample_weight=w),
    )


compiled_values, compiled_labels = (numba.njit(fastmath=True)(function) for function in (value_metrics, label_metrics))


@pytest.mark.filterwarnings("ignore:.*machine epsilon", "ignore:.*y_true is constant")
@pytest.mark.parametrize("kind", ["plain", "heavy tails", "offset"])
def test_values_have_the_same_bits_under_fastmath(kind):
    rng = np.random.default_rng(0)
    (y, p), w = VALUES[kind](rng, 100_003), rng.random(100_003)
    assert compiled_values(y, p, w) == value_metrics(y, p, w)
    narrow = y.clip(max=1e30).astype(np.float32)[::-2], p[::2], None
    assert compiled_values(*narrow) == value_metrics(*narrow)


def test_labels_have_the_same_bits():
    rng = np.random.default_rng(0)
    (y, p), w = labels_of(rng, 300_001, [0.0, 1.0]), rng.random(300_001)
    assert compiled_labels(y, p, w) == label_metrics(y, p, w)
    assert compiled_labels(y > 0, p.astype(np.int8), None) == label_metrics(y, p, None)


@pytest.mark.parametrize("compiled", [compiled_values, compiled_labels])
@pytest.mark.parametrize(
    ("y", "p", "w", "message"),
    [
        ([0, 1], [1], [1, 1], "same length"),
        ([], [], [], "no rows"),
        ([0, np.nan], [1, 1], [1, 1], "y_true contains NaN"),
        ([0, 1], [1, np.inf], [1, 1], "y_pred contains NaN or infinity"),
        ([0, 1], [1, 1], [1, -1], "sample_weight"),
        ([0, 1], [1, 1], [0, 0], "sample_weight"),
        ([0, 1], [1, 1], [1], "sample_weight"),
        ([0, 1], [1, -2], [1, 1], "-1|0 or 1"),
    ],
)
def test_bad_input_raises(compiled, y, p, w, message):
    with pytest.raises(ValueError, match=message):
        compiled(*(np.array(side, float) for side in (y, p, w)))


def test_what_cannot_be_compiled_says_so():
    with pytest.raises(numba.TypingError, match="1-D arrays"):
        numba.njit(lambda y: fm.mean_squared_error(y, y))(np.ones((2, 2)))
    with pytest.raises(numba.TypingError, match="'binary'"):
        numba.njit(lambda y: fm.f1_score(y, y, average="macro"))(np.ones(2))


def test_in_a_parallel_loop_on_temporary_arrays():
    @numba.njit(parallel=True)
    def errors(y, shifts):
        found = np.empty(len(shifts))
        for i in numba.prange(len(shifts)):
            found[i] = fm.mean_absolute_error(y, y + shifts[i])
        return found

    assert_same(errors(np.arange(1000.0), np.arange(20.0)), np.arange(20.0))
