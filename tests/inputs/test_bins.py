import numpy as np
import pytest

from audit.common.errors import AuditError
from tests.support.texts import with_outcomes

BINS = {"bins": {"Age": [5, 18, 100]}}


def slices(report):
    return [(each.value, each.items) for each in report.slices]


def test_numbers_fall_into_slices_in_their_own_order(project):
    scores, truth = with_outcomes(8, age=["4,5", "5", "17,9", "18", "100", "250", "NA", None])
    report = project.report(scores, truth.write_csv(separator=";"), items=BINS | {"slices": ["age"]})
    assert slices(report) == [
        ("under 5", 1),
        ("5 to under 18", 2),
        ("18 to under 100", 1),
        ("100 or more", 2),
        ("(blank)", 2),
    ]


def test_a_single_precision_number_on_an_edge_is_in_the_slice_above(project):
    inputs = with_outcomes(1, share=np.array([0.7], np.float32))
    assert slices(project.report(*inputs, items={"bins": {"share": [0.7]}})) == [("0.7 or more", 1)]


def test_a_bin_takes_minimums_and_waivers(project):
    inputs = with_outcomes(30, 0, 30, age=[50] * 30 + [3] * 30)
    sections = {"items": BINS, "minimums": {"slices": {"recall": 0.5}}}
    assert 'where Age is "under 5"' in project.report(*inputs, **sections).summary
    waiver = {
        "label": "a",
        "slice": {"column": "age", "value": "under 5"},
        "until": "2099-01-01",
        "by": "x",
        "why": "y",
    }
    assert project.report(*inputs, **sections, waivers=[waiver]).verdict == "pass"


@pytest.mark.parametrize("cell", ["058Y", "50%"])
def test_text_among_the_numbers_is_an_error(project, cell):
    assert f'"{cell}"' in project.refusal(*with_outcomes(2, age=["58", cell]), items=BINS)


@pytest.mark.parametrize("edges", [[], [40, 18], [18, 18]])
def test_edges_must_rise(project, edges):
    with pytest.raises(AuditError, match="numbers that rise"):
        project.config(*with_outcomes(1, age=[1]), items={"bins": {"age": edges}})
