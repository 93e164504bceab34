"""Publishing as `label-audit publish` does."""

from pathlib import Path

from audit.commands.publish import publish_stored
from audit.files.locations import as_path
from audit.release.gate import PublishRequest


def publish(config, out="tags.parquet", run=None, queue=None, partial=False, force=False, **options):
    """Names are taken from the folder that holds the reports folder."""
    folder = as_path(config.reports).parent
    out, queue = (folder / each if isinstance(each, str | Path) else each for each in (out, queue))
    return publish_stored(config, run, PublishRequest(out, queue, is_partial=partial, is_forced=force, **options))


def said(result):
    return " ".join(result.in_words())
