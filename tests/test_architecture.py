"""The package is laid out as docs/architecture.md says."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "app" / "graphmill"
FOLDERS = re.findall(r"^\| `(\w+)` \| [^|]+ \|$", (ROOT / "docs/architecture.md").read_text(), re.M)


def rank(name):
    return FOLDERS.index(name) if name in FOLDERS else -1


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            modules = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (module.split(".")[1] for module in modules if module.startswith("graphmill."))


def test_the_page_lists_every_folder():
    assert sorted(FOLDERS) == sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py"))


def test_imports_point_one_way():
    backwards = {
        f"{path.relative_to(PACKAGE)} imports {part}"
        for path in PACKAGE.rglob("*.py")
        for part in imported_parts(path)
        if rank(part) > rank(path.relative_to(PACKAGE).parts[0]) and path.name != "__main__.py"
    }
    assert not backwards
