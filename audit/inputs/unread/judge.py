"""Puts every rule to the inputs that it applies to."""

from collections.abc import Mapping
from functools import cache

import polars as pl

from audit.common.names import Names
from audit.config.schema import Config
from audit.inputs.sources import Input
from audit.inputs.unread.names import further_labels, mixed_records
from audit.inputs.unread.rows import doubtful_weights, lost_items, several_sources, unreviewed_rows
from audit.inputs.unread.sample import Sample
from audit.inputs.unread.values import is_tagged, rival_answers, unread_decisions, unread_values, withdrawn_pairs
from audit.model.terms import Role


def unread_problems(config: Config, inputs: Mapping[Role, Input]) -> list[str]:
    """A problem for each thing that is not read, although it would change the counts."""
    samples = {role: Sample(inputs[role]) for role in ("predictions", "truth", "baseline") if role in inputs}
    model = samples["predictions"]
    problems = list[str]()
    known = Names(model.options.whole_names)
    for role, sample in samples.items():
        decision = (config.as_deployed() if role == "baseline" else config).decision
        problems += [*mixed_records(sample), *further_labels(sample, known)]
        problems += [*several_sources(sample)] or unread_values(decision, sample)
    problems += [*unread_decisions(config.decision, model)] or rival_answers(
        config.decision, model, samples.get("truth")
    )

    @cache
    def tags() -> pl.DataFrame:
        names = model.pairs.filter(is_tagged(config.decision, model)).group_by("id").agg(tags="name")
        items = model.ids.unique().to_frame().join(names, on="id", how="left")
        return items.with_columns(pl.col("tags").fill_null([]))

    if truth := samples.get("truth"):
        corpus = 0 if model.keys.label else model.input.rows
        problems += [*lost_items(truth), *withdrawn_pairs(truth)]
        problems += [*doubtful_weights(truth, tags, corpus), *unreviewed_rows(truth, tags)]
    return problems
