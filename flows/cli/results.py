"""Prints the result of each use case."""

from __future__ import annotations

import io
import re
import shlex
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from audit.common.redaction import redact
from audit.common.wording import count, quote, quoted, verdict_name
from audit.model.terms import REVIEWED_COLUMN, Verdict
from flows.cli.console import show_problems
from flows.runtime.streams import note, put, say

if TYPE_CHECKING:  # so that `--help` does not wait for their libraries
    from audit.commands.init.command import InitResult
    from audit.commands.init.guess import InputGuess
    from audit.commands.live import RollbackResult
    from audit.commands.result import RunResult
    from audit.commands.review import ReviewResult
    from audit.config.schema import MinimumsSection
    from audit.files.locations import AnyPath
    from audit.model.base import Record
    from audit.model.live import AuditStatus
    from audit.model.report import Report
    from audit.model.tuning import Tuning
    from audit.release.outcome import PublishResult
    from audit.sampling.drawing import SampleResult
    from audit.sampling.outlook import RoundResult


def show_run(result: RunResult, route: str, *, as_json: bool) -> None:
    """Prints a run's report or its problems, where the report is, and by which `route` it ran."""
    report = result.report
    if as_json:
        _show_json(report)
    if report.verdict == "error":
        show_problems(f"Cannot audit {report.name}", report.problems, result.cause)
    elif not as_json:
        from audit.render.terminal import format_report

        put(sys.stdout, format_report(result.shown, for_terminal=sys.stdout.isatty()))
    (note if as_json or result.publish_problems else say)(*result.about_publishing())
    if result.page:
        (note if as_json or report.verdict == "error" else say)(f"Report: {result.page}")
        note(route)
    note(*result.side_errors)


def show_verdicts(reports: Sequence[tuple[Report, Verdict]], overall: Verdict, *, as_json: bool) -> None:
    """Prints a line for each of several audits and its outcome, and then the verdict on them all."""
    lines = [
        f"{report.name}: {(report.headline if outcome == report.verdict else 'not published').upper()} {report.summary}"
        for report, outcome in reports
    ]
    name = verdict_name(overall, any(report.waivers for report, _ in reports))
    (note if as_json else say)("", *lines, f"Overall, for {count(len(reports), 'audit')}: {name.upper()}")


def show_publication(result: PublishResult) -> None:
    """Prints what `publish` wrote, or why it may not."""
    from audit.render.scoreboard import waiver_lines

    if result.publication or not result.request.out:
        say(*result.in_words(), *waiver_lines(result.run.report))
    else:
        note(*result.in_words())


def show_status(status: AuditStatus, config: str, *, as_json: bool) -> None:
    """Prints an audit's status, with commands that name its config."""
    from audit.render.terminal import format_status

    status = status.model_copy(update={"next": [_naming(config, step) for step in status.next]})
    if as_json:
        _show_json(status)
    else:
        put(sys.stdout, format_status(status, for_terminal=sys.stdout.isatty()))


def show_rollback(result: RollbackResult) -> None:
    """Prints what is live after a rollback."""
    done = result.publication
    what = f"Restored publication {done.restores}" if done.restores else "Withdrew all tags"
    say(f"{what}: {done.path} has {count(done.tags, 'tag')}.")
    if result.status:
        say(result.status.summary, *(alarm.message for alarm in result.status.alarms))
    note(*result.problems)


def show_side_by_side(reports: Sequence[Report], page: AnyPath | None, *, as_json: bool) -> None:
    """Prints the models' figures and verdicts, or each one's report as a line of JSON."""
    from audit.render.terminal import format_side_by_side

    if as_json:
        for report in reports:
            _show_json(report)
    else:
        put(sys.stdout, format_side_by_side(reports, for_terminal=sys.stdout.isatty()))
    if page:
        (note if as_json else say)(f"Page: {page}")


def show_tuning(tuning: Tuning, minimums: MinimumsSection, written: AnyPath | None, *, as_json: bool) -> None:
    """Prints the cut-offs that `tune` proposes, and where they were written."""
    if as_json:
        _show_json(tuning)
        return
    from audit.render.baseline import PIN_ADVICE
    from audit.render.tuning import format_tuning

    put(sys.stdout, format_tuning(tuning, minimums, for_terminal=sys.stdout.isatty()))
    if written:
        say(f"Wrote {written}. To use it, give its path as [decision] cutoffs.")
        if blocked := quoted(each.label for each in tuning.labels if each.blocked_by):
            say(f"Mind that {blocked} will not pass with it. `label-audit run` says what to do instead.")
        if tuning.baseline_lines:
            say(PIN_ADVICE, "", *tuning.baseline_lines.split("\n"))
    else:
        say("Nothing was changed. Save these cut-offs with --write FILE.")


