"""How a run ended: its report, where that is, and what else went wrong on the way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from audit.commands.provenance import describe_run
from audit.common.errors import is_interruption, problems_of
from audit.common.redaction import redact
from audit.common.wording import count, printable
from audit.config.schema import Config
from audit.files.locations import AnyPath
from audit.model.live import Alarm
from audit.model.records import Publication
from audit.model.report import Report, Run
from audit.model.terms import Verdict
from audit.release.outcome import PublishResult
from audit.render.rescue import Rescued, as_rescued
from audit.render.scoreboard import waiver_lines


@dataclass(frozen=True)
class RunResult:
    """How one run ended, whatever its verdict."""

    report: Report
    page: AnyPath | None = None  # None when the report could not be stored
    repeated: bool = False  # the report is an earlier run's, since nothing has changed
    cause: BaseException | None = None
    side_errors: tuple[str, ...] = ()  # such as a failed delivery; they change no verdict
    published: PublishResult | None = None
    publish_problems: Sequence[str] = ()
    reports_url: str | None = None
    earlier_publications: Sequence[Publication] = ()  # of a run that is repeated
    alarms: Sequence[Alarm] = ()  # about the live tags

    @property
    def shown(self) -> Report:
        """The report as people are to read it, now that its queues may have been answered."""
        tried = self.published
        if tried is None or not tried.rescued:
            return as_rescued(self.report, Rescued.by(self.earlier_publications))
        is_enough = len(tried.permission.labels) == len(self.report.labels)
        return as_rescued(self.report, Rescued(tried.rescued, is_enough, tried.publication is not None))

    @property
    def address(self) -> str | None:
        """Where people find the report: under `reports_url` if there is one, and else where it is stored."""
        if self.page is None or self.reports_url is None:
            return str(self.page) if self.page else None
        base, mark, query = self.reports_url.partition("?")
        route = quote("/".join(each.name for each in (self.page.parents[1], self.page.parent, self.page)))
        return f"{base.rstrip('/')}/{route}{mark}{query}"

    @property
    def outcome(self) -> Verdict:
        """The verdict, or `error` if tags that were due could not be published."""
        return "error" if self.publish_problems else self.report.verdict

    def about_publishing(self, with_alarms: bool = True) -> list[str]:
        """What became of the tags, and what is wrong with the live ones, as lines."""
        lines = self.published.in_words() if self.published else []
        if self.publish_problems:
            lines = ["The tags could not be published.", *self.publish_problems[:20]]
        return [*lines, *(alarm.message for alarm in self.alarms if with_alarms)]

    @property
    def interrupted(self) -> bool:
        return self.cause is not None and is_interruption(self.cause)

    def in_brief(self) -> list[str]:
        """The verdict, the problems and the report's path as lines, for a log or the state of a flow run."""
        lines = [f"{self.report.headline.upper()} {self.shown.summary}", *self.report.problems[:20]]
        lines += [*waiver_lines(self.report), *self.about_publishing()]
        if self.repeated:
            lines.append(f"Nothing has changed since run {self.report.run.id}, whose verdict this is.")
        if self.page:
            lines.append(f"Report: {self.page}")
        return [printable(line) for line in (*lines, *self.side_errors)]

    def troubled_by(self, error: BaseException, consequence: str) -> "RunResult":
        """The same result with an error that came after the verdict. An interruption becomes its `cause`."""
        if is_interruption(error):
            return replace(self, cause=error)
        return replace(self, side_errors=(*self.side_errors, f"{consequence} {problems_of(error)[0]}"))

    def raise_interruption(self) -> None:
        """Raises the interruption that ended the run, if one did."""
        if self.cause and self.interrupted:
            raise self.cause


def error_report(name: str, run: Run, problems: list[str]) -> Report:
    """The report of a run that could not audit."""
    summary = f"These tags could not be audited, because of {count(len(problems), 'problem')}."
    return Report(name=name, verdict="error", summary=summary, problems=problems, run=run)


def refused_run(source: str, error: BaseException) -> RunResult:
    """The result of a run whose config is not valid, and which therefore has no place to keep a report."""
    run = describe_run(Config()).model_copy(update={"config": {}})
    return RunResult(error_report(Path(redact(source)).stem, run, problems_of(error)), cause=error)
