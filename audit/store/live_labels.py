"""The labels of a publication, as its run's report describes them."""

from audit.model.live import LiveLabel
from audit.model.records import PublicationEvent, Review
from audit.model.report import LabelFigures, Rate, Report, surely_short

_RESCUED = Rate(reason="curators rescued the label, and the run's figures are the model's alone")


def labels_of_run(report: Report, publication: PublicationEvent, acceptance: Review | None) -> list[LiveLabel]:
    """Those that a publication has from its own run. `acceptance` is that run's, if it was accepted."""
    withheld = set(publication.withheld)
    is_exact = all(check.is_exact for check in report.checks if check.kind == "minimum" and check.value is not None)
    return [
        LiveLabel(
            label=each.label,
            precision=each.precision,
            recall=each.recall,
            short=surely_short({"precision": each.precision, "recall": each.recall}, each.minimums, is_exact),
            model=report.run.model,
            run=report.run.id,
            tag_set=publication.tag_set,
            cutoff=each.cutoff,
            how="passed",
            since=publication.at,
            tags=each.tagged or 0,
            origin=publication.id,
        ).model_copy(update=_on_whose_word(each, report, publication, acceptance))
        for each in report.labels
        if each.label not in withheld
    ]


def _on_whose_word(
    label: LabelFigures, report: Report, publication: PublicationEvent, acceptance: Review | None
) -> dict[str, object]:
    if label.label in publication.triaged:
        return {"how": "rescued", "precision": _RESCUED, "recall": _RESCUED, "short": []}
    # A waiver of an average lets out the labels that have none of their own.
    own = [each for each in report.waivers if each.label == label.label]
    waivers = own or [each for each in report.waivers if each.label is None]
    waiver = min(waivers, key=lambda each: each.until, default=None)
    is_waived = waiver and (label.waived or label.status in ("pass", None))
    if waiver and is_waived and waiver.until >= publication.at.date():
        return {"how": "waived", "by": waiver.by, "until": waiver.until}
    if acceptance and (label.status != "pass" or not report.blocking) and report.verdict != "pass":
        return {"how": "accepted", "by": acceptance.by}
    return {}
