"""The `label-audit` command. Each command imports what it needs, so that none waits for another's libraries."""

import functools
import inspect
import signal
import sys
from collections.abc import Callable
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from audit.common.errors import AuditError
from audit.common.redaction import redact
from audit.common.wording import count
from audit.files.locations import AnyPath, local_path, writable_path
from flows.cli import console, results, startup
from flows.runtime.streams import ask_for_text, choose_one, note, say

app = typer.Typer(
    help="Checks a multi-label classifier's precision and recall against minimums.",
    epilog="Exit codes: 0 pass, 1 fail, 2 could not audit, 3 inconclusive.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

ConfigArgument = Annotated[str, Argument(metavar="CONFIG", help="A TOML file.")]
ConfigsArgument = Annotated[list[str], Argument(metavar="CONFIG", help="One TOML file for each audit.")]
PredictionsOption = Annotated[list[str] | None, Option(metavar="PATH", help="In place of [predictions] path.")]
ModelOption = Annotated[str | None, Option(metavar="NAME", help="The model's name, for the reports.")]
JsonOption = Annotated[bool, Option("--json", help="Print only JSON on standard output.")]
DebugOption = Annotated[bool, Option("--debug", help="Add a traceback to an error.")]


def main() -> None:
    """Runs the command that the arguments name, and exits with its code."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up as Ctrl-C does
    console.tolerate_any_text()
    startup.trim_overhead()
    app(prog_name="label-audit")


def _command(action: Callable[..., int | None]) -> Callable[..., None]:
    """Registers a command that returns its exit code, and adds --debug. Any error exits 2, as 1 is a failed gate."""

    name = action.__name__.lstrip("_")

    @functools.wraps(action)
    def guarded(debug: bool, **options: Any) -> None:
        console.debugging |= debug
        try:
            code = action(**options)
        except BaseException as error:
            console.show_exception(f"Cannot finish `label-audit {name}`", error)
            code = 2
        raise typer.Exit(code or 0)

    debug = inspect.Parameter("debug", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=DebugOption)
    guarded.__signature__ = inspect.Signature([*inspect.signature(action).parameters.values(), debug])  # type: ignore[attr-defined]
    return app.command(name)(guarded)


def _last(predictions: list[str] | None) -> str | None:
    if predictions and predictions[1:]:
        note(
            f"Warning: --predictions was given {len(predictions)} times, and only the last counts. "
            "To put several models side by side, use `label-audit compare CONFIG PREDICTIONS...`."
        )
    return predictions[-1] if predictions else None


def _target(location: str | None) -> AnyPath | None:
    return None if location is None else writable_path(location)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"label-audit {version('label-audit')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
    debug: DebugOption = False,
) -> None:
    console.debugging = debug


@_command
def _demo(
    folder: Annotated[str, Argument(metavar="FOLDER")] = "label-audit-demo",
    prefect: Annotated[bool, Option(help="Go through the Prefect flow.")] = True,
) -> int:
    """Write a synthetic example, and audit it."""
    from flows.cli.launch import run_demo

    return run_demo(local_path(folder, "The demo"), prefect)


@_command
def _init(
    predictions: Annotated[str, Argument(metavar="PREDICTIONS")],
    truth: Annotated[str | None, Argument(metavar="[TRUTH]", help="Without it, the config starts a review.")] = None,
    out: Annotated[str, Option(metavar="CONFIG", help="Where to write it.")] = "audit.toml",
    items: Annotated[str | None, Option(metavar="FILE", help="A catalogue with the items' titles and links.")] = None,
    force: Annotated[bool, Option("--force", help="Overwrite an existing config.")] = False,
    given: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="A key that you know, as in truth.tags=labels.")
    ] = None,
) -> int:
    """Write a config that fits the files."""
    from audit.commands.init.command import write_starter_config
    from audit.commands.init.interview import UnansweredError

    is_attended = sys.stdin.isatty() and sys.stderr.isatty()
    ask, ask_for_path = (choose_one, ask_for_text) if is_attended else (None, None)
    try:
        result = write_starter_config(
            predictions, truth, local_path(out, "--out"), force, given or (), ask, items, ask_for_path
        )
    except UnansweredError as error:
        note("Nothing was written. Run `init` again with the flags of one choice for each question.", *error.problems)
        return 2
    results.show_init(result)
    return 0


@_command
def _run(
    configs: ConfigsArgument,
    predictions: PredictionsOption = None,
    truth: Annotated[str | None, Option(metavar="PATH", help="In place of [truth] path.")] = None,
    model: ModelOption = None,
    reports: Annotated[str | None, Option(metavar="DIR", help="Where the reports go.")] = None,
    baseline: Annotated[str | None, Option(metavar="PATH", help="Predictions to compare with.")] = None,
    baseline_config: Annotated[
        str | None, Option(metavar="FILE", help="The deployed model's config, with its predictions and cut-offs.")
    ] = None,
    dask: Annotated[str | None, Option(metavar="ADDRESS", help='A Dask scheduler, or "local".')] = None,
    json: JsonOption = False,
    markdown: Annotated[str | None, Option(metavar="FILE", help="Append the verdict, as for a pull request.")] = None,
    publish: Annotated[bool, Option(help="Write the tags to [publish] path after a pass.")] = True,
    prefect: Annotated[
        bool | None, Option(help="Go through the Prefect flow. The default where a Prefect API is configured.")
    ] = None,
) -> int:
    """Audit, write the reports and print the verdict."""
    startup.defer_numpys_tools()
    from audit.config.loading import RunRequest
    from flows.cli.launch import run_audits

    options = (_last(predictions), truth, model, reports, baseline, dask, baseline_config)
    requests = [RunRequest(config, *options, publish) for config in configs]
    return run_audits(
        requests, prefect, as_json=json, markdown=local_path(markdown, "--markdown") if markdown else None
    )


@_command
def _publish(
    config: ConfigArgument,
    out: Annotated[
        str | None, Option(metavar="FILE", help="In place of [publish] path: .parquet, .csv or .jsonl.")
    ] = None,
    run: Annotated[str | None, Option(metavar="ID", help="The run to publish. The default is the newest.")] = None,
    partial: Annotated[bool, Option("--partial", help="If it did not pass, publish the labels that did.")] = False,
    queue: Annotated[str | None, Option(metavar="FILE", help="List the doubtful items for curators, as .csv.")] = None,
    force: Annotated[bool, Option("--force", help="Replace another audit's table, or a file of another kind.")] = False,
    allow_fewer: Annotated[bool, Option("--allow-fewer", help="Although many live items were not scored.")] = False,
) -> int:
    """Write the tags of an audited run."""
    from audit.commands.publish import publish_stored
    from audit.config.loading import load_config
    from audit.release.gate import PublishRequest

    request = PublishRequest(
        _target(out), _target(queue), is_partial=partial, is_forced=force, allows_fewer=allow_fewer
    )
    with console.progress_bar() as progress:
        result = publish_stored(load_config(config), run, request, progress)
    results.show_publication(result)
    return 1 if result.request.out and not result.publication else 0


@_command
def _status(configs: ConfigsArgument, json: JsonOption = False) -> int:
    """Say what is live, how good it is, and what to do next."""
    from audit.commands.live import read_status
    from audit.config.loading import load_places

    codes = []
    for config in configs:
        try:
            status = read_status(load_places(config))
        except (AuditError, OSError) as error:
            console.show_exception(f"Cannot tell the status of {redact(config)}", error)
            codes.append(2)
        else:
            results.show_status(status, config, as_json=json)
            codes.append(status.exit_code)
    return min(codes, key=[2, 1, 3, 0].index)


@_command
def _rollback(
    config: ConfigArgument,
    to: Annotated[int | None, Option(metavar="N", min=0, help="The publication; 0 withdraws all tags.")] = None,
    by: Annotated[str | None, Option(metavar="NAME", help="Who decided.")] = None,
    note: Annotated[str | None, Option(metavar="TEXT", help="Why.")] = None,
) -> None:
    """Make an earlier publication live again."""
    from audit.commands.live import restore
    from audit.config.loading import load_places

    results.show_rollback(restore(load_places(config), to, by, note))


@_command
def _export(
    config: ConfigArgument,
    out: Annotated[str, Option(metavar="FILE", help="The table to write: .parquet, .csv or .jsonl.")],
    training: Annotated[bool, Option("--training", help="Leave out the items that judge models.")] = False,
) -> None:
    """Write what people have answered, in files or in the app."""
    from audit.commands.export import export_answers
    from audit.config.loading import load_config

    with console.progress_bar() as progress:
        table = export_answers(load_config(config), writable_path(out), training, progress)
    say(f"Wrote {count(table.height, 'answer')} to {out}.")


@_command
def _handoff(
    config: ConfigArgument,
    out: Annotated[str, Option(metavar="FILE", help="The file to write: .html or .json.")] = "handoff.html",
    run: Annotated[str | None, Option(metavar="ID", help="The run; by default the newest.")] = None,
) -> None:
    """Gather what fails, what may be trained on and what may not, for whoever retrains."""
    from audit.commands.handoff import write_handoff
    from audit.config.loading import load_config

    with console.progress_bar() as progress:
        handoff = write_handoff(load_config(config), run, writable_path(out), progress)
    labels = count(len(handoff.labels), "label that does", "labels that do")
    answers = count(handoff.training.height, "answer")
    items = count(handoff.held_out.height, "item")
    say(f"Wrote {out}: {labels} not pass, {answers} to train on, and {items} to keep out of training.")


@_command
def _compare(
    config: ConfigArgument,
    predictions: Annotated[list[str], Argument(metavar="PREDICTIONS", help="Each model's; the first is the standard.")],
    out: Annotated[str | None, Option(metavar="PAGE", help="Also write a web page.")] = None,
    json: JsonOption = False,
) -> None:
    """Put several models side by side on one truth."""
    from audit.commands.compare import compare_models

    page = _target(out)
    with console.progress_bar() as progress:
        reports = compare_models(config, predictions, page, progress)
    results.show_side_by_side(reports, page, as_json=json)


@_command
def _tune(
    config: ConfigArgument,
    goal: Annotated[Literal["safe", "precision", "recall", "f1", "cost"], Option(help="What to aim for.")] = "safe",
    write: Annotated[str | None, Option(metavar="FILE", help="Save them for [decision] cutoffs.")] = None,
    failing: Annotated[bool, Option("--failing", help="Leave the labels that pass at their cut-offs.")] = False,
    predictions: PredictionsOption = None,
    json: JsonOption = False,
) -> None:
    """Choose a cut-off for each label."""
    from audit.commands.tune import tune
    from audit.config.loading import load_config

    settings = load_config(config, {"predictions.path": _last(predictions)})
    target = _target(write)
    with console.progress_bar() as progress:
        result = tune(settings, goal, progress, only_failing=failing)
    if target:
        result.write(target)
    results.show_tuning(result.tuning, settings.minimums, target, as_json=json)


@_command
def _sample(
    config: ConfigArgument,
    out: Annotated[
        str | None,
        Option(metavar="PATH", help="With --size: the sheet to write, .csv or .xlsx, or the curators' folder."),
    ] = None,
    size: Annotated[
        int | None, Option(metavar="N", min=1, help="How many items to review. Without it, the next round is planned.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", min=0, help="The same seed draws the same items.")] = None,
    extend: Annotated[str | None, Option(metavar="SHEET", help="Top up this earlier sheet or folder.")] = None,
    curators: Annotated[str | None, Option(metavar="A,B,C", help="Write a sheet for each of them.")] = None,
    overlap: Annotated[
        float | None, Option(metavar="SHARE", min=0, max=1, help="The items that go to two of them. Default: 0.15.")
    ] = None,
    format: Annotated[Literal["csv", "xlsx"] | None, Option(help="Of their sheets. Default: csv.")] = None,
    predictions: PredictionsOption = None,
    room: Annotated[bool, Option("--room", help="Also widen passes that 2% more items would undo.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Say what the round would cost, and write nothing.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print the round as JSON.")] = False,
) -> None:
    """Draw the next round of items to review, or a sample of a given size."""
    from audit.commands.rounds import RoundRequest, plan_round
    from audit.commands.sample import write_sample
    from audit.config.loading import load_config
    from audit.sampling.team import Team, parse_curators

    settings = load_config(config, {"predictions.path": _last(predictions)})
    team = Team(() if curators is None else parse_curators(curators), overlap, format and f".{format}")
    if not (size or out or extend):
        with console.progress_bar() as progress:
            planned = plan_round(settings, RoundRequest(team, seed, room, dry_run), progress)
        results.show_round(planned, config, as_json=as_json)
        return
    if out is None or room or dry_run or as_json:
        raise AuditError("--size and --extend need --out, and do not go with --room, --dry-run or --json.")
    with console.progress_bar() as progress:
        result = write_sample(settings, size, writable_path(out), seed, _target(extend), progress, team)
    results.show_sample(result)


@_command
def _review(
    folder: Annotated[str, Argument(metavar="RUN_FOLDER", help="The folder that holds the run's report.json.")],
    by: Annotated[str, Option(metavar="NAME", help="Who decided.")],
    accept: Annotated[bool, Option("--accept", help="It may be published, even if it failed.")] = False,
    reject: Annotated[bool, Option("--reject", help="Its tags cannot be published, or be the baseline.")] = False,
    note: Annotated[str | None, Option(metavar="TEXT", help="Why.")] = None,
) -> None:
    """Record a curator's decision on a run."""
    from audit.commands.review import review_run

    if accept == reject:
        raise AuditError("A review needs one decision. Give either --accept or --reject.")
    results.show_review(review_run(folder, "accepted" if accept else "rejected", by, note))


@_command
def _ui(
    configs: ConfigsArgument,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen; 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes any that is free.")] = 8200,
    url: Annotated[str | None, Option(metavar="ADDRESS", help="Where curators reach it, if through a proxy.")] = None,
) -> None:
    """Serve the curators' app."""
    from audit.web.server import open_desks, serve_app

    serve_app(open_desks(configs), host, port, url, results.show_app)


@_command
def _serve(
    configs: ConfigsArgument,
    port: Annotated[int, Option(metavar="N", min=1, max=65535, help="For the server that it starts.")] = 4200,
) -> None:
    """Run audits on their schedules and when triggered."""
    from flows.cli.serve import serve_audits

    serve_audits(configs, port)


@_command
def _trigger(
    name: Annotated[str, Argument(metavar="NAME", help="The name of a served audit.")],
    predictions: PredictionsOption = None,
    model: ModelOption = None,
    wait: Annotated[bool, Option("--wait", help="Wait for the verdict, and exit as `run` would.")] = False,
    timeout: Annotated[float | None, Option(metavar="S", min=0, help="Give up waiting after S seconds.")] = None,
) -> int:
    """Ask a served audit to run."""
    from flows.cli.trigger import trigger_audit

    if timeout is not None and not wait:
        raise AuditError("--timeout limits the wait for a verdict. Add --wait, or drop it.")
    return trigger_audit(name, _last(predictions), model, wait=wait, timeout=timeout)


@_command
def _schema() -> None:
    """Print the JSON Schema of report.json."""
    import json

    from audit.model.report import Report

    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    print(json.dumps(dialect | Report.model_json_schema(), indent=2))
