"""Making an earlier publication live again. It needs neither that run's inputs nor its config."""

import uuid
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from audit.common.errors import AuditError
from audit.common.hashing import digest_json
from audit.common.wording import listing, quote
from audit.config.schema import Config
from audit.files.locations import AnyPath, as_path
from audit.files.writing import digest_file
from audit.model.records import PublicationEvent
from audit.release.kept import NO_TAGS, keep_the_live_one, scan_table, table_behind
from audit.release.live import rejections_among
from audit.release.table import confirm_and_prune, confirm_interrupted, replace_table, take_table
from audit.release.tags import sink_table
from audit.store.log import ReviewEvent
from audit.store.publications import Publications
from audit.store.run_store import RunStore


def fallback_of(publications: Publications) -> int | None:
    """The newest kept publication that differs from the live tags, and was neither rejected nor rolled back."""
    events = publications.all
    passed_over = {each.family for each in events[-1:]}
    for number in range(len(events) - 1, 0, -1):
        each = events[number - 1]
        is_rolled_back = events[number].restores is not None and events[number].family != each.family
        is_fit = each.labels and each.family not in passed_over and not is_rolled_back
        if is_fit and publications.is_kept(each) and not _rejection_of(each, publications):
            return number
        passed_over.add(each.family)
    return None


def roll_back(
    config: Config, to: int | None, by: str | None, note: str | None, scratch: Path
) -> tuple[PublicationEvent, list[str]]:
    """Makes publication `to` live again, or else the fallback; 0 withdraws all tags. Returns it with any problems."""
    store = RunStore.of(config)
    confirm_interrupted(store)
    publications = store.publications()
    live = publications.live
    if live is None:
        raise AuditError(
            f"{quote(config.name)} has published nothing in {config.reports}, so nothing can be taken back."
        )
    table = as_path(config.publish.path or live.path)
    number = fallback_of(publications) if to is None else to
    if number is None:
        raise AuditError(f"No earlier publication is fit to be restored. {_choices(publications)}")
    take_table(table, config.name, store, by_force=False)
    keep_the_live_one(publications, table)
    restored, draft = (
        _restoring(number, table, publications, scratch) if number else _withdrawing(table, publications, scratch)
    )
    own = {"id": uuid.uuid4().hex, "at": datetime.now(UTC), "path": str(table), "by": by, "note": note}
    announcement = restored.model_copy(update=own | {"event": "publishing", "restores": number})
    store.record(announcement)
    is_permitted = partial(_is_still_unrejected, restored, store)
    if not replace_table(announcement, draft, store, is_permitted):
        raise AuditError(
            "Meanwhile another publication began, or those tags were rejected. Look at `status`, and try again."
        )
    return confirm_and_prune(announcement, store, config.publish.keep)


def _restoring(number: int, table: AnyPath, publications: Publications, scratch: Path) -> tuple[PublicationEvent, Path]:
    if number > len(publications.all):
        raise AuditError(f"There is no publication {number}. {_choices(publications)}")
    restored = publications.all[number - 1]
    if not restored.labels:
        return _withdrawing(table, publications, scratch)
    draft = table_behind(restored, publications, scratch) if publications.is_kept(restored) else None
    if draft is None:
        raise AuditError(
            f"The table of publication {number} is no longer kept, or is damaged. {_choices(publications)}"
        )
    if review := _rejection_of(restored, publications):
        raise AuditError(
            f"{quote(review.by)} rejected the tags of publication {number}, in run {review.run}. Accept that run "
            "first, with `label-audit review`, or choose another publication."
        )
    if draft.suffix != table.suffix.lower():
        raise AuditError(
            f"Publication {number} is a {draft.suffix} file. Give [publish] path that ending to restore it."
        )
    return restored, draft


def _withdrawing(table: AnyPath, publications: Publications, scratch: Path) -> tuple[PublicationEvent, Path]:
    """A table without rows, which programs can still read."""
    last = next((each for each in reversed(publications.all) if each.labels), None)
    earlier = table_behind(last, publications, scratch) if last else None
    draft = scratch / f"empty{table.suffix.lower()}"
    sink_table((scan_table(earlier) if earlier else NO_TAGS).head(0), draft, draft.suffix, {"label_audit_run": ""})
    nothing = PublicationEvent(
        event="publishing",
        id="",
        kept="nothing",
        family="nothing",
        run="",
        at=datetime.now(UTC),
        path=str(table),
        sha256=digest_file(draft),
        tags=0,
        labels=0,
        triaged=[],
        withheld=[],
        answers=digest_json([]),
    )
    return nothing, draft


def _rejection_of(publication: PublicationEvent, publications: Publications) -> ReviewEvent | None:
    return next(iter(rejections_among(publications.labels_of(publication), publications).values()), None)


def _is_still_unrejected(publication: PublicationEvent, store: RunStore) -> bool:
    return _rejection_of(publication, store.publications()) is None


def _choices(publications: Publications) -> str:
    numbers = {each.kept: number for number, each in enumerate(publications.all, start=1) if each.labels}
    newest = {number: publications.all[number - 1] for number in sorted(numbers.values())[-20:]}
    kept = [
        str(at) for at, each in newest.items() if publications.is_kept(each) and not _rejection_of(each, publications)
    ]
    choices = f"With --to, choose among {listing(kept, 20)}, or" if kept else "With --to, choose"
    return f"{choices} 0 to withdraw all tags."
