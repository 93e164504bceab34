"""`handoff`: what whoever retrains the model needs to know, in one file."""

import re
from itertools import compress

import polars as pl

from audit.commands.export import read_answers
from audit.commands.publish import choose_run
from audit.common.errors import AuditError
from audit.compute.workspace import Progress
from audit.config.schema import Config
from audit.files.locations import AnyPath
from audit.files.writing import replacing
from audit.inputs.ids import combine_key
from audit.render.handoff import Handoff
from audit.render.html.handoff import render_handoff
from audit.store.outputs import is_replaceable, refuse_inputs_and_stored

_RENDERERS = {".html": render_handoff, ".json": Handoff.as_json}
_SIGNATURE = re.compile(rb"label_audit_handoff")


def prepare_handoff(config: Config, run_id: str | None, progress: Progress | None = None) -> Handoff:
    """The findings of that run, or of the newest, with the answers as they are today."""
    report = choose_run(config, run_id).report
    training, held_out = read_answers(config, for_training=True, progress=progress)
    # The truth may have changed since the run, and an example must not pass for one that is held out.
    shown = pl.Series([each.id for each in report.mistakes.shown], dtype=pl.String)
    is_held_out = shown.is_in(combine_key([ids.cast(pl.String) for ids in held_out]).implode())
    return Handoff(report, list(compress(report.mistakes.shown, is_held_out)), training.drop("in_truth"), held_out)


def write_handoff(config: Config, run_id: str | None, out: AnyPath, progress: Progress | None = None) -> Handoff:
    """Writes it as a page or as JSON, by the file's ending."""
    render = _RENDERERS.get(out.suffix.lower())
    if render is None:
        raise AuditError(f"A hand-off is written as .html or .json. Change the ending of {out.name}.")
    refuse_inputs_and_stored(out, config, [config.publish.answers, config.publish.path])
    if not is_replaceable(out, _SIGNATURE):
        raise AuditError(f"{out} exists, and is not a file that `handoff` wrote. Choose another name.")
    handoff = prepare_handoff(config, run_id, progress)
    with replacing(out) as draft:
        draft.write_text(render(handoff), encoding="utf-8")
    return handoff
