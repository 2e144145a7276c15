import ast
from pathlib import Path

LAYERS = ["model", "schedules", "sources", "simulation", "analysis", "store", "report", "api", "cli"]


def test_each_layer_imports_only_from_those_before_it():
    package = Path(__file__).parents[1] / "slicecast"
    imports = {
        (path.relative_to(package).parts[0], node.module.split(".")[1])
        for path in package.glob("*/**/*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("slicecast.")
    }
    assert ("cli", "api") in imports
    assert [pair for pair in imports if LAYERS.index(pair[0]) < LAYERS.index(pair[1])] == []
