"""From an input's frame, with a column for each label or with lists, to the cells of a batch."""

import numpy as np
import polars as pl

from audit.common.arrays import Floats, Ints, Mask
from audit.dataset.cells import NO_CELLS, Answers, Cells, Grid
from audit.dataset.join_stats import JoinTopic
from audit.dataset.scores import DenseScores, Scores, SparseScores
from audit.inputs.labels import NONE, UNSURE
from audit.inputs.lists import flatten, lengths_of
from audit.inputs.semantics import PredictionSemantics, Semantics, TruthSemantics
from audit.inputs.values import BLANK, NO, PRECEDENCE, UNKNOWN, YES

_IGNORED = UNSURE - 1


class RowIssues(dict[JoinTopic, Ints]):
    """Rows with repeated, conflicting or missing labels."""


def to_scores(frame: pl.DataFrame, rows: Ints, grid: Grid, semantics: PredictionSemantics, issues: RowIssues) -> Scores:
    """The scores of a batch, from a frame that holds its `rows` in that order. Fills in `issues`."""
    if not frame.height:
        return SparseScores(grid, NO_CELLS, np.empty(0, semantics.dtype))
    if semantics.layout.is_dense:
        return _dense_scores(frame, rows, grid, semantics)
    owners, labels, values = _pairs(frame, rows, semantics)
    values = values.astype(semantics.dtype, copy=False)
    keep = labels >= 0
    if semantics.none_wins:
        best = np.full((2, grid.rows), -np.inf, semantics.dtype)
        np.maximum.at(best, ((labels == NONE).astype(np.intp), owners), values)
        keep &= (best[0] >= best[1])[owners]
    cells, values = _distinct(labels[keep] * grid.rows + owners[keep], values[keep], grid, semantics, issues)
    return SparseScores(grid, cells, values)


def _dense_scores(frame: pl.DataFrame, rows: Ints, grid: Grid, semantics: PredictionSemantics) -> DenseScores:
    read = [
        (at, frame[name].to_numpy().astype(semantics.dtype, copy=False)) for name, at in semantics.positions.items()
    ]
    if semantics.none_wins:
        best = np.full((2, frame.height), -np.inf, semantics.dtype)
        for at, scores in read:
            np.fmax(best[int(at == NONE)], scores, out=best[int(at == NONE)])
        stays = np.flatnonzero(best[0] >= best[1])
        read = [(at, scores[stays]) for at, scores in read]
        rows = rows[stays]
    absent = np.full(grid.rows, -np.inf, semantics.dtype)
    columns = [absent] * grid.labels
    for at, scores in read:
        if at >= 0 and len(rows) == grid.rows:
            columns[at] = scores
        elif at >= 0:
            columns[at] = absent.copy()
            columns[at][rows] = scores
    return DenseScores(grid, columns)


def to_answers(frame: pl.DataFrame, rows: Ints, grid: Grid, semantics: TruthSemantics, issues: RowIssues) -> Answers:
    """The truth of a batch, from a frame that holds its `rows` in that order. Fills in `issues`."""
    complete = np.zeros(grid.rows, bool)
    if not frame.height:
        return Answers(grid, complete, NO_CELLS, NO_CELLS, NO_CELLS)
    if not semantics.layout.is_dense:
        return _listed_answers(frame, rows, grid, semantics, issues)
    complete[rows] = True
    yes = [NO_CELLS] * grid.labels
    unknown = [NO_CELLS] * grid.labels
    for name, at in semantics.positions.items():
        if at >= 0:
            answers = frame[name].to_numpy()
            yes[at] = rows[(answers if answers.dtype == bool else answers == YES).nonzero()[0]]
            if answers.dtype != bool:
                unknown[at] = rows[_is_unknown(answers, semantics)]
    return Answers(grid, complete, grid.join(yes), NO_CELLS, grid.join(unknown))


def _is_unknown(answers: Ints | Floats, semantics: TruthSemantics) -> Mask:
    return np.asarray(answers >= UNKNOWN if semantics.blank == "unreviewed" else answers == UNKNOWN)


def _listed_answers(
    frame: pl.DataFrame, rows: Ints, grid: Grid, semantics: TruthSemantics, issues: RowIssues
) -> Answers:
    owners, labels, values = _pairs(frame, rows, semantics)
    keep = labels >= 0
    cells, answers = _distinct(labels[keep] * grid.rows + owners[keep], values[keep], grid, semantics, issues)
    complete = np.zeros(grid.rows, bool)
    if semantics.absent == "negative":
        complete[rows] = True
    else:
        complete[rows[(frame["names"].list.drop_nulls().list.len() == 0).fill_null(False).to_numpy()]] = True
        complete[owners[(labels == NONE) & (values == YES)]] = True
    complete[owners[labels == UNSURE]] = False
    if semantics.blank == "unreviewed":
        complete[rows[frame["names"].is_null().to_numpy()]] = False
    if semantics.absent == "ambiguous":
        is_partial = grid.per_row(cells[answers != BLANK]) < len(semantics.answered)
        issues[JoinTopic.ABSENT_PAIRS] = rows[(~complete & is_partial)[rows]]
    in_complete = complete[grid.row_of(cells)]
    noes = cells[(answers == NO) & ~in_complete]
    return Answers(grid, complete, cells[answers == YES], noes, cells[_is_unknown(answers, semantics) & in_complete])


def _pairs(frame: pl.DataFrame, rows: Ints, semantics: Semantics) -> tuple[Ints, Ints, Floats]:
    """The row, the label's position and the value of each entry of the lists."""
    owners = np.repeat(rows, lengths_of(frame["names"]))
    names = flatten(frame["names"])
    values = np.full(len(names), YES, np.int8)
    if "values" in frame.columns:
        is_valued = np.repeat(frame["values"].is_not_null().to_numpy(), lengths_of(frame["names"]))
        given = flatten(frame["values"]).to_numpy()
        values = values.astype(np.result_type(given, values))
        values[is_valued] = given
    if semantics.respelled and len(names):
        parts = names.replace_strict(
            semantics.respelled, default=names.reshape((-1, 1)).arr.to_list(), return_dtype=pl.List(pl.String)
        )
        owners = np.repeat(owners, lengths_of(parts))
        values = np.repeat(values, lengths_of(parts))
        names = flatten(parts)
    known = names.cast(pl.Enum(list(semantics.positions)), strict=False)
    codes = known.to_physical().cast(pl.Int32).fill_null(-1)
    labels = np.array([*semantics.positions.values(), _IGNORED])[codes.to_numpy()]
    counts = labels != _IGNORED
    return (owners, labels, values) if counts.all() else (owners[counts], labels[counts], values[counts])  # type: ignore[return-value]


def _distinct(
    cells: Cells, values: Floats, grid: Grid, semantics: Semantics, issues: RowIssues
) -> tuple[Cells, Floats]:
    """Where aliases merge labels, the highest score stands, or the answer that has precedence."""
    if semantics.merged:
        order = np.lexsort((PRECEDENCE[values.astype(int)] if isinstance(semantics, TruthSemantics) else values, cells))
    else:
        order = np.argsort(cells)
    cells = cells[order]
    values = values[order]
    repeats = np.flatnonzero(cells[1:] == cells[:-1])
    twice = repeats[~np.isin(grid.label_of(cells[repeats]), semantics.merged)]
    issues[JoinTopic.REPEATED] = np.unique(grid.row_of(cells[twice]))
    issues[JoinTopic.CONFLICTING] = np.unique(grid.row_of(cells[twice[values[twice] != values[twice + 1]]]))
    return np.delete(cells, repeats), np.delete(values, repeats)
