"""Threads, forks, signals and the compile cache."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from support import ROOT, VALUES, run_python

import fastmetrics as fm

MSE = "import numpy as np, fastmetrics as fm; print(fm.mean_squared_error(np.{}([1, 2, 4]), np.ones(3)))"
ANSWER = str(10 / 3)
posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def test_many_callers_at_once():
    y, p = VALUES["plain"](np.random.default_rng(0), 300_000)

    def work(shift):
        return fm.regression(y, p + shift).to_dict(), fm.f1_score(y > 20, p + shift > 20)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(24))) == list(map(work, range(24)))


def test_joblib_workers():
    y, p = VALUES["plain"](np.random.default_rng(0), 300_000)
    assert joblib.Parallel(2)(joblib.delayed(fm.r2_score)(y, p) for _ in range(2)) == [fm.r2_score(y, p)] * 2


@posix
def test_after_fork_and_at_exit():
    code = """
        import atexit, multiprocessing, numpy as np, fastmetrics as fm
        y = np.arange(3e6)
        def work(_): return fm.mean_absolute_error(y, y + 2)
        atexit.register(lambda: print(work(0)))
        print(work(0))
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(*pool.map(work, range(2)))
    """
    assert run_python(code, NUMBA_NUM_THREADS="3").split() == ["2.0"] * 4


@posix
def test_ctrl_c_stops_a_call_that_would_take_hours_and_loses_nothing():
    code = """
        import signal, numpy as np, fastmetrics as fm
        total = fm.RegressionAccumulator().update([1.0], [3.0])
        total.compute()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.5)
        try:
            total.update(*[np.broadcast_to(1.0, 10**12)] * 2)
        except KeyboardInterrupt:
            print(total.compute().n, total.compute().mae)
    """
    assert run_python(code) == "1 2.0"


def test_the_default_thread_count():
    assert run_python("import fastmetrics as fm; print(fm.get_num_threads())", NUMBA_NUM_THREADS="5") == "5"


def test_a_fastmath_caller_that_compiles_first_spoils_nothing_and_can_be_cached(tmp_path):
    (tmp_path / "user.py").write_text(
        "import numba, fastmetrics as fm\n"
        "@numba.njit(fastmath=True, cache=True)\n"
        "def mae(y, p): return fm.mean_absolute_error(y, p)\n"
    )
    code = """
        import numpy as np, user, fastmetrics as fm
        y, p = np.array([2.0**53, 1, 1, 0]), np.zeros(4)
        print(int(4 * user.mae(y, p)), int(4 * fm.mean_absolute_error(y, p)), sum(user.mae.stats.cache_hits.values()))
    """
    for hits in (0, 1):
        assert run_python(code, cwd=tmp_path, NUMBA_CACHE_DIR=str(tmp_path)) == f"{2**53 + 2} {2**53 + 2} {hits}"


def test_eight_processes_on_an_empty_cache(tmp_path):
    def run(dtype):
        return run_python(MSE.format(dtype), NUMBA_CACHE_DIR=str(tmp_path))

    dtypes = ["float64", "float32", "int8", "int64"]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(run, dtypes * 2)) == [ANSWER] * 8
    assert list(map(run, dtypes)) == [ANSWER] * 4


@pytest.fixture
def installed(tmp_path):
    return shutil.copytree(ROOT / "fastmetrics", tmp_path / "fastmetrics", ignore=shutil.ignore_patterns("__pycache__"))


def test_no_folder_is_writable(installed):
    for folder in [path.parent for path in installed.rglob("__init__.py")]:
        (folder / "__pycache__").touch()  # a file in the folder's place stops even root
    nowhere = str(installed / "__pycache__" / "home")
    assert (
        run_python(
            MSE.format("float64"), cwd=installed.parent, HOME=nowhere, XDG_CACHE_HOME=nowhere, NUMBA_CACHE_DIR=""
        )
        == ANSWER
    )
    assert not list(installed.rglob("*.nbi"))


def test_an_upgrade_of_a_callee_is_noticed(installed):
    assert run_python(MSE.format("float64"), cwd=installed.parent, NUMBA_CACHE_DIR="") == ANSWER
    assert list(installed.rglob("*.nbi"))
    callee = installed / "_kernels" / "regression" / "formulas.py"
    callee.write_text(callee.read_text().replace("mean = top / bottom", "mean = top"))
    assert run_python(MSE.format("float64"), cwd=installed.parent, NUMBA_CACHE_DIR="") == "10.0"


def test_a_swapped_byte_order_is_not_read_as_the_native_one():
    native = np.array([0.0, 1.0, 1.0])
    swapped = native.astype(native.dtype.newbyteorder())
    native.flags.writeable = swapped.flags.writeable = False
    for function in (fm.mean_squared_error, fm.f1_score):
        assert function(native, native) == function(swapped, native) == function(native, native, sample_weight=swapped)
