"""The base of every record."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """The base of every record that is stored or printed as JSON. The text under a field is its description."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True, use_attribute_docstrings=True)
