"""A seeded, synthetic corpus in which the newest model's averages pass while a label fails at any cut-off."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.random import Generator

from audit.commands.demo import subjects
from audit.commands.demo.subjects import DEMO_LABELS, POLAR, SUBJECTS
from audit.common.arrays import Floats, Ints, Mask

_ITEMS = 52_000
_REVIEWED = 4_000
_SEED = 1
_DOUBTFUL = (0.8, 0.995)
_OVERLOOKED = 0.01  # the share of true labels that the truth lacks, for curators to find among the false alarms


@dataclass(frozen=True)
class _Model:
    """Scores in log-odds: `skill` above zero where a label applies and as far below where it does not, plus noise."""

    skill: float
    timid: dict[str, float] = field(default_factory=dict)  # lowers all of a label's scores
    tempted: dict[str, float] = field(default_factory=dict)  # raises them where the subject only resembles the label


_MODELS = {
    "v1": _Model(skill=3.2),
    "v2": _Model(skill=4.2, timid={subjects.HEAT: 0.5}),
    "v3": _Model(skill=4.7, timid={subjects.HEAT: 2.8}, tempted={subjects.FLOODING: 6.6}),
}


@dataclass(frozen=True)
class SyntheticCorpus:
    """The demo's tables."""

    catalog: pl.DataFrame
    truth: pl.DataFrame
    predictions: dict[str, pl.DataFrame]  # by model, oldest first
    answers: pl.DataFrame  # to any queue of the label that no cut-off rescues


def synthesize() -> SyntheticCorpus:
    """Makes the demo's tables, which are the same every time."""
    random = np.random.default_rng(_SEED)
    # The polar archive is kept small, to show what becomes of a slice with too few items.
    frequency = np.array([0.5 if subject.archive == POLAR else 1 if subject.labels else 2 for subject in SUBJECTS])
    kinds = random.choice(len(SUBJECTS), _ITEMS, p=frequency / frequency.sum())
    applies = np.array([[label in subject.labels for label in DEMO_LABELS] for subject in SUBJECTS])[kinds]
    resembles = np.array([[label == subject.resembles for label in DEMO_LABELS] for subject in SUBJECTS])[kinds]
    # Items that are hard for one model tend to be hard for the next.
    difficulty = random.normal(0, 1.6, applies.shape)

    catalog = _catalog(kinds, random)
    ids = catalog.select("id")
    truth = _truth(ids, applies, random)
    scores = {
        name: ids.hstack(_scores(model, applies, resembles, difficulty, random)) for name, model in _MODELS.items()
    }
    is_true = pl.Series(applies[:, DEMO_LABELS.index(subjects.FLOODING)])
    answers = ids.with_columns(
        label=pl.lit(subjects.FLOODING), label_applies=is_true.replace_strict({True: "yes", False: "no"})
    )
    is_doubtful = scores["v3"][subjects.FLOODING].is_between(*_DOUBTFUL)
    return SyntheticCorpus(catalog, truth, scores, answers.filter(is_doubtful))


def _catalog(kinds: Ints, random: Generator) -> pl.DataFrame:
    def any_of(words: tuple[str, ...]) -> pl.Series:
        return pl.Series(words).gather(random.integers(len(words), size=_ITEMS))

    parts = pl.DataFrame(
        {
            "id": "SYN-" + pl.Series(np.arange(1, _ITEMS + 1)).cast(pl.String).str.zfill(5),
            "product": any_of(subjects.PRODUCTS),
            "subject": pl.Series([subject.title for subject in SUBJECTS]).gather(kinds),
            "region": any_of(subjects.REGIONS),
            "start": random.integers(1980, 2012, _ITEMS),
            "end": random.integers(2012, 2026, _ITEMS),
            "home": pl.Series([subject.archive for subject in SUBJECTS]).gather(kinds),
            "elsewhere": any_of(tuple(archive for archive in subjects.ARCHIVES if archive != POLAR)),
            "at_home": random.random(_ITEMS) < 0.6,
        }
    )
    return parts.select(
        "id",
        title=pl.format("{} {}, {}, {}-{}", "product", "subject", "region", "start", "end"),
        url=pl.format("https://example.org/data-sets/{}", "id"),
        archive=pl.when("at_home").then("home").otherwise("elsewhere"),
    )


def _truth(ids: pl.DataFrame, applies: Mask, random: Generator) -> pl.DataFrame:
    sample = np.sort(random.choice(_ITEMS, _REVIEWED, replace=False))
    noticed = applies[sample] & (random.random((_REVIEWED, len(DEMO_LABELS))) >= _OVERLOOKED)
    names = np.array(DEMO_LABELS)
    return ids[sample].with_columns(labels=pl.Series([";".join(names[row]) or subjects.NONE_LABEL for row in noticed]))


def _scores(model: _Model, applies: Mask, resembles: Mask, difficulty: Floats, random: Generator) -> pl.DataFrame:
    log_odds = np.where(applies, model.skill - 0.5, -model.skill - 1) + difficulty + random.normal(0, 1, applies.shape)
    log_odds += resembles * np.array([model.tempted.get(label, 1.5) for label in DEMO_LABELS])
    log_odds -= np.array([model.timid.get(label, 0) for label in DEMO_LABELS])
    scores = 1 / (1 + np.exp(-log_odds))
    with_none = np.column_stack([scores, 1 - scores.max(axis=1)])
    return pl.DataFrame(with_none.astype(np.float32), schema=[*DEMO_LABELS, subjects.NONE_LABEL], orient="row")
