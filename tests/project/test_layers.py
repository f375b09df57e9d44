import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAYERS = {
    "exactattn": [
        *("numbers", "expressions", "arrays", "algebra", "oracles", "models", "recovery", "files"),
        *("attention_entropy", "discrimination", "parity", "sweeps", "front_ends", "studies", "plots", "cli"),
    ],
    "proofs_check": [
        *(
            "checker",
            "stating",
            "tracing",
            "certificates",
            "search",
            "tactics",
            "export",
            "engine",
            "claims",
            "cli",
        ),
    ],
}


def module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


MODULES = {module_name(path): path for package in LAYERS for path in (ROOT / package).rglob("*.py")}


def imports(module):
    """The modules that it imports, those inside functions too, but not those for annotations alone."""
    pending = [ast.parse(MODULES[module].read_text(encoding="utf-8"))]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)
        elif not (isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING"):
            pending += ast.iter_child_nodes(node)


IMPORTS = {module: set(imports(module)) for module in MODULES}


def inside(name, packages):
    return f"{name}.".startswith(tuple(f"{package}." for package in packages))


def imported(package, forbidden):
    members = [module for module in MODULES if inside(module, [package])]
    assert members
    return [(module, name) for module in members for name in IMPORTS[module] if inside(name, forbidden)]


@pytest.mark.parametrize("package", LAYERS)
def test_every_package_has_a_layer(package):
    assert {path.parent.name for path in ROOT.glob(f"{package}/*/__init__.py")} == set(LAYERS[package])


@pytest.mark.parametrize(
    ("package", "layer"), [(package, layer) for package in LAYERS for layer in LAYERS[package]]
)
def test_a_layer_imports_only_from_those_above(package, layer):
    below = [f"{package}.{name}" for name in LAYERS[package][LAYERS[package].index(layer) + 1 :]]
    assert imported(f"{package}.{layer}", below + ["proofs_check"] * (package == "exactattn")) == []


def test_there_is_no_circle_of_imports():
    graph = {module: IMPORTS[module] & MODULES.keys() - {module} for module in MODULES}
    graph["proofs_check.stating.claims"].remove("proofs_check")  # `as_test` calls `check` when the test runs.
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)


def test_the_checker_needs_only_mpmath():
    names = {
        name for module in MODULES if inside(module, ["proofs_check.checker"]) for name in IMPORTS[module]
    }
    outside = {name.partition(".")[0] for name in names if not inside(name, ["proofs_check.checker"])}
    assert outside - sys.stdlib_module_names == {"mpmath"}


def test_the_learners_import_no_evaluator_and_never_open_an_answer():
    hidden = ["models.exact", "models.floating", "arrays.attention", "numbers.expsums"]
    assert imported("exactattn.recovery", [f"exactattn.{name}" for name in hidden]) == []
    for path in (ROOT / "exactattn/recovery").rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        used = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        used |= {node.name for node in nodes if isinstance(node, ast.alias)}
        assert not used & {"_parts", "_ratios", "to_sympy", "_function", "attend"}, path


@pytest.mark.parametrize(
    "arguments", [["-c", "import exactattn"], ["-m", "exactattn", "--help"], ["-m", "proofs_check", "--help"]]
)
def test_starting_up_loads_nothing_heavy(arguments):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True, check=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "exactattn.errors" in loaded
    assert not loaded & {
        "sympy",
        "matplotlib",
        "torch",
        "transformers",
        "dask",
        "joblib",
        "hypothesis",
        "scipy",
    }
