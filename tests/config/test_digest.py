import pytest
from pydantic import Field

from audit.config.digest import digest_config
from audit.config.schema import Config, CostsSection, LabelCosts, Section, TruthSection


class Export(Section):
    path: str | None = None
    partial: bool = False


class LaterTruth(TruthSection):
    max_new: float = 0.1


class LaterLabelCosts(LabelCosts):
    currency: str = "EUR"


class LaterCosts(CostsSection):
    labels: dict[str, LaterLabelCosts] = Field(default_factory=dict)


class LaterConfig(Config):
    """A version with new sections, and new keys at every depth."""

    export: Export = Field(default_factory=Export)
    exemptions: list[Export] = Field(default_factory=list)
    guidelines: dict[str, str] | None = None
    truth: LaterTruth = Field(default_factory=LaterTruth)
    costs: LaterCosts | None = None


RULES = {"minimums": {"recall": 0.8}, "costs": {"labels": {"Heat": {"miss": 2}}}}


def digest(schema, **sections):
    return digest_config(schema.model_validate(RULES | sections).model_dump(mode="json"), schema)


def test_keys_of_a_later_version_change_nothing_while_they_are_unset():
    assert digest(LaterConfig) == digest(Config)


@pytest.mark.parametrize(
    "sections",
    [
        {"export": {"partial": True}},
        {"exemptions": [{}]},
        {"truth": {"max_new": 0.5}},
        {"costs": {"labels": {"Heat": {"miss": 2, "currency": "USD"}}}},
        {"minimums": {"recall": 0.7}},
    ],
)
def test_a_key_that_is_set_changes_it(sections):
    assert digest(LaterConfig, **sections) != digest(LaterConfig)


def test_paths_and_names_are_no_rules():
    assert digest(Config, name="other", predictions={"path": "v2.parquet", "model": "v2"}) == digest(Config)