def show_init(result: InitResult) -> None:
    """Prints what `init` chose, what else could have served, and which of its guesses to check."""
    from audit.config.writing import as_flags

    trial = result.trial
    choice = result.choice
    config = shlex.quote(str(result.config))
    labels = trial.labels
    say(*map(_describe_input, choice.guess.sides))
    say(*(f"Could also hold the {each.profile.section}: {as_flags(each.keys)}" for each in choice.others))
    say(f"{count(len(labels.names), 'label')}: {quoted(labels.names, 12)}.")
    if labels.left_out:
        say(f"Left out: {quoted(labels.left_out, 12)}.")
    if choice.guess.truth:
        say(f"{trial.reviewed:,} of {count(trial.scored, 'scored item')} have been reviewed.")
    if trial.reviewed == trial.scored:
        say("A pass is then exact for these items alone. If they stand for others, set [minimums] confidence = 0.975.")
    elif choice.guess.truth and trial.reviewed < trial.need.reviews:
        rarest = f", most of all for {quote(trial.need.label)}" if labels.names[1:] else ""
        say(f"Proving the minimums for a good model takes about {count(trial.need.reviews, 'review')}{rarest}.")
    if choice.is_copy:
        say("Please check the predictions: they say exactly what the truth says, so they may be a copy of it.")
    say(
        *(
            f"Please check {as_flags({each.key: each.value}).removeprefix('--set ')}: {each.comment}."
            for each in result.to_check
        )
    )
    if choice.guess.truth:
        say(f"Wrote {result.config}. Set your own minimums in it, then run: label-audit run {config}")
        return
    columns = [result.items[key] for key in ("title", "link", "show") if key in result.items]
    if columns:
        source = f" of {result.items['path']}" if "path" in result.items else ""
        say(
            f"Curators will see {quoted(each[0] if isinstance(each, list) else str(each) for each in columns)}{source}."
        )
    else:
        say(
            "Curators would see bare ids. Which file has the items' titles? Run this again with --force --items FILE, "
            "and if need be --set items.title=COLUMN."
        )
    say(*result.outlook)
    say(f"Wrote {result.config}, with minimums that you may change. To start the review, run: label-audit ui {config}")


def show_sample(result: SampleResult) -> None:
    """Prints what `sample` wrote, and how to fill it in."""
    added = "" if result.added is None else f", {result.added:,} of them new,"
    say(f"Wrote {result.size:,} of {count(result.corpus, 'item')}{added} to {result.sheet}.")
    new = "" if result.added is None else "new "
    say(*(f"  {sheet.name}: {count(rows, f'{new}row')}" for sheet, rows in result.shares.items()))
    if result.earlier_version:
        say(f"The sheet as it was, with its formatting and any other tabs, is kept as {result.earlier_version.name}.")
    say(
        f"In each row, put x under every label that applies and yes under {REVIEWED_COLUMN}. All rows must be reviewed."
    )
    whole, where = ("folder", "in") if result.shares else ("sheet", "beside")
    say(f"Name the {whole} as [truth] path, and keep {result.design.name} {where} it.")
    say("Curators can then also fill it in through `label-audit ui`.")


def show_round(result: RoundResult, config: str, *, as_json: bool) -> None:
    """Prints what a round adds, what the whole will likely cost, and how to go on."""
    tell = note if as_json else say
    if as_json:
        _show_json(result.summary)
    tell(*(_naming(config, line) for line in (*result.in_words(), *result.advice)))
    if written := result.written:
        tell(*(f"  {sheet}: {count(rows, 'row')}" for sheet, rows in written.shares.items()))
        if written.earlier_version:
            tell(f"They are added to {written.sheet.name}. It is kept as it was in {written.earlier_version.name}.")
    if written and (written.shares or written.added):
        tell(
            f"Curators use `label-audit ui`, or put x under the labels that apply and yes under {REVIEWED_COLUMN}.",
            "When all rows are done, `label-audit run` says what is settled, and whether to go on.",
        )


def _naming(config: str, text: str) -> str:
    """The text, with the config's path in its commands."""
    return re.sub(r"(?<=\w )CONFIG\b", lambda _: shlex.quote(redact(config)), text)


def show_review(result: ReviewResult) -> None:
    """Prints the decision that `review` recorded."""
    say(f"Run {result.review.run} is {result.review.decision} by {result.review.by}.")
    if result.review.decision == "accepted" and not result.has_decisions:
        say("It cannot serve as a baseline: it was made without [baseline], or its decisions were pruned.")
    if result.status and result.status.alarms:
        say(*(alarm.message for alarm in result.status.alarms), *result.status.next[:1])
    say(result.history_problem or f"History: {result.history}")


def show_app(address: str) -> None:
    """Prints the address of the curators' app."""
    say("Give curators this address. Whoever has it can answer, sign off and publish:", address, "Stop it with Ctrl-C.")


def _describe_input(side: InputGuess) -> str:
    wording = {
        "tags": "a list of labels in {}",
        "label": "a row for each item and label, with the label in {}",
        "vector": "a value for each label in {}",
        "columns": "named {}",
    }
    parts = [f"ids in {quoted(side.key_names)}" if side.key else "no ids"]
    parts += ["a column for each label"] * bool(side.layout.by_column)
    parts += [wording[key].format(quote(name)) for key, name in side.layout.keys.items() if key in wording and name]
    return f"{side.profile.section.capitalize()}: {count(side.profile.rows, 'row')}, {', '.join(parts)}."


def _show_json(part: Record) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # as JSON must be, whatever the terminal's encoding
    put(sys.stdout, part.model_dump_json() + "\n")
