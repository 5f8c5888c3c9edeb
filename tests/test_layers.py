import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest
from support import ROOT

# Each part may import only from those before it. docs/architecture.md describes them.
LAYERS = [
    "_lazy", "_types", "_kernels", "_errors", "_threads", "_forks", "_inputs", "_states", "_metrics", "_engine",
    "_edges", "_api", "tuning", "reference", "__init__",
]  # fmt: skip


def imported_names(source, package):
    """The full dotted name of all that the source imports. Relative imports start from `package`."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def layer_of(name):
    """A name in no layer, such as `fastmetrics.score` or the package itself, comes from `__init__`."""
    part = name.removeprefix("fastmetrics.").partition(".")[0]
    return part if part in LAYERS else "__init__"


def imports_from_later_layers(path, source):
    """`path` is the source's place within the package."""
    own_layer = LAYERS.index(path.with_suffix("").parts[0])
    package = ".".join(["fastmetrics", *path.parent.parts])
    ours = [name for name in imported_names(source, package) if name.partition(".")[0] == "fastmetrics"]
    return [name for name in ours if LAYERS.index(layer_of(name)) > own_layer]


def test_imports_run_one_way():
    package = ROOT / "fastmetrics"
    paths = list(package.rglob("*.py"))
    assert paths
    for path in paths:
        assert imports_from_later_layers(path.relative_to(package), path.read_text("utf-8")) == [], path


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("_errors.py", "import fastmetrics.tuning"),
        ("_errors.py", "import os, fastmetrics as fm"),
        ("_errors.py", "from fastmetrics import tuning"),
        ("_errors.py", "from fastmetrics import score"),
        ("_errors.py", "from fastmetrics.tuning import search"),
        ("_errors.py", "from . import tuning"),
        ("_errors.py", "def later():\n    from .tuning._search import search"),
        ("_inputs/__init__.py", "from ..tuning import search"),
        ("_inputs/rows.py", "from .. import _errors, tuning"),
        ("_kernels/exact/limbs.py", "from ...tuning import search"),
    ],
)
def test_an_import_from_a_later_layer_is_found(path, source):
    assert len(imports_from_later_layers(Path(path), source)) == 1


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("_errors.py", "import tuning, fastmetrics_plugin"),
        ("_inputs/rows.py", "from fastmetrics._errors import require"),
        ("_inputs/rows.py", "from .reference import of_its_own_layer"),
        ("_kernels/exact/limbs.py", "from ..lowlevel import arrays"),
    ],
)
def test_other_imports_are_allowed(path, source):
    assert imports_from_later_layers(Path(path), source) == []
