"""A publication before it goes live: the run's permitted labels, and the live tags of those that it withholds."""

import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from audit.common.errors import AuditError
from audit.common.names import Names
from audit.common.wording import count, quote, quoted, shorten
from audit.files.locations import AnyPath
from audit.files.writing import digest_file
from audit.model.live import LiveLabel
from audit.model.records import PublicationEvent
from audit.release.kept import scan_decisions, scan_table, table_behind
from audit.release.live import publications_of, rejections_among
from audit.release.queue import Rescue
from audit.release.run_tags import RunTags
from audit.release.tags import sink_table
from audit.store.live_labels import labels_of_run
from audit.store.publications import Publications
from audit.store.stored_run import StoredRun

_MOST_NAMED = 10


@dataclass(frozen=True)
class Draft:
    """Its files lie in scratch."""

    announcement: PublicationEvent
    labels: list[LiveLabel]
    table: Path
    decisions: list[Path]
    answers: Path | None
    handed_down: list[str]  # in words: what becomes of the live labels that are not the run's


class Drafting:
    """Puts one publication together."""

    def __init__(
        self, run: StoredRun, rescue: Rescue, permitted: set[str], before: Publications, scratch: Path
    ) -> None:
        self._run = run
        self._rescue = rescue
        self._permitted = permitted
        self._before = before
        self._id = f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:12]}"
        self._folder = scratch / self._id
        self._folder.mkdir()
        self._slots = rescue.tagged.slots(permitted, set(rescue.labels))
        self._withheld = [label for label in rescue.tagged.labels if label not in permitted]
        self._live = {rescue.spec.labels.aliases[each.label]: each for each in before.live_labels()}
        self._source = table_behind(before.live, before, scratch) if before.live and self._withheld else None
        self._carried = self._labels_to_carry() if self._source else {}

    def draft(self, target: AnyPath, is_copy: bool) -> Draft:
        """Writes the files."""
        table = self._folder / f"table{target.suffix.lower()}"
        sink_table(self._rows(), table, table.suffix, {"label_audit_run": self._run.id})
        decisions = self._write_decisions()
        own_tags = self._rescue.tagged.counts[self._slots].tolist()
        carried_tags = self._count_carried()
        triaged = [label for label in self._rescue.labels if label in self._permitted]
        announcement = PublicationEvent(
            event="publishing",
            id=self._id,
            kept=None if is_copy else self._id,
            family=self._family(triaged),
            run=self._run.id,
            model=self._run.summary.model,
            tag_set=self._run.summary.tag_set,
            at=datetime.now(UTC),
            path=str(target),
            sha256=digest_file(table),
            tags=sum(own_tags) + sum(carried_tags.values()),
            labels=len(self._permitted) + len(self._carried),
            triaged=triaged,
            withheld=self._withheld,
            carried=list(self._carried),
            answers=self._rescue.digest,
        )
        uncovered = {origin: self._uncovered_by(origin, decisions) for origin in self._origins()}
        labels = self._own_labels(announcement, own_tags)
        for name, label in self._carried.items():
            changes = {"label": name, "tags": carried_tags.get(name, 0), "uncovered": uncovered[label.origin][0]}
            labels.append(label.model_copy(update=changes))
        order = {label: at for at, label in enumerate(self._rescue.tagged.labels)}
        labels.sort(key=lambda each: order[each.label])
        decisions = self._with_carried_decisions(decisions)
        return Draft(announcement, labels, table, decisions, self._write_answers(), list(self._in_words(uncovered)))

    def _labels_to_carry(self) -> dict[str, LiveLabel]:
        """By today's names. Rejected tags are not published again."""
        known = Names(self._live)
        found = {name: self._live[known.names[at]] for name in self._withheld if (at := known.find(name)) is not None}
        rejections = rejections_among(list(found.values()), self._before)
        return {name: self._told_apart(label) for name, label in found.items() if label.run not in rejections}

    def _told_apart(self, label: LiveLabel) -> LiveLabel:
        """A carried label's model may have the name of this run's, as when two files have one name."""
        own = self._run.summary
        earlier = self._before.runs.get(label.run)
        is_namesake = label.model and label.model == own.model and earlier and earlier.summary.identity != own.identity
        return label.model_copy(update={"model": f"{label.model} (earlier)"}) if is_namesake else label

    def _origins(self) -> set[str]:
        return {label.origin for label in self._carried.values()}

    def _renamed(self, names: pl.Expr) -> pl.Expr:
        """Today's name of a carried label, and null for any other."""
        today = {label.label: name for name, label in self._carried.items()}
        return names.replace_strict(today, default=None, return_dtype=pl.String)

    def _carried_rows(self) -> pl.LazyFrame:
        assert self._source is not None
        return scan_table(self._source).with_columns(self._renamed(pl.col("label"))).drop_nulls("label")

    def _rows(self) -> pl.LazyFrame:
        own = self._rescue.tagged.table(self._slots)
        if not self._carried:
            return own
        schema = own.collect_schema()
        earlier = self._carried_rows().collect()
        if not earlier.height:
            return own
        try:
            columns = zip(earlier.select(pl.exclude("label", "score", "source")), schema.items(), strict=False)
            ids = [column.cast(dtype).alias(name) for column, (name, dtype) in columns]
            earlier = earlier.with_columns(ids).select(schema.names()).cast(schema)
        except pl.exceptions.PolarsError:
            raise AuditError(
                f"The live tags of {quoted(self._carried)} have other ids than these predictions, so they cannot be "
                "kept. To do without them, withdraw all tags first, with `label-audit rollback --to 0`."
            ) from None
        return pl.concat([own, earlier.lazy()])

    def _count_carried(self) -> dict[str, int]:
        return dict(self._carried_rows().group_by("label").len().collect().rows()) if self._carried else {}

    def _own_labels(self, announcement: PublicationEvent, tags: list[int]) -> list[LiveLabel]:
        acceptance = self._run.reviews[-1] if self._run.standing == "accepted" else None
        figures = {each.label: dict(each) for each in self._rescue.figures()}
        live = self._before.live
        is_rescored = live is not None and live.family == announcement.family
        labels = []
        for label, number in zip(labels_of_run(self._run.report, announcement, acceptance), tags, strict=True):
            earlier = self._live.get(label.label) if is_rescored else None
            changes = {"tags": number, "since": (earlier or label).since, **figures.get(label.label, {})}
            labels.append(label.model_copy(update=changes))
        return labels

    def _family(self, triaged: list[str]) -> str:
        alike = publications_of(RunTags.of(self._run), self._before)
        families = (each.family for each in alike if (each.withheld, each.triaged) == (self._withheld, triaged))
        return next(families, self._id)

    def _write_decisions(self) -> list[Path]:
        files = []
        for number, part in enumerate(self._rescue.tagged.decisions(self._slots)):
            files.append(self._folder / f"part-{number:05}.parquet")
            part.write_parquet(files[-1], compression_level=1, statistics=False)
        return files

    def _with_carried_decisions(self, own: list[Path]) -> list[Path]:
        live = self._before.live
        has_decisions = any(label.has_decisions for label in self._carried.values())
        kept = live.kept if live and has_decisions else None
        earlier = scan_decisions(kept, self._before, self._folder) if kept else None
        if earlier is None:
            return own
        earlier = earlier.select("id", carried=pl.col("tags").list.eval(self._renamed(pl.element())).list.drop_nulls())
        both = pl.scan_parquet(own, glob=False, hive_partitioning=False).join(earlier, on="id", how="left")
        tags = pl.col("tags").list.concat(pl.col("carried").fill_null([]))
        both.select("id", tags).sink_parquet(file := self._folder / "all.parquet", compression_level=1)
        return [file]

    def _write_answers(self) -> Path | None:
        parts = [self._rescue.tagged.deciding_answers(self._slots).collect()]
        live = self._before.live
        if self._carried and live and live.kept and (earlier := self._before.answers_of(live.kept)).is_file():
            carried = pl.read_parquet(earlier.read_bytes()).with_columns(self._renamed(pl.col("label")))
            parts.append(carried.drop_nulls("label"))
        answers = pl.concat(parts)
        if not answers.height:
            return None
        answers.write_parquet(file := self._folder / "answers.parquet")
        return file

    def _uncovered_by(self, origin: str, own: list[Path]) -> tuple[int, list[str]]:
        """How many of the run's items an earlier model never scored, and the first few."""
        scored = scan_decisions(origin, self._before, self._folder)
        if scored is None:
            run = self._before.runs.get(next(each.run for each in self._carried.values() if each.origin == origin))
            return max(0, self._run.report.items.scored - run.report.items.scored) if run else 0, []
        ids = pl.scan_parquet(own, glob=False, hive_partitioning=False).select("id").join(scored, on="id", how="anti")
        new = ids.collect()["id"]
        return len(new), new.sort().head(3).to_list()

    def _in_words(self, uncovered: dict[str, tuple[int, list[str]]]) -> Iterator[str]:
        for name, label in list(self._carried.items())[:_MOST_NAMED]:
            source = f"model {shorten(label.model)}" if label.model else f"run {label.run}"
            items, examples = uncovered[label.origin]
            gap = f" They do not cover {count(items, 'newer item')}" if items else " They cover every item"
            such_as = f", such as {quoted(examples)}" if examples else ""
            yield f"{quote(name)} keeps its live tags, from {source}.{gap}{such_as}."
        published = Names([*self._permitted, *self._carried])
        if lost := [name for name in self._live if name not in published]:
            yield f"No longer live: {quoted(lost, 20)}."
