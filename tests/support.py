"""Data and comparisons that the tests share."""

import itertools
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

ROOT = Path(__file__).parents[1]
LENGTHS = [1, 2, 3, 7, 8, 9, 63, 64, 65, 511, 512, 513, 1023, 1025, 1537]
seeds = st.integers(0, 2**32 - 1)


def assert_same(actual, expected):
    """Equal to the bit, NaN matching NaN, through dicts and arrays."""
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys()
        for name, value in expected.items():
            np.testing.assert_array_equal(actual[name], value, err_msg=name)
    else:
        np.testing.assert_array_equal(actual, expected)


def _with_outliers(rng, n):
    y = rng.normal(size=n)
    return y, y + rng.normal(size=n) * np.where(rng.random(n) < 0.02, 10.0 ** rng.integers(-120, 120, n), 1)


def _scaled(scale):
    return lambda rng, n: (rng.normal(size=n) * scale, rng.normal(size=n) * scale)


VALUES = {
    "plain": lambda rng, n: (y := rng.lognormal(3, 1, n), y * rng.lognormal(0, 0.2, n)),
    "signed": _scaled(1.0),
    "heavy tails": lambda rng, n: (rng.lognormal(0, 20, n), rng.lognormal(0, 20, n)),
    "outliers": _with_outliers,
    "saturated": lambda rng, n: (1.0 * (rng.random(n) < 0.5), 1 / (1 + np.exp(rng.normal(0, 150, n).clip(-700, 700)))),
    "offset": lambda rng, n: (y := 1e9 + rng.normal(size=n), y + rng.normal(size=n)),
    "counts": lambda rng, n: (1.0 * rng.poisson(1, n), 1.0 * rng.poisson(1, n)),
    "constant": lambda rng, n: (np.full(n, 0.1), 0.1 + (rng.random(n) < 0.1)),
    "perfect": lambda rng, n: (y := rng.normal(size=n), y.copy()),
    "every exponent": lambda rng, n: tuple(np.ldexp(rng.normal(size=n), rng.integers(-1080, 1020, n)) for _ in "yp"),
    "tiny": _scaled(1e-158),
    "subnormal": _scaled(1e-320),
    "huge": _scaled(1e153),
}
WEIGHTS = {
    "none": lambda rng, n: None,
    "uniform": lambda rng, n: rng.random(n) + 1e-9,
    "with zeros": lambda rng, n: np.append(rng.integers(0, 3, n - 1), 1),
    "float32": lambda rng, n: rng.lognormal(0, 3, n).astype(np.float32),
    "decaying": lambda rng, n: np.exp(-np.linspace(0, 760, n)),
    "wide": lambda rng, n: 10.0 ** rng.uniform(-150, 150, n),
}
weight_kinds = st.sampled_from(list(WEIGHTS))


def labels_of(rng, n, names):
    names = np.asarray(names)
    y = rng.integers(len(names), size=n)
    return names[y], names[np.where(rng.random(n) < 0.6, y, rng.integers(len(names), size=n))]


def random_chunks(rng, n, most=6):
    """Index arrays that cover the rows in a random order; some may be empty."""
    order = rng.permutation(n)
    return [order[a:b] for a, b in itertools.pairwise([0, *np.sort(rng.integers(0, n + 1, rng.integers(most))), n])]


def take(array, rows):
    return None if array is None else array[rows]


def run_python(code, cwd=None, **env):
    """Run code in a new process, and return what it prints."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env=os.environ | env,
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def interrupted(step, action):
    """Run the action with Ctrl-C at the step-th point where Python could notice it. False if it ended before."""
    points = itertools.count()

    def profile(frame, event, _):
        if event in ("call", "c_return") and next(points) == step:
            raise KeyboardInterrupt

    try:
        sys.setprofile(profile)
        action()
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
    return False


def first_resamples(count, units, seed=0):
    """How often a bootstrap's first few resamples draw each unit, worked out from NumPy's own stream."""
    entropy = np.random.default_rng(seed).integers(2**63)
    stream, resamples = np.random.PCG64(np.random.SeedSequence(entropy, spawn_key=(0,))), []
    for _ in range(count):
        drawn = np.empty(0, np.int64)
        while wanted := units - len(drawn):
            halves = stream.random_raw(min(wanted // 2 + 8, 2**16)).astype("<u8").view("<u4")
            products = halves.astype(np.int64) * units
            drawn = np.append(drawn, products[products % 2**32 >= 2**32 % units][:wanted] >> 32)
        resamples.append(np.bincount(drawn, minlength=units))
    return resamples
