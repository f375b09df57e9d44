import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAYERS = ["numbers", "algebra", "oracles", "models", "recovery", "discrimination", "parity"]
LAYERS += ["sweeps", "studies", "files", "plots", "cli"]


def imports(folder):
    """(file, dotted name) for every import below `folder`, those inside functions too."""
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((path.name, prefix + alias.name) for alias in node.names)


def starting_with(folder, modules):
    prefixes = tuple(f"{module}." for module in modules)
    found = list(imports(folder))
    assert found
    return [(file, name) for file, name in found if f"{name}.".startswith(prefixes)]


def test_every_package_has_a_layer():
    assert {path.parent.name for path in ROOT.glob("exactattn/*/__init__.py")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_from_those_above(layer):
    below = [f"exactattn.{name}" for name in LAYERS[LAYERS.index(layer) + 1 :]]
    assert starting_with(f"exactattn/{layer}", [*below, "proofs_check", "transformers"]) == []


def test_the_learners_import_no_evaluator_and_never_open_an_answer():
    hidden = ["models.exact", "models.digits", "models.floating", "models.blocks.attend", "numbers.expsums"]
    assert starting_with("exactattn/recovery", [f"exactattn.{name}" for name in hidden]) == []
    for path in (ROOT / "exactattn/recovery").rglob("*.py"):
        used = {
            node.attr
            for node in ast.walk(ast.parse(path.read_text("utf-8")))
            if isinstance(node, ast.Attribute)
        }
        assert not used & {"_parts", "_ratios", "to_sympy", "_function"}, path


@pytest.mark.parametrize(
    "arguments", [["-c", "import exactattn"], ["-m", "exactattn", "--help"], ["-m", "proofs_check", "--help"]]
)
def test_starting_up_loads_nothing_heavy(arguments):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True, check=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "exactattn.errors" in loaded
    assert not loaded & {"sympy", "matplotlib", "torch", "dask", "joblib", "hypothesis"}
