"""One cell that holds a list as JSON, Python, NumPy, R or PostgreSQL would print it."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from typing import Any

from audit.common.names import fold
from audit.readers.json_document import nests_too_deeply

BRACKETED = r"(?s)^(\[.*\]|\{.*\}|\(\s*(['\x22].*|[-0-9.e]+\s*,[-0-9.e,\s\[\]]*)?\)|c\(.*\)|set\(\)|character\(0\))$"
WRAPPED = r"""^([^\[{(]*("|```)|')"""
DISAGREEMENT = "(annotations that differ)"
ListEntry = tuple[str, str | None]  # a name, and its score as it was written

_TOKEN = re.compile(
    r"""\s*+(?:(?P<quoted>'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")|(?P<mark>[\[\]{}(),:])|(?P<bare>[^\[\]{}(),:'"]++))""",
    re.DOTALL,
)
_FENCED = re.compile(r"```(?:\w*(?=[\[{\n])|json)?(.*?)(?:```|$)", re.DOTALL)
_FIELD = re.compile(r"""\s*+(?:"((?:[^"]|"")*+)"|'([^']*+)'|([^",;|]++))\s*+(?:[,;|]|$)""")
_NUMPY_SCALAR = re.compile(r"(np|numpy)\.\w+")
_CLOSING = {"[": "]", "(": ")", "{": "}"}
_CONSTANTS = {"None": None, "True": True, "False": False}
_DEEPEST = 16
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)  # numbers stay as they were written


def unwrap(cell: str) -> str:
    """What a code fence holds; and names of which some are in quotes, as a JSON list. Other text stays as it is."""
    if fenced := _FENCED.search(cell):
        cell = fenced[1].strip()
    fields = _FIELD.findall(cell)
    if re.match(BRACKETED, cell) or _FIELD.sub("", cell) or all(plain for _, _, plain in fields):
        return cell
    return json.dumps(["".join(field).replace('""', '"').strip() for field in fields if any(field)])


def parse_list(cell: str) -> list[ListEntry] | None:
    """The names in a printed list, each with its score if it has one. None if the cell is no such list."""
    try:
        return _entries(parse_nested(cell))
    except ValueError:
        return None


def parse_nested(cell: str) -> Any:
    """Parses JSON, or a printed list or record. Numbers stay text. Raises `ValueError` if it is neither."""
    if cell in ("set()", "character(0)"):
        return []
    if not nests_too_deeply(cell):
        try:
            return _DECODER.decode(cell)
        except ValueError:
            pass
    tokens = _tokens(cell.removeprefix("c"))
    try:
        parsed = _group(tokens, next(tokens)[1], depth=1)
    except (SyntaxError, StopIteration):
        raise ValueError("not closed") from None
    if next(tokens, None):
        raise ValueError("text after the list")
    return parsed


def one_answer(annotations: list[list[Any]]) -> list[Any]:
    """The list on which several annotations of one item agree, whatever its order, or else a list of DISAGREEMENT."""
    answers = {frozenset(fold(str(entry)) for entry in each) for each in annotations}
    return annotations[0] if len(answers) == 1 else [DISAGREEMENT]


def _tokens(cell: str) -> Iterator[tuple[str | None, str]]:
    at = 0
    while at < len(cell):
        token = _TOKEN.match(cell, at)
        if not token:
            raise ValueError("a quote is not closed")
        yield token.lastgroup, token[0].strip()
        at = token.end()


def _group(tokens: Iterator[tuple[str | None, str]], opening: str, depth: int) -> Any:
    if depth > _DEEPEST or opening not in _CLOSING:
        raise ValueError("not a flat list")
    members: list[Any] = []
    colons = 0
    while (token := next(tokens)) != ("mark", _CLOSING[opening]):
        kind, text = token
        if kind == "quoted":
            members.append(_unquote(text))
        elif kind == "bare" and _NUMPY_SCALAR.fullmatch(text):
            members += _group(tokens, next(tokens)[1], depth + 1)
        elif kind == "bare":
            if "..." in text.split() or (opening == "[" and text in ("nan", "None")):
                raise ValueError("a name is missing")
            if opening == "{" and len(members) == 2 * colons - 1 and text in _CONSTANTS:
                members.append(_CONSTANTS[text])
                continue
            members += text.split() if re.fullmatch(r"[-0-9.e\s]*[0-9.]", text) else [text]
        elif text == ":":
            colons += 1
        elif text != ",":
            members.append(_group(tokens, text, depth + 1))
    if not colons:
        return members
    if opening != "{" or len(members) != 2 * colons or not all(isinstance(key, str) for key in members[::2]):
        raise ValueError("not a record")
    return dict(zip(members[::2], members[1::2], strict=True))


def _unquote(text: str) -> str:
    if "\\" not in text:
        return text[1:-1]
    with warnings.catch_warnings(action="ignore"):
        return str(ast.literal_eval(text))


def _entries(parsed: Any) -> list[ListEntry]:
    if isinstance(parsed, dict) and len(parsed) == 1 and isinstance(only := next(iter(parsed.values())), list):
        parsed = only  # as in {"choices": ["Floods", "Heat"]}
    if isinstance(parsed, list) and parsed and all(isinstance(each, list) and not _is_pair(each) for each in parsed):
        parsed = one_answer(parsed)
    if isinstance(parsed, dict):
        parsed = [parsed] if "label" in parsed else [list(pair) for pair in parsed.items()]
    return [_entry(member) for member in parsed]


def _entry(member: Any) -> ListEntry:
    if isinstance(member, dict):
        fields = {key.strip().lower(): value for key, value in member.items()}
        name = fields.get("label")
        score = _as_score(fields["score"]) if "score" in fields else None
        if score is None and len(fields) > 1:
            raise ValueError("a record whose score has another name")
    elif isinstance(member, list):
        if not _is_pair(member):
            raise ValueError("a nested list, not a name and its score")
        name = member[0]
        score = _as_score(member[1])
    else:
        name = member
        score = None
    if isinstance(name, bool):
        name = str(name)
    if not isinstance(name, str):
        raise ValueError("not a name")
    name.encode()  # half of a surrogate pair is no text
    return name, score


def _is_pair(member: list[Any]) -> bool:
    return len(member) == 2 and bool(re.fullmatch(r"(?i)[-+.0-9e%]+|true|false|nan|null|none", _as_score(member[1])))


def _as_score(written: Any) -> str:
    return written if isinstance(written, str) else json.dumps(written)
