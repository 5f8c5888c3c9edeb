import ast

from support import ROOT

# Each part may import only from those before it. docs/architecture.md describes them.
LAYERS = [
    "_lazy", "_kernels", "_errors", "_threads", "_forks", "_limbs", "_tables", "_inputs", "_accumulator",
    "_plots", "_dask", "_regression",
    "_classification", "_metrics", "_scores", "_reports", "_sklearn_api", "_numba_api", "_by_name", "_groups", "tuning",
    "reference", "__init__",
]  # fmt: skip


def test_imports_run_one_way():
    package = ROOT / "fastmetrics"
    for path in package.rglob("*.py"):
        parts = path.relative_to(package).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == len(parts):
                for target in [node.module.split(".")[0]] if node.module else [alias.name for alias in node.names]:
                    assert LAYERS.index(target) < LAYERS.index(parts[0]), f"{path} imports {target}"
