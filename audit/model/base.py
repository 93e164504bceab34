"""The base of every record."""

import ast
import inspect
from itertools import pairwise
from typing import Any

from pydantic import BaseModel, ConfigDict


def _describe_fields(schema: dict[str, Any], record: type[BaseModel]) -> None:
    """Pydantic's own way to do this reads the source as each class is defined, which is a tenth of a small audit."""
    for kind in (kind for kind in reversed(record.__mro__) if issubclass(kind, Record)):
        (definition,) = ast.parse(inspect.getsource(kind)).body
        for pair in pairwise(ast.iter_child_nodes(definition)):
            match pair:
                case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    schema["properties"][name]["description"] = inspect.cleandoc(text)


class Record(BaseModel):
    """The base of every record that is stored or printed as JSON. The text under a field is its description."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True, json_schema_extra=_describe_fields)
