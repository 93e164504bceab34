"""The first rows of an input: the pairs of item and label that the config reads, and the columns that it does not."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from audit.common.names import Names
from audit.common.questions import Keys, Question
from audit.common.wording import quote
from audit.config.values import COLUMN_JOINER
from audit.inputs.chunks import Chunk, ChunkParser
from audit.inputs.lists import flatten, lengths_of
from audit.inputs.marks import read_marks
from audit.inputs.nested import columns_behind, first_step, paths_in, with_paths
from audit.inputs.sources import Input
from audit.inputs.values import YES, holds_values
from audit.readers.header import is_index

ROWS_AS_PROOF = 20
_MOST_COLUMNS = 50  # at either end of a table


def follows_from(cells: pl.Series, *others: pl.Series, proof: int = ROWS_AS_PROOF) -> bool:
    """Whether the cells are the same wherever the `others` are, which repeat at least `proof` times."""
    frame = pl.DataFrame({str(at): column for at, column in enumerate([cells, *others])})
    return frame.n_unique() == frame.drop("0").n_unique() <= frame.height - proof


class Sample:
    """Little is read until a rule asks for it."""

    def __init__(self, source: Input) -> None:
        self.input = source
        self.options = source.options
        self.table = source.chunks[0].table
        self.own_header = self.table.header[: min(self.table.made_columns, default=None)]
        self.section = source.options.section
        self.keys = source.options.source
        columns = source.chunks[0].columns
        labels = columns.labels if self.keys.vector else _label_columns(source)
        taken = Names([*self.options.other_uses, *(self.options.labels or ())])
        self.fields = self._fields(taken, {own[0] for own in labels.values()})
        effort = 1 + len(labels) // 20 + len(self.fields) // 8
        self.most_rows = (200_000 if source.role == "truth" else 10_000) // effort
        chunks = [each for each in source.chunks if each.table.header == self.table.header]
        tables = with_paths([each.table for each in chunks], [*self.fields, *self._neighbours()])
        self.columns = replace(columns, labels=labels)
        header = tables[0].header
        self.chunks = [replace(each, table=own, columns=self.columns) for each, own in zip(chunks, tables, strict=True)]
        used = {*columns.key, *columns.named.values(), *columns.where, *self.columns.of_labels}
        used |= {part for at in columns.named.values() for part in columns_behind(header, header[at])}
        used |= {*self.table.virtual_columns, *self.fields.values()}
        free = [at for at, name in enumerate(header) if at not in used and name not in taken]
        self.unread = {header[at]: at for at in _at_the_ends(free) if at or not is_index(header[at])}
        self._cells: dict[str, pl.Series] = {}

    def _fields(self, taken: Names, of_labels: set[int]) -> dict[str, int]:
        """The paths into records, which are judged in place of those, each with the position of its record."""
        header = self.own_header
        tags = self.keys.tags or ""
        already_read = Names([f"{tags}.label", f"{tags}.score"])
        steps = {path: first_step(header, path) for path in paths_in(self.table, plain=of_labels)}
        records = {path: step[0] for path, step in steps.items() if step and path not in already_read}
        return {path: at for path, at in records.items() if header[at] not in taken or at == records.get(tags)}

    def _neighbours(self) -> Iterator[str]:
        """For several `tags`: the columns that lie beside them, joined as they are."""
        tags = self.keys.tags or ""
        header = self.table.header
        if parts := columns_behind(header, tags):
            for step in range(-min(parts), len(header) - 1 - max(parts)):
                if not {at + step for at in parts} & {*parts, *self.input.chunks[0].columns.key}:
                    yield COLUMN_JOINER.join(header[at + step] for at in parts)

    def first_chunks(self) -> Iterator[Chunk]:
        """The chunks that the sample is taken from, cut to its size."""
        for each in self.chunks:
            if (left := self.most_rows - each.rows_before) >= each.rows or (self.columns.where and left > 0):
                yield each
            elif left > 0:
                yield replace(each, span=left, rows=left)

    def cells(self, name: str) -> pl.Series:
        """An unread column's cells, which are read once for all rules."""
        if name not in self._cells:
            self._cells[name] = pl.concat(self.whole(name, self.first_chunks())).rechunk()
        return self._cells[name]

    def whole(self, name: str, chunks: Iterator[Chunk] | None = None) -> Iterator[pl.Series]:
        """Its cells in the whole input, chunk by chunk."""
        at = self.unread[name]
        dtype = self.chunks[0].table.dtypes[at]
        for chunk in chunks or self.chunks:
            cells = chunk.column(at).cast(dtype, strict=False)
            yield cells.filter(_counting_rows(chunk))

    @cached_property
    def _parsed(self) -> pl.DataFrame:
        frames = []
        for chunk in self.first_chunks():
            parser = ChunkParser(chunk, self.options)
            parser.keep(_counting_rows(chunk))
            frames.append(pl.DataFrame({"id": parser.ids.fill_null(""), **self.input.layout.parse(parser)}))
        return pl.concat(frames, how="diagonal_relaxed")

    @property
    def ids(self) -> pl.Series:
        return self._parsed["id"]

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """The `row`, `id`, `name` and `value` of each pair, in the order of any lists. A bare name has the value 1."""
        frame = self._parsed.with_row_index("row")
        if self.input.layout.is_dense:
            slots = {slot: self.options.slots[int(slot)] for slot in frame.columns[2:]}
            frame = frame.unpivot(list(slots), index=["row", "id"], variable_name="names", value_name="values")
            frame = frame.with_columns(pl.col("names").replace(slots))
        elif not self.input.layout.has_row_per_label:
            lists = {name: flatten(frame[name]) for name in frame.columns[2:]}
            frame = frame.select("row", "id")[np.repeat(frame["row"], lengths_of(frame["names"]))].with_columns(**lists)
        value = pl.col("values").cast(pl.Float64) if "values" in frame.columns else 1.0
        return frame.select("row", "id", name=pl.col("names").cast(pl.String), value=value)

    @property
    def has_values(self) -> bool:
        return self.input.layout.is_dense or "values" in self._parsed.columns

    @cached_property
    def true_names(self) -> pl.Series:
        """The labels that each row of a truth says yes to, as one text, which is empty for none."""
        yeses = self.pairs.filter(pl.col("value") == YES)
        texts = yeses.group_by("row").agg(pl.col("name").unique().sort().str.join("\n"))
        return pl.repeat("", len(self.ids), eager=True).scatter(texts["row"], texts["name"])

    def ask(
        self, name: str, seems: str, readings: Mapping[str, Keys], *, is_evident: bool = False, ignorable: bool = True
    ) -> Question:
        """The question about an unread column. Its keys are those of this section unless they have a dot."""
        readings = {**readings, "it is something else": {"ignore": [name]}} if ignorable else readings
        dotted = {
            meaning: {key if "." in key else f"{self.section}.{key}": value for key, value in keys.items()}
            for meaning, keys in readings.items()
        }
        return Question(f"In {self.table.name}, {quote(name)} {seems}.", dotted, is_evident=is_evident)


def _label_columns(source: Input) -> dict[str, list[int]]:
    """Those of a wide input's candidates that hold scores or answers. Of many, only the outer ones are looked at."""
    chunk = source.chunks[0]
    keys = source.options.source
    cells = chunk.table.read(_at_the_ends(chunk.columns.of_labels), rows=1_000)
    or_scores = source.role != "truth"
    others = {at for at in cells if not holds_values(cells[at], chunk.table.decimal, keys, or_scores=or_scores)}
    listed = Names(source.options.labels or chunk.columns.labels)
    return {name: own for name, own in chunk.columns.labels.items() if name in listed and own[0] not in others}


def _at_the_ends(positions: list[int]) -> list[int]:
    return list(dict.fromkeys(positions[:_MOST_COLUMNS] + positions[-_MOST_COLUMNS:]))


def _counting_rows(chunk: Chunk) -> pl.Series:
    marks = chunk.columns.named.get("reviewed")
    return pl.Series(np.ones(chunk.rows, bool) if marks is None else read_marks(chunk.column(marks))[0])
