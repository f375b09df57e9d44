"""Whose code a module is (an installed library's, ours, or the user's), and which edition of it."""

import hashlib
import os
import site
import sys
import sysconfig
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

OUR_PACKAGES = ("exactattn", "proofs_check")
_ROOT = Path(__file__).parents[2]
_ARITHMETIC = ("python-flint", "gmpy2", "mpmath", "numpy", "sympy")


def is_users(module_name: str | None) -> bool:
    """True for a script, a notebook, or a file or folder outside the installed packages."""
    name = module_name or "__main__"
    package = name.partition(".")[0]
    if package in OUR_PACKAGES or package in sys.stdlib_module_names:
        return False
    if name == "__main__" or name not in sys.modules:
        return True
    members = getattr(sys.modules[name], "__dict__", {})  # getattr on the module would wake a lazy one
    file, spec = members.get("__file__"), members.get("__spec__")
    if isinstance(file, str):
        return file.endswith(".py") and not is_installed(file)
    with suppress(KeyError):  # The list of folders is looked up through the parent, which may be gone.
        return not all(map(is_installed, getattr(spec, "submodule_search_locations", None) or ()))
    return False


def is_installed(path: str) -> bool:
    """Whether an absolute path belongs to Python, to an installed package or to us."""
    return os.path.join(path, "").startswith(_library_folders())


@cache
def _library_folders() -> tuple[str, ...]:
    folders = [sysconfig.get_path(kind) for kind in ("stdlib", "platstdlib", "purelib", "platlib")]
    folders += [folder for folder in sys.path if Path(folder).name in ("site-packages", "dist-packages")]
    folders += [site.getusersitepackages(), *(str(_ROOT / package) for package in OUR_PACKAGES)]
    return tuple(os.path.join(folder, "") for folder in folders)


def users_modules() -> dict[str, ModuleType]:
    """Those that are loaded, apart from the main script."""
    return {
        name: module
        for name, module in list(sys.modules.items())
        if name != "__main__" and is_users(name) and vars(module).get("__name__") == name
    }


def source_file(module_name: str) -> str | None:
    """The file that a module came from, or would come from. Nothing is imported."""
    if module_name in sys.modules:
        return getattr(sys.modules[module_name], "__dict__", {}).get("__file__")
    folders, origin = None, None
    for part in module_name.split("."):
        if (spec := PathFinder.find_spec(part, folders)) is None:
            return None
        folders, origin = _folders(spec.submodule_search_locations, folders, part), spec.origin
    return origin


def _folders(locations: object, parents: list[str] | None, name: str) -> list[str]:
    # The list of a folder without __init__.py would look itself up again on sys.path, so build our own.
    if locations is None or isinstance(locations, list):
        return locations or []
    return [os.path.join(parent, name) for parent in (sys.path if parents is None else parents)]


@cache
def edition(package: str) -> str:
    """What changes when a package that is not the user's does: its source if ours, else its version."""
    if package in OUR_PACKAGES:
        sources = (path.read_bytes() for path in sorted((_ROOT / package).rglob("*.py")))
        return hashlib.sha256(b"\0".join(sources)).hexdigest()
    if package in sys.stdlib_module_names:
        return str(sys.version_info[:2])
    try:
        return metadata.version(package)
    except (metadata.PackageNotFoundError, ValueError):  # installed under another name
        return " ".join(sorted(map(metadata.version, _distributions().get(package, []))))


_distributions = cache(metadata.packages_distributions)


def library_edition() -> tuple[str, ...]:
    """Changes with any line of exactattn, and with the versions of Python and of the arithmetic under it."""
    return tuple(map(edition, ("exactattn", "sys", *_ARITHMETIC)))
