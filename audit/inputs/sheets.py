"""Recognising a sheet that `sample` wrote."""

from dataclasses import replace

import polars as pl

from audit.common.names import Names
from audit.common.spreadsheet import unescape
from audit.model.terms import REVIEWED_COLUMN, WEIGHT_COLUMN
from audit.readers.excel import EXCEL
from audit.readers.file import File
from audit.readers.table import Table

UNASKED = "(not asked)"  # stands in a blank cell of a label that came later, as the sheet is read


def is_sample_sheet(table: Table) -> bool:
    """Whether a table is a CSV or a workbook with the two columns that `sample` adds."""
    header = Names(table.header)
    return table.is_text and WEIGHT_COLUMN in header and REVIEWED_COLUMN in header


def as_sample_sheet(table: Table) -> Table:
    """The table, marked so that the apostrophes which keep Excel from rewriting a CSV's cells are removed."""
    if table.is_escaped or File("", table.name).suffix in EXCEL.suffixes:
        return table
    return replace(table, header=unescape(pl.Series(table.header)).to_list(), is_escaped=True)
