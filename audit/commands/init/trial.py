"""Tries a starter config out: its problems, or else its figures and how many reviews its minimums will take."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from audit.commands.init.choice import LAYOUT_KEYS, Choice, choose
from audit.commands.init.lines import settings_for
from audit.common.errors import AuditError
from audit.common.questions import Question
from audit.common.wording import count, percent
from audit.compute.workspace import Workspace
from audit.config.loading import load_config
from audit.config.schema import Config
from audit.config.writing import Setting, as_toml
from audit.dataset.join_stats import JoinTopic
from audit.dataset.load import Dataset, load_dataset
from audit.inputs.labels import LabelSet
from audit.inputs.opening import staging_in
from audit.measure.counting import count_dataset
from audit.measure.tally import TallyOptions
from audit.sampling.needs import Need, count_tags, reviews_needed
from audit.stats.rates import RateTable

_CHOOSING_KEYS = {*LAYOUT_KEYS, "id", "sheet", "header", "where", "names", "labels"}
_MOST_SETTINGS = 40


@dataclass(frozen=True)
class Trial:
    """What a run with a config will find."""

    labels: LabelSet
    scored: int
    reviewed: int
    need: Need
    figures: str


@dataclass(frozen=True)
class Attempt:
    """How far some settings got."""

    given: list[Setting]
    settings: list[Setting]  # with those that the files gave
    choice: Choice | None = None
    trial: Trial | None = None
    problems: list[str] = field(default_factory=list)

    @property
    def keys(self) -> set[str]:
        return {each.key for each in self.settings}

    @property
    def question(self) -> Question | None:
        """The first problem that a setting could mend, and that none has failed to."""
        tried = [each[:2] for each in self.settings]
        questions = (each for each in self.problems if isinstance(each, Question) and each.readings)
        is_new = (
            each
            for each in questions
            if not any(all(pair in tried for pair in keys.items()) for keys in each.readings.values())
        )
        return next(is_new, None) if len(tried) < _MOST_SETTINGS else None


@dataclass
class Trials:
    """Tries settings on the inputs at these `locations`, each of them once. `folder` is that of the config."""

    locations: dict[str, str]
    folder: Path
    workspace: Workspace
    _attempts: dict[str, Attempt] = field(default_factory=dict)
    _choices: dict[str, Choice] = field(default_factory=dict)

    def attempt(self, given: list[Setting]) -> Attempt:
        """Completes the given settings from the files, and tries them."""
        if (text := as_toml(given)) not in self._attempts:
            choice = None
            settings = given
            try:
                choice = self._choose(given)
                settings = settings_for(choice, self.locations, self.folder, staging_in(self.workspace)) + given
                dataset = load_dataset(self._config(settings), self.workspace, with_truth="truth" in self.locations)
                self._attempts[text] = Attempt(given, settings, choice, _try_dataset(dataset, self.workspace))
            except AuditError as error:
                self._attempts[text] = Attempt(given, settings, choice, problems=error.problems)
        return self._attempts[text]

    def _choose(self, given: list[Setting]) -> Choice:
        hints = repr([each for each in given if _CHOOSING_KEYS & {*each.key.split(".")}])
        if hints not in self._choices:
            self._choices[hints] = choose(self._partial_config(given), staging_in(self.workspace))
        return self._choices[hints]

    def _config(self, settings: list[Setting]) -> Config:
        try:
            keys = tomllib.loads(as_toml(settings))
        except tomllib.TOMLDecodeError as error:
            raise AuditError(f"The keys of --set contradict each other ({error}). Give each once.") from error
        return load_config(keys, {f"{section}.path": location for section, location in self.locations.items()})

    def _partial_config(self, given: list[Setting]) -> Config:
        """The keys of a layout are left unchecked, since `value` may be given alone and `label` then be found."""
        loose = {
            f"{section}.{key}" for section in self.locations for key in (*LAYOUT_KEYS, "scores", "value", "separator")
        }
        config = self._config([each for each in given if each.key not in loose])
        for key, value, _ in (each for each in given if each.key in loose):
            section, _, key = key.partition(".")
            config = config.model_copy(update={section: getattr(config, section).model_copy(update={key: value})})
        return config


def _try_dataset(dataset: Dataset, workspace: Workspace) -> Trial:
    spec = dataset.spec
    if spec.truth:
        tally = count_dataset(dataset, TallyOptions(), workspace)
        tags = tally.tags[0].tolist()
        scored = tally.join_stats["predictions", JoinTopic.ITEMS].count
        reviewed = tally.join_stats.shared("truth")
        rates = RateTable(tally.counts.whole, len(tags))
        figures = f"{count(len(tags), 'label')} on {count(rates.audited, 'item')}"
        for metric in ("precision", "recall"):
            whole, lowest = (np.nan_to_num(rates.estimates[scope, metric].value).min() for scope in ("micro", "label"))
            figures += f", {metric} {percent(whole)}" + f" (at worst {percent(lowest)})" * (len(tags) > 1)
    else:
        tags, scored = count_tags(dataset, workspace)
        reviewed = 0
        figures = f"{count(sum(tags), 'tag')} on {count(scored, 'item')}"
    return Trial(spec.labels, scored, reviewed, reviews_needed(dataset, tags, scored), figures)
