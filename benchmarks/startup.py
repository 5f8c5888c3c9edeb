"""Time whole processes: the import and a first result, with a warm cache and with none."""

import os
import subprocess
import sys
import tempfile
import time

SETUP = "import numpy as np; y = np.arange(1000.0); a = np.arange(1000) % 2"
OURS = {
    "mean_squared_error": "import fastmetrics as fm; fm.mean_squared_error(y, y + 1)",
    "f1_score": "import fastmetrics as fm; fm.f1_score(a, a)",
    "regression": "import fastmetrics as fm; fm.regression(y, y + 1).to_dict()",
    "classification": "import fastmetrics as fm; fm.classification(a, a).to_dict()",
}
THEIRS = "from sklearn.metrics import mean_squared_error; mean_squared_error(y, y + 1)"


def seconds(code, cache):
    environment = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", f"{SETUP}; {code}"], env=environment, check=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    print("| first call | first time ever | over scikit-learn's | later | over scikit-learn's |\n|---|---|---|---|---|")
    for name, code in OURS.items():
        runs = []
        for _ in range(3):
            with tempfile.TemporaryDirectory() as cache:
                runs.append([seconds(one, cache) for one in (code, code, THEIRS)])
        first, later, theirs = map(min, zip(*runs, strict=True))
        print(f"| `{name}` | {first:.2f} s | {first / theirs:.2f} | {later:.2f} s | {later / theirs:.2f} |")
