"""The kinds of value that a config's keys take, each with its check."""

import math
import re
from datetime import date
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from audit.common import limits
from audit.common.errors import AuditError
from audit.common.names import tidy
from audit.common.redaction import is_url
from audit.common.wording import listing
from audit.files.locations import writable_path
from audit.model.terms import PUBLISHED_SUFFIXES

COLUMN_JOINER = " + "
AUTO = "auto"


def joined_columns(value: object) -> object:
    """A list of columns, as the name of the one that holds all their cells."""
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        return COLUMN_JOINER.join(value)
    return value


def columns_or_all(value: object) -> object:
    """Raises unless the value is a list of names, true or false."""
    if not (isinstance(value, bool) or (isinstance(value, list) and all(isinstance(name, str) for name in value))):
        raise ValueError('must be a list of columns, as in ["language"], or true for all.')
    return value


def _share(value: float) -> float:
    if not 0 <= value <= 1:
        hint = f" For {value:g}%, write {value / 100:g}." if 1 < value <= 100 else ""
        raise ValueError(f"must be between 0 and 1, not {value:g}.{hint}")
    return value


def _key_columns(value: object) -> object:
    names = [value] if isinstance(value, str) else [] if value is False else value
    if value == [] or not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise ValueError("must be a column's name, a list of names, or false to match rows by position.")
    return names


def _column_or_false(value: object) -> object:
    if value is not False and not (isinstance(value, str) and value):
        raise ValueError("must be a column's name, or false if there is no such column.")
    return value


def _one_or_more(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    if not values or not all(isinstance(each, str | int | float | date) for each in values):
        raise ValueError("must be a value, or a list of values.")
    return [str(each).lower() if isinstance(each, bool) else str(each) for each in values]


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError('is not an encoding that Python knows. Write it as in "utf-8" or "cp1251".') from None
    return name


def _pattern(value: str) -> str:
    if value.count("{label}") != 1:
        raise ValueError('must hold {label} once, as in "prob_{label}".')
    return value


def _each_once(labels: list[str]) -> list[str]:
    if len({tidy(label) for label in labels}) < len(labels):
        raise ValueError("names a label twice. List each once.")
    return labels


def _rising(edges: list[float]) -> list[float]:
    if not edges or edges != sorted(set(edges)):
        raise ValueError("must be numbers that rise, as in [18, 40, 65].")
    return edges


def _confidence(value: object) -> object:
    if value is not False and not (isinstance(value, float) and 0.5 <= value < 1):
        raise ValueError("must be a share from 0.5 to under 1, such as 0.95; or false, to go by the estimate alone.")
    return value


def _cutoff(value: object) -> object:
    if isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value):
        return float(value)
    if value != AUTO:
        raise ValueError(f'must be a number, or "{AUTO}" to let each run choose.')
    return value


def _day(value: object) -> date:
    try:
        return date.fromisoformat(str(value))
    except ValueError:
        raise ValueError("must be a day, as in 2027-01-31.") from None


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty. A waiver needs a name and a reason.")
    return text


def _table_path(path: str) -> str:
    if not path.lower().endswith(PUBLISHED_SUFFIXES):
        raise ValueError(f"must be a file that ends in {listing(PUBLISHED_SUFFIXES, last='or')}.")
    return path


def _writable(location: str) -> str:
    try:
        return str(writable_path(location))
    except AuditError as error:
        raise ValueError(f"is not usable. {error}") from None


def _on_disk(location: str) -> str:
    if is_url(location):
        raise ValueError("must be a folder on a disk, not a URL.")
    return location


def _web_address(url: str) -> str:
    if not re.fullmatch(r"(?i)https?://[^\s/?#]+[^\s#]*", url):
        raise ValueError('must be a web address, as in "https://audits.example.org/reports".')
    return url


Name = Annotated[str, Field(min_length=1)]
Share = Annotated[float, AfterValidator(_share)]
Confidence = Annotated[Literal[False] | float, BeforeValidator(_confidence)]
CutoffOrAuto = Annotated[Literal["auto"] | float, BeforeValidator(_cutoff)]
Price = Annotated[float, Field(ge=0)]
OptionalColumn = Annotated[str | Literal[False], BeforeValidator(_column_or_false)]
Values = Annotated[list[str], BeforeValidator(_one_or_more)]
KeyColumns = Annotated[list[str], BeforeValidator(_key_columns)]  # empty: by position
LabelList = Annotated[list[Name], Field(min_length=1, max_length=limits.LABELS), AfterValidator(_each_once)]
BinEdges = Annotated[list[float], AfterValidator(_rising)]
EncodingName = Annotated[str, AfterValidator(_known_encoding)]
LabelPattern = Annotated[str, AfterValidator(_pattern)]
Destination = Annotated[Name, AfterValidator(_writable)]
TablePath = Annotated[Destination, AfterValidator(_table_path)]
LocalFolder = Annotated[Name, AfterValidator(_on_disk)]
WebAddress = Annotated[str, AfterValidator(_web_address)]
Day = Annotated[date, BeforeValidator(_day)]
Statement = Annotated[str, AfterValidator(_not_blank)]
OneValue = Annotated[str, BeforeValidator(lambda value: _one_or_more([value])[0])]
