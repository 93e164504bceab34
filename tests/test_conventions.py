"""The rules of docs/development.md that no linter holds."""

import ast
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
MODULES = {
    file.relative_to(ROOT).as_posix(): ast.parse(file.read_bytes())
    for package in ("audit", "flows")
    for file in (ROOT / package).rglob("*.py")
}
DEFINITIONS = [
    (path, node)
    for path, tree in MODULES.items()
    for node in tree.body
    if isinstance(node, ast.ClassDef | ast.FunctionDef)
]


def names_bound_by(node):
    if isinstance(node, ast.ClassDef | ast.FunctionDef):
        return [node.name]
    targets = node.targets if isinstance(node, ast.Assign) else [node.target] if isinstance(node, ast.AnnAssign) else []
    return [each.id for target in targets for each in ast.walk(target) if isinstance(each, ast.Name)]


def test_one_public_name_means_one_thing():
    names = Counter(name for tree in MODULES.values() for node in tree.body for name in names_bound_by(node))
    # `audit.Report` is the stored one with its views.
    assert [name for name, times in names.items() if times > 1 and not name.startswith("_")] == ["Report"]


def test_every_module_and_every_public_class_and_function_has_a_docstring():
    lacking = [path for path, tree in MODULES.items() if not ast.get_docstring(tree)]
    lacking += [
        f"{path}: {node.name}" for path, node in DEFINITIONS if node.name[0] != "_" and not ast.get_docstring(node)
    ]
    assert lacking == []


def test_a_packages_init_only_names_things():
    for path, tree in MODULES.items():
        if path.endswith("__init__.py"):
            assert all(isinstance(node, ast.Expr | ast.Import | ast.ImportFrom | ast.Assign) for node in tree.body), (
                path
            )
