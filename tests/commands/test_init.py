import io
import os
import pty
import shlex
import subprocess
import tomllib
from contextlib import redirect_stdout

import numpy as np
import openpyxl
import polars as pl
import pytest

from audit.commands.init.command import write_starter_config
from audit.commands.init.interview import UnansweredError
from audit.commands.rounds import RoundRequest, plan_round
from audit.commands.sample import write_sample
from audit.common.errors import AuditError
from audit.config.loading import load_config
from audit.config.writing import parse_flag
from flows.cli.results import show_init
from tests.support.processes import COMMAND
from tests.support.reports import counts_by_label
from tests.support.tables import as_lists, as_long, as_records, synthetic, table
from tests.support.tools import NAMES, SHAPES
from tests.support.tools import SCORES as TOOLS_SCORES
from tests.support.tools import TRUTH as TOOLS_TRUTH

SCORES, TRUTH = synthetic(60)


def start(project, scores, truth, *flags):
    out = project.folder / "configs" / "audit.toml"
    paths = str(project.file("scores", scores)), str(project.file("truth", truth))
    result = write_starter_config(*paths, out, True, flags)
    with redirect_stdout(io.StringIO()) as said:
        show_init(result)
    return project.measure(load_config(out))[0], tomllib.loads(out.read_text()), said.getvalue()


def choices(project, scores, truth, *flags):
    """The values of --set in each choice that `init` offers as it stops."""
    with pytest.raises(UnansweredError) as caught:
        start(project, scores, truth, *flags)
    assert not (project.folder / "configs").exists()
    return [shlex.split(line)[1::2] for line in caught.value.problems if line.startswith("    --set")]


def right_counts(project):
    return counts_by_label(project.report(SCORES, TRUTH))


def renamed(columns, pattern, id_="id"):
    return table(columns).rename({"id": id_} | {name: pattern.format(name) for name in columns})


@pytest.mark.parametrize(
    "scores",
    [
        SCORES,
        renamed(SCORES, "prob_{}", "concept-id").with_columns(title=pl.format("About {}", "concept-id")),
        renamed(SCORES, "{} score").with_row_index("").write_csv(separator=";", decimal_comma=True),
        table(SCORES).with_columns(year=2020 + pl.int_range(60) % 3),
        as_long(SCORES),
        as_records(as_long(SCORES)),
    ],
)
@pytest.mark.parametrize(
    "truth",
    [
        table(TRUTH).reverse().with_columns(by=pl.lit("team")),
        renamed(TRUTH, "is_{}", "Item").write_csv(),
        as_lists(TRUTH).with_columns(pl.col("tags").list.join("|")).write_csv(),
        as_long(TRUTH, "answer"),
    ],
)
def test_the_config_runs_as_it_is(project, scores, truth):
    assert counts_by_label(start(project, scores, truth)[0]) == right_counts(project)


def test_a_label_that_the_model_lacks_is_left_out_only_on_the_users_word(project):
    truth = TRUTH | {"checked twice": np.arange(60) % 2}
    _, config, said = start(project, SCORES, truth, *choices(project, SCORES, truth)[0])
    assert config["labels"] == list(SCORES)
    assert 'Left out: "checked twice"' in said


@pytest.mark.parametrize("scores", [table(SCORES), table(TRUTH), as_lists(TRUTH)])
def test_text_that_both_files_share_is_not_taken_for_labels(project, scores):
    shared = {
        "title": pl.format("On {}, and more of {}", "id", "id"),
        "site": pl.format("site {}", pl.int_range(60) % 9),
    }
    report, config, _ = start(project, scores.with_columns(**shared), table(TRUTH).with_columns(**shared))
    assert ([each.label for each in report.labels], config["items"]) == (list(TRUTH), {"title": "title"})


def test_no_label_is_dropped_for_its_name(project):
    report = start(project, {"Heat": [0.9, 0.1], "No smoking": [0.1, 0.9]}, {"tags": ["Heat", "No smoking"]})[0]
    assert [each.label for each in report.labels] == ["Heat", "No smoking"]


OPEN = {"a": [2.5, -1.5, 0.5]}, {"a": [1, 0, None, 1]}


