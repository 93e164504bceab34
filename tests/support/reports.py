"""Short ways to look at a report."""

import pytest


def counts(figures):
    return figures.tp, figures.fp, figures.fn, figures.tn


def counts_by_label(report):
    return {each.label: counts(each) for each in report.labels}


def codes(report):
    return [warning.code for warning in report.warnings]


def figures(report):
    """All of a report that does not depend on the files' names and bytes."""
    return report.model_dump(
        exclude={"run": True, "warnings": True, "comparison": {"baseline"}, "coverage": {"remembered_by"}}
    )


def assert_close(found, expected, where=""):
    if isinstance(expected, dict | list):
        assert len(found) == len(expected), where
        for key in expected if isinstance(expected, dict) else range(len(expected)):
            assert_close(found[key], expected[key], f"{where}/{key}")
    else:
        assert found == (pytest.approx(expected, rel=1e-9, abs=1e-9) if isinstance(expected, float) else expected), (
            where
        )


def message_of(report, code):
    (message,) = [warning.message for warning in report.warnings if warning.code == code]
    return message


def assert_holds(found, stored, where=""):
    """Every stored key is still there with its value. Keys may have been added."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert key in found, f"{where}/{key}"
            assert_holds(found[key], value, f"{where}/{key}")
    elif isinstance(stored, list):
        for pair in zip(found, stored, strict=True):
            assert_holds(*pair, where)
    else:
        assert found == (pytest.approx(stored, abs=1e-9) if isinstance(stored, float) else stored), where
