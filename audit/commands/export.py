"""`export`: writes what people have answered."""

import polars as pl

from audit.common.errors import AuditError
from audit.compute.workspace import Progress, open_workspace
from audit.config.schema import Config
from audit.dataset.export import EXPORTED_TABLE, gather_answers, with_id_columns
from audit.dataset.load import load_dataset
from audit.files.locations import AnyPath
from audit.files.writing import replacing
from audit.release.tags import require_table_ending, sink_table
from audit.store.outputs import is_replaceable, refuse_inputs_and_stored
from audit.store.run_store import RunStore


def export_answers(config: Config, out: AnyPath, for_training: bool, progress: Progress | None = None) -> pl.DataFrame:
    """Writes a row for each settled pair, and returns them. Those `for_training` are of items that judge no model."""
    require_table_ending(out)
    refuse_inputs_and_stored(out, config, [config.publish.answers, config.publish.path])
    if not is_replaceable(out, EXPORTED_TABLE):
        raise AuditError(f"{out} exists, and is not a table that `export` wrote. Choose another name.")
    table, _ = read_answers(config, for_training, progress)
    with replacing(out) as draft:
        sink_table(table.lazy(), draft, out.suffix, {"label_audit_export": "1"})
    return table


def read_answers(config: Config, for_training: bool, progress: Progress | None) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The settled pairs, and the ids of the items that must stay out of training."""
    truth = config.truth.model_copy(update={"unscored": "missed"})  # answers count whatever the model has scored
    config = config.model_copy(update={"truth": truth, "baseline": None})
    with open_workspace(config.compute, progress) as workspace:
        dataset = load_dataset(config, workspace)
        dataset.ledger.hold_against(RunStore.of(config).ledgers_read())
        pairs, held_out = gather_answers(dataset, workspace)
        pairs = pairs.filter(~pl.col("in_truth")) if for_training else pairs
        return with_id_columns(pairs.collect(), dataset), with_id_columns(held_out.collect(), dataset)