def test_all_open_questions_come_at_once_with_the_figures_of_each_reading(project):
    with pytest.raises(UnansweredError, match=r"means no: .* precision 50.0%(?s:.*)nobody looked: .* precision 100.0%"):
        start(project, *OPEN)
    offers = choices(project, *OPEN)
    assert offers == [
        ["truth.blank=negative"],
        ["truth.blank=unreviewed"],
        ["truth.unscored=missed"],
        ["truth.unscored=skip"],
    ]
    report, config, said = start(project, *OPEN, *offers[0], *offers[2])
    assert (counts_by_label(report), config["decision"]["cutoff"]) == ({"a": (1, 1, 1, 1)}, 0)
    assert "Please check decision.cutoff" in said


def test_a_terminal_is_asked_until_it_gives_a_choice(project):
    files = [project.file(name, each) for name, each in zip("st", OPEN, strict=True)]
    ours, theirs = pty.openpty()
    os.write(ours, b"\n7\n2\n1\n")
    subprocess.run([*COMMAND, "init", *files], stdin=theirs, stderr=theirs, cwd=project.folder, check=True, timeout=120)
    for end in (ours, theirs):
        os.close(end)
    truth = load_config(project.folder / "audit.toml").truth
    assert (truth.blank, truth.unscored) == ("unreviewed", "missed")


def test_ids_that_nearly_match_are_not_given_up_for_the_rows_positions(project):
    truth = table(TRUTH).reverse().with_columns(pl.col("id").str.to_uppercase()).rename({"id": "Dataset"})
    assert counts_by_label(start(project, SCORES, truth, *choices(project, SCORES, truth)[0])[0]) == right_counts(
        project
    )


def test_long_files_with_the_same_columns(project):
    scores, truth = (as_long(each, "Confidence") for each in (SCORES, TRUTH))
    assert counts_by_label(start(project, scores, truth.cast({"Confidence": int}))[0]) == right_counts(project)


def test_a_missing_header_does_not_eat_an_item(project):
    lists = (as_lists(each).with_columns(pl.col("tags").list.join(",")) for each in (FLAGGED, TRUTH))
    files = [each.write_csv(include_header=False, separator="\t") for each in lists]
    first, _, second, _ = choices(project, *files)
    assert counts_by_label(start(project, *files, *first, *second)[0]) == right_counts(project)


def test_an_arrays_order_is_asked_for_where_it_could_be_either(project):
    np.save(scores := project.folder / "scores.npy", np.array(list(SCORES.values())).T)
    truth = pl.DataFrame(TRUTH).select(reversed(TRUTH))
    _, alphabetical = choices(project, scores, truth)
    assert counts_by_label(start(project, scores, truth, *alphabetical)[0]) == right_counts(project)


def test_an_array_and_a_truth_without_ids(project):
    np.save(project.folder / "scores.npy", np.array(list(SCORES.values())).T)
    report, config, _ = start(project, project.folder / "scores.npy", pl.DataFrame(TRUTH))
    assert (config["predictions"]["id"], counts_by_label(report)) == (
        False,
        counts_by_label(project.report(SCORES, TRUTH)),
    )


