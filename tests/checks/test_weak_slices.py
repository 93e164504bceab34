import numpy as np
import pytest

from tests.support.reports import codes
from tests.support.tables import from_counts, synthetic

SLICED = {"slices": ["site"]}


def broken(project, **minimums):
    scores, truth = from_counts(tp=476, fn=24)
    truth["site"] = ["big"] * 475 + ["small"] * 25
    return project.report(scores, truth, items=SLICED, minimums={"recall": 0.85} | minimums)


def test_a_broken_slice_is_named_beside_a_pass(project):
    report = broken(project)
    assert (report.verdict, codes(report)) == ("pass", ["weak-slice"])
    assert report.summary.endswith('on these 500 items, but recall for a is only 4.0% where site is "small".')
    assert "[minimums] slices = { recall = 0.85 }" in report.warnings[0].message


@pytest.mark.parametrize(("minimum", "verdict"), [(0.85, "fail"), (0, "pass")])
def test_a_minimum_in_slices_takes_the_warnings_place(project, minimum, verdict):
    report = broken(project, slices={"recall": minimum})
    assert (report.verdict, codes(report)) == (verdict, [])


def test_a_headline_names_the_slice_when_only_that_fails(project):
    summary = broken(project, slices={"micro": {"recall": 0.85}}).summary
    assert summary.endswith('published yet: recall over all tags falls short where site is "small".')


@pytest.mark.parametrize("recall", [0.85, 0.99])
def test_chance_and_a_shortfall_that_all_slices_share_are_quiet(project, recall):
    scores, truth = synthetic(6000, 3, noise=1.9)
    truth["site"] = [n % 40 for n in range(6000)]
    assert project.report(scores, truth, items=SLICED, minimums={"recall": recall}).warnings == []


@pytest.mark.parametrize(("families", "is_named"), [(2, False), (25, True)])
def test_a_slice_of_two_families_may_be_bad_luck(project, families, is_named):
    scores, truth = from_counts(tp=475, fn=25)
    truth |= {"site": ["big"] * 475 + ["small"] * 25, "family": [*range(25, 500), *(n % families for n in range(25))]}
    scores["a"][475:479] = [0.9] * 4
    report = project.report(scores, truth, items=SLICED | {"group": "family"}, minimums={"recall": 0.85})
    assert ("weak-slice" in codes(report)) == is_named


def test_a_slice_is_called_weaker_only_beyond_chance(project):
    random = np.random.default_rng(0)
    age = random.integers(2, 300, 9_000)
    is_caught = random.random(9_000) < 0.7

    def weaker(is_caught):
        report = project.report({"a": is_caught}, {"a": [True] * 9_000, "age": age}, items={"slices": ["age"]})
        return [each.value for each in report.slices if each.weaker]

    assert weaker(is_caught) == []
    assert weaker(is_caught & ((age != 50) | (random.random(9_000) < 0.2))) == ["50"]
