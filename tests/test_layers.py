import ast
from pathlib import Path

LAYERS = ["model", "schedules", "sources", "simulation", "analysis", "store", "report", "api", "cli"]


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            yield from (".".join(filter(None, (getattr(node, "module", ""), each.name))) for each in node.names)


def test_each_layer_imports_only_from_those_before_it():
    package = Path(__file__).parents[1] / "slicecast"
    imports = {
        (path.relative_to(package).parts[0], name.partition(".")[2].partition(".")[0])
        for path in package.glob("*/**/*.py")
        for name in imported(path)
        if name.partition(".")[0] == "slicecast"
    }
    assert ("cli", "api") in imports
    assert [pair for pair in imports if pair[1] not in LAYERS[: LAYERS.index(pair[0]) + 1]] == []
