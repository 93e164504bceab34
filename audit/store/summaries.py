"""Makes a run's summary.json from its report."""

from typing import cast

from audit.common.hashing import digest_json
from audit.common.wording import shorten
from audit.config.digest import digest_config, setting_of
from audit.model.records import LabelSummary, RateSummary, RunSummary
from audit.model.report import InputFile, Report, digests_of
from audit.store.earlier import config_as_today

_MOST_LABELS = 100


def summarise(report: Report, decisions: dict[str, str] | None) -> RunSummary:
    """The summary of a report. `decisions` holds the digests of its files of decisions, if it has any."""
    run = report.run
    labels = [
        LabelSummary(
            label=figures.label,
            precision=RateSummary(value=figures.precision.value, minimum=figures.minimums.get("precision")),
            recall=RateSummary(value=figures.recall.value, minimum=figures.minimums.get("recall")),
            chosen_cutoff=figures.cutoff if run.chooses_cutoffs else None,
        )
        for figures in sorted(report.labels, key=lambda figures: figures.rank)[:_MOST_LABELS]
    ]
    return RunSummary(
        name=report.name,
        started=run.started,
        model=run.model,
        predictions=setting_of(run.config, "predictions", "path"),
        verdict=report.verdict,
        sentence=shorten(report.problems[0] if report.problems else report.summary, 300),
        truth=digest_truth(run.inputs),
        config=digest_config(config_as_today(run.config)),
        labels=labels,
        label_count=len(report.labels),
        pinned=setting_of(run.config, "baseline", "run"),
        decisions=decisions,
        is_waived=bool(report.waivers),
        ledger=next((file for file in run.inputs if file.role == "ledger"), None),
        scores=digest_json(digests_of(run.inputs, "predictions")),
        waived_until=min((waiver.until for waiver in report.waivers), default=None),
        aliases=cast(dict[str, list[str]], run.config.get("aliases", {})),
    )


def digest_truth(inputs: list[InputFile]) -> str:
    """A digest of the truth among the inputs, with its corrections, its design and the ledger."""
    return digest_json(digests_of(inputs, "truth", "corrections", "design", "ledger"))