def test_a_key_of_two_columns(project):
    key = {"site": ["north", "south"] * 30, "number": np.arange(60) // 2}
    config = start(project, pl.DataFrame(key | SCORES), pl.DataFrame(key | TRUTH))[1]
    assert config["predictions"]["id"] == ["site", "number"]


def test_the_sheet_that_has_the_labels_is_found(project):
    book = openpyxl.Workbook()
    for sheet, rows in (
        (book.active, [["id", "who"], ["item-0", "team"]]),
        (book.create_sheet("R&D"), [["id", "a"], ["item-0", "x"]]),
    ):
        for row in rows:
            sheet.append(row)
    book.save(project.folder / "truth.xlsx")
    assert start(project, {"a": [0.9]}, project.folder / "truth.xlsx")[1]["truth"]["sheet"] == "R&D"


def test_it_overwrites_only_when_told_to(project):
    paths = str(project.file("scores", SCORES)), str(project.file("truth", TRUTH))
    out = project.file("audit.toml", "mine")
    with pytest.raises(AuditError, match="--force"):
        write_starter_config(*paths, out, False)
    assert out.read_text() == "mine"
    write_starter_config(*paths, out, True)
    assert load_config(out).minimums.precision == 0.9


def test_files_that_have_nothing_in_common(project):
    with pytest.raises(AuditError, match="no label in common"):
        start(project, SCORES, {"other": TRUTH["label 0"]})


@pytest.mark.parametrize("is_one_file", [False, True])
@pytest.mark.parametrize("is_yes_no", [False, True])
def test_a_copy_of_the_truth_is_not_taken_for_the_predictions(project, is_one_file, is_yes_no):
    answers = {f"pred_{name}": column >= 0.5 if is_yes_no else column for name, column in SCORES.items()}
    both = project.file("both", TRUTH | answers)
    report = start(project, both, both if is_one_file else TRUTH)[0]
    assert counts_by_label(report) == right_counts(project)


def test_the_config_has_places_for_curators_answers(project):
    written = start(project, SCORES, TRUTH)[1]
    assert (written["ledger"], written["publish"]["answers"]) == ("audit.ledger", "audit-answers")
    assert (project.folder / "configs" / written["truth"]["corrections"]).is_dir()


def test_answers_in_other_words_are_not_all_taken_for_yes(project):
    truth = as_long(TRUTH).with_columns(value=pl.when("value").then(pl.lit("oui")).otherwise(pl.lit("non")))
    assert ['truth.words.no=["non"]', 'truth.words.yes=["oui"]'] in choices(project, SCORES, truth)


def test_a_row_counter_is_the_last_choice_for_an_id(project):
    scores, truth = (frame.rename({"id": "doi"}).with_row_index() for frame in (table(SCORES), table(TRUTH).reverse()))
    assert start(project, scores, truth)[1]["predictions"]["id"] == "doi"


def test_a_shuffled_index_is_matched_and_pointed_out(project):
    scores, truth = (pl.DataFrame(columns).with_row_index("") for columns in (SCORES, TRUTH))
    report, _, said = start(project, scores.write_csv(), truth.reverse().write_csv())
    assert counts_by_label(report) == right_counts(project)
    assert "Please check predictions.id" in said


def test_scores_up_to_a_hundred_get_a_cutoff_of_fifty(project):
    assert start(project, {"a": [91.5, 3.5]}, {"a": [1, 0]})[1]["decision"]["cutoff"] == 50


FLAGGED = {name: column >= 0.5 for name, column in SCORES.items()}
MODEL_LISTS, TRUE_LISTS = (as_lists(columns)["tags"] for columns in (FLAGGED, TRUTH))
TOOLS_FLAGS = {"Prodigy": ["truth.where.answer=accept"], "fastText": ['predictions.header=["line"]']}


@pytest.mark.parametrize("tool", SHAPES)
def test_it_finds_the_keys_for_each_tools_output(project, tool):
    report = start(project, *SHAPES[tool].write(project)[0], *TOOLS_FLAGS.get(tool, ()))[0]
    assert counts_by_label(report) == counts_by_label(project.report(TOOLS_SCORES, TOOLS_TRUTH))


@pytest.mark.parametrize(("theirs", "ours"), [("y_true", "y_pred"), ("labels", "suggestion"), ("gold", "tags")])
def test_names_tell_the_model_from_the_truth_in_one_file(project, theirs, ours):
    both = project.file("both", {theirs: TRUE_LISTS, ours: MODEL_LISTS})
    assert counts_by_label(start(project, both, both)[0]) == right_counts(project)


def test_one_long_file_with_both_values(project):
    both = project.file("both", as_long(TRUTH, "y_true").with_columns(y_pred=as_long(FLAGGED)["value"]))
    assert counts_by_label(start(project, both, both, *choices(project, both, both)[1])[0]) == right_counts(project)


def test_contents_tell_a_copy_of_the_truth_and_what_else_could_serve_is_said(project):
    report, _, said = start(project, {"a": TRUE_LISTS, "b": MODEL_LISTS}, TRUTH)
    assert counts_by_label(report) == right_counts(project)
    assert "Could also hold the predictions: --set predictions.tags=a" in said


def test_predictions_that_equal_the_truth_are_pointed_out(project):
    assert "may be a copy" in start(project, {"tags": TRUE_LISTS}, TRUTH)[2]
    assert "may be a copy" not in start(project, {"tags": MODEL_LISTS}, TRUTH)[2]


def test_twins_are_left_to_the_user_whose_choice_settles_it(project):
    both = project.file("both", {"left side": TRUE_LISTS, "it's right": MODEL_LISTS})
    first, second = choices(project, both, both)
    assert first == ["predictions.tags=left side"]
    assert counts_by_label(start(project, both, both, *second)[0]) == right_counts(project)


def test_two_models_scores_are_left_to_the_user(project):
    others = synthetic(60, model=1)[0]
    side_by_side = renamed(others, "svm_{}").join(renamed(SCORES, "net_{}"), "id")
    stacked = pl.concat(
        as_long(each).with_columns(method=pl.lit(name)) for name, each in (("1", others), ("2", SCORES))
    )
    offers = [choices(project, scores, TRUTH)[1] for scores in (side_by_side, stacked)]
    for scores, offer in zip((side_by_side, stacked), offers, strict=True):
        assert counts_by_label(start(project, scores, TRUTH, *offer)[0]) == right_counts(project)


def test_two_ids_that_pair_the_rows_differently_are_left_to_the_user(project):
    scores, truth = (
        frame.rename({"id": "ref"}).with_row_index("id") for frame in (table(SCORES), table(TRUTH).reverse())
    )
    _, by_ref = choices(project, scores, truth)
    assert counts_by_label(start(project, scores, truth, *by_ref)[0]) == right_counts(project)


def test_a_truth_that_holds_only_suggestions_needs_the_users_word(project):
    with pytest.raises(AuditError, match=r"(?s)look like a model's output.*--set truth.tags=suggestion"):
        start(project, SCORES, {"suggestion": TRUE_LISTS})
    report = start(project, SCORES, {"suggestion": TRUE_LISTS}, "truth.tags=suggestion")[0]
    assert counts_by_label(report) == right_counts(project)


def test_the_order_of_a_vector_is_asked_for_rather_than_the_truths_copy_taken(project):
    scores = {"labels": TRUE_LISTS, "probs": np.array(list(SCORES.values())).T.tolist()}
    with pytest.raises(AuditError, match=r"predictions\.names="):
        start(project, scores, as_lists(TRUTH))
    report = start(project, scores, as_lists(TRUTH), f"predictions.names={list(SCORES)}")[0]
    assert counts_by_label(report) == right_counts(project)


@pytest.mark.parametrize("name", ["scores/{}.parquet", "scores/topic={}/part-0.parquet"])
def test_labels_are_found_in_the_names_of_files_and_folders(project, name):
    for label, column in SCORES.items():
        project.file(name.format(label), {"score": column})
    assert counts_by_label(start(project, project.folder / "scores", TRUTH)[0]) == right_counts(project)


@pytest.mark.parametrize("separator", ["#", " "])
def test_other_separators_are_found(project, separator):
    flagged = {name: column >= 0.5 for name, column in TOOLS_SCORES.items()}
    texts = (as_lists(each).with_columns(pl.col("tags").list.join(separator)) for each in (flagged, TOOLS_TRUTH))
    flags = ["predictions.separator= ", "truth.separator= "] * (separator == " ")
    assert [each.label for each in start(project, *texts, *flags)[0].labels] == NAMES


@pytest.mark.parametrize("scores", [renamed(SCORES, "prob_{}"), table(SCORES).with_columns(year=2020), as_long(SCORES)])
def test_predictions_alone_give_a_config_for_sample(project, scores):
    out, sheet = project.folder / "audit.toml", project.folder / "sheet.csv"
    write_starter_config(str(project.file("scores", scores)), None, out, False)
    write_sample(load_config(out), 20, sheet, 0, None)
    columns = pl.read_csv(sheet).columns
    assert [name for name in columns if "label" in name or name == "year"] == list(SCORES)


def test_a_lone_yes_or_no_whose_name_says_nothing_is_asked_about(project):
    truth = as_long(TRUTH).filter("value").select("id", "label", is_deleted=pl.int_range(pl.len()) % 9 == 0)
    assert choices(project, SCORES, truth) == [
        ["truth.value=is_deleted"],
        ["truth.value=false"],
        ["truth.blank=negative"],
        ["truth.blank=unreviewed"],
    ]


def test_the_confidence_in_a_decision_is_not_taken_for_a_score(project):
    scores = as_long(FLAGGED, "predicted").with_columns(confidence=0.5 + (as_long(SCORES)["value"] - 0.5).abs())
    assert counts_by_label(start(project, scores, TRUTH)[0]) == right_counts(project)


def test_records_are_read_whole_rather_than_by_their_paths(project):
    assert start(project, as_records(as_long(SCORES)), TRUTH)[1]["predictions"]["tags"] == "tags"


def test_a_given_where_may_look_into_lists(project):
    truth = {"tags": TRUE_LISTS, "status": [["submitted"]] * 60}
    assert counts_by_label(start(project, SCORES, truth, "truth.where.status=submitted")[0]) == right_counts(project)


def test_a_column_of_values_may_be_overruled(project):
    truth = as_long(TRUTH).filter("value")
    assert start(project, SCORES, truth, "truth.value=false")[1]["truth"]["value"] is False


@pytest.mark.parametrize(
    ("truth", "says"),
    [
        (None, "Curators would see bare ids"),
        (None, "The first round has 1,000 items to review."),
        (slice(None, None, 50), 'takes about 3,400 reviews, most of all for "rare"'),
        (slice(None), "set [minimums] confidence = 0.975"),
    ],
)
def test_it_says_what_a_proof_will_take(portal, truth, says):
    items = table({"common": [n % 3 == 0 for n in range(20_000)], "rare": [n % 20 == 1 for n in range(20_000)]})
    files = [portal.file("scores", items.with_columns(pl.col("common", "rare") * 0.8 + 0.1))]
    files += [portal.file("answers", items[truth])] if truth else []
    assert says in portal.call("init", *files).stdout


def test_a_column_that_corrects_a_label_is_not_left_out_unawares(project):
    with pytest.raises(UnansweredError, match='If "label 0 corrected" corrects "label 0", copy its answers'):
        start(project, SCORES, TRUTH | {"label 0 corrected": [0, None, None] * 20})


@pytest.mark.parametrize(
    ("flag", "value"), [("truth.max_new=0.2", 0.2), ("truth.tags=2024", "2024"), ("decision.cutoff=50", 50)]
)
def test_digits_in_a_flag_are_a_number_only_where_the_key_takes_one(flag, value):
    assert parse_flag(flag).value == value


@pytest.mark.parametrize("place", ["own columns", "beside", "named", "typed"])
def test_predictions_alone_give_a_config_that_is_ready_and_shows_titles(project, place):
    scores = table(SCORES)
    facts = scores.select(
        ref="id",
        EntryTitle=pl.format("On {}", "id"),
        page=pl.format("https://example.org/{}", "id"),
        abstract=pl.format("All of {}", "id"),
    )
    if place == "own columns":
        scores = scores.hstack(facts.drop("ref")).with_columns(model_name=pl.lit("v1"))
    catalogue = str(project.file("catalog" if place == "beside" else "facts", facts))
    given = {"named": {"catalogue": catalogue}, "typed": {"ask_for_path": lambda _: catalogue}}.get(place, {})
    write_starter_config(
        str(project.file("scores", scores)), None, out := project.folder / "audit.toml", False, **given
    )
    config = load_config(out)
    (sheet,) = plan_round(config, RoundRequest()).written.shares
    assert pl.read_csv(sheet).columns[:4] == ["id", "EntryTitle", "page", "abstract"]
    assert config.decision.is_auto and config.publish.path


def test_predictions_alone_get_chosen_cutoffs_on_any_scale_and_no_title_as_their_id(project):
    logits = table(SCORES).select(pl.exclude("id") * 9 - 7)
    rows = pl.int_range(logits.height, eager=True)
    keys = pl.DataFrame(
        {"set": "set-" + (rows % 3).cast(pl.String), "row": rows // 3, "title": "On " + rows.cast(pl.String)}
    )
    write_starter_config(
        str(project.file("scores", keys.hstack(logits))), None, out := project.folder / "a.toml", False
    )
    config = load_config(out)
    assert (config.decision.cutoff, config.predictions.id, config.items.title) == ("auto", ["set", "row"], "title")
