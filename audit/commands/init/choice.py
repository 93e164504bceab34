"""Weighs every way in which the inputs could fit together. Where the evidence does not decide, it asks."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from audit.commands.init.guess import Guess, InputGuess
from audit.commands.init.keys import Key, own_keys, shared_keys
from audit.commands.init.layouts import Evidence, layouts_of
from audit.commands.init.profile import Profile, profiles_of
from audit.common.errors import AuditError, Problems
from audit.common.questions import Question
from audit.common.wording import count, quoted
from audit.config.schema import Config
from audit.config.writing import as_flags
from audit.readers.file import File
from audit.readers.format import ReadOptions, Staging
from audit.readers.npy import NPY, NPZ

LAYOUT_KEYS = ("columns", "tags", "label", "vector")
_MOST_SHOWN = 8


@dataclass(frozen=True)
class Choice:
    """The likeliest guess, and the readings that could also have served."""

    guess: Guess
    others: list[InputGuess]
    is_copy: bool  # the predictions say exactly what the truth says


def choose(given: Config, staging: Staging) -> Choice:
    """Chooses among the readings that agree with what is `given`: the paths, and any keys that the user set."""
    models, truths = _open_profiles(given, staging)
    guesses = [each for each in _guesses(given, models, truths) if each.shared]
    if not guesses:
        raise AuditError(_nothing_found([*models[:1], *truths[:1]]))
    is_copy = [
        each.truth and each.truth not in each.misnamed and each.predictions.says_the_same_as(each.truth)
        for each in guesses
    ]
    copies = {each.predictions for each, copied in zip(guesses, is_copy, strict=True) if copied}
    # A reading explains the files by the labels that they then share. Text that both have shares many, in vain.
    most = max(
        len(each.shared) * bool(each.predictions.layout.evidence and each.predictions not in copies) for each in guesses
    )
    merits = {each: _merit(each, each.predictions in copies, most) for each in guesses}
    best = max(guesses, key=lambda each: (merits[each], _neatness(each)))
    likely = [each for each in guesses if 2 * len(each.shared) > len(best.shared) and merits[each][0]]
    _refuse_rivals(best, [each for each in likely if merits[each] == merits[best]])
    _refuse_doubts(best, given)
    others = _other_readings(best, [each for each in likely if not (each.nameless or each.has_only_numbers)])
    return Choice(best, others, best.predictions in copies)


def _open_profiles(given: Config, staging: Staging) -> tuple[list[Profile], list[Profile]]:
    """An array is opened last, as the other input's columns may name its own."""
    sections = {name: keys for name in ("predictions", "truth") if (keys := getattr(given, name)).path}
    arrays = [name for name, keys in sections.items() if File("", keys.path).suffix in NPY.suffixes + NPZ.suffixes]
    profiles: dict[str, list[Profile]] = {}
    for name in sorted(sections, key=arrays.__contains__):
        keys = sections[name]
        if name in arrays and not (keys.names or given.labels):
            others = [each[0] for each in profiles.values()]
            columns = [own.header[at] for own in others for at in sorted(own.scores | own.answers - own.ids.keys())]
            raise AuditError(_ask_for_names(f"column of {Path(keys.path).name}", name, columns, has_order=True))
        profiles[name] = profiles_of(keys.path, ReadOptions(staging, name, labels=keys.names or given.labels), keys)
    Problems(_ask_for_header(own) for each in profiles.values() for own in each if own.lacks_a_header).raise_any()
    return profiles["predictions"], profiles.get("truth", [])


def _guesses(given: Config, models: list[Profile], truths: list[Profile]) -> Iterator[Guess]:
    if not truths:
        yield from (Guess(each, None) for model in models for key in own_keys(model) for each in _readings(model, key))
    is_one_file = len({Path(each.path or "").resolve() for each in (given.predictions, given.truth)}) == 1
    for model, truth in product(models, truths):
        is_one_table = is_one_file and (model.keys.sheet, model.keys.where) == (truth.keys.sheet, truth.keys.where)
        for keys in shared_keys(model, truth):
            for ours, theirs in product(_readings(model, keys[0]), _readings(truth, keys[1])):
                guess = Guess(ours, theirs)
                own, others = (side.columns_of(guess.shared) for side in guess.sides)
                is_read_twice = is_one_table and own & others and "label" not in ours.layout.keys
                if not (is_read_twice or (theirs.layout.is_dense and theirs.layout.columns <= truth.scores)):
                    yield guess


def _readings(profile: Profile, key: Key) -> list[InputGuess]:
    given = {name: getattr(profile.keys, name) for name in profile.keys.model_fields_set & {*LAYOUT_KEYS}}
    layouts = layouts_of(profile, key)
    found = [each for each in layouts if given.items() <= ({"columns": "{label}"} | each.keys).items()]
    if not found and (tags := given.get("tags")):  # several columns, or chosen records, stand behind a plain one
        plain = tags[0] if isinstance(tags, list) else ".".join(step for step in tags.split(".") if "=" not in step)
        found = [each for each in layouts if each.keys.get("tags") == plain]
    return [InputGuess(profile, key, layout) for layout in found]


def _merit(guess: Guess, is_copy: bool, most_labels: int) -> tuple[int, ...]:
    """What decides between guesses, weightiest first. Guesses of equal merit are the user's to choose from."""
    model = guess.predictions
    truth = guess.sides[-1]
    evidence = model.evidence_for(guess.shared)
    is_shared_text = is_copy and evidence is Evidence.TEXT  # such as a title that both files have
    explains = 2 * len(guess.shared) > most_labels and not is_shared_text
    # Embeddings and tokens are vectors and numbers too, so without names only their own name speaks for them.
    is_stray = any(side.layout.leaning == 0 for side in guess.nameless)
    naming = model.layout.leaning - (truth.layout.leaning if guess.truth else 0)
    truth_evidence = min(truth.layout.evidence, Evidence.LABELS)
    has_words = not guess.has_only_numbers
    return explains, -len(guess.misnamed), not is_copy, not is_stray, evidence, naming, truth_evidence, has_words


def _neatness(guess: Guess) -> tuple[int, ...]:
    repeating = sum(side.layout.is_dense and not side.profile.is_unique(side.key) for side in guess.sides)
    patterns = sum("columns" in side.layout.keys for side in guess.sides)
    return -len(guess.nameless), len(guess.shared), -repeating, -patterns


def _other_readings(best: Guess, guesses: list[Guess]) -> list[InputGuess]:
    """The readings in these guesses that take their answers from other columns than the best one does."""
    others: dict[tuple[object, ...], InputGuess] = {}
    for guess in sorted(guesses, key=_neatness, reverse=True):
        for own, other in zip(best.sides, guess.sides, strict=True):
            columns = other.columns_of(guess.shared)
            if other.profile is not own.profile or not columns & own.columns_of(best.shared):
                others.setdefault((other.profile, columns), other)
    return list(others.values())[:_MOST_SHOWN]


def _refuse_rivals(best: Guess, equals: list[Guess]) -> None:
    others = _other_readings(best, [each for each in equals if len(each.nameless) == len(best.nameless)])
    for own in best.sides:
        section = own.profile.section
        rivals = [each for each in others if each.profile.section == section and each.keys != own.keys]
        if rivals := [each for each in rivals if not (each.says_the_same_as(own) or each.adds_to(own))]:
            readings = {f"it is {quoted(each.keys.values())}": each.keys for each in (own, *rivals)}
            raise AuditError(Question(f"Nothing says what holds the {section} in {own.profile.table.name}.", readings))


def _refuse_doubts(best: Guess, given: Config) -> None:
    for side in (side for side in best.misnamed if not side.profile.keys.model_fields_set & {*LAYOUT_KEYS}):
        other = "the truth" if side is best.predictions else "a model's output"
        cause = f"The only labels found in {side.profile.table.name} look like {other}. The predictions come first."
        raise AuditError(Question(cause, {f"they do hold the {side.profile.section}": side.keys}))
    for side in (side for side in best.nameless if not (side.layout.places and given.labels)):
        what = f"{'place' if side.layout.places else 'number'} of {quoted(side.layout.keys.values())}"
        names = [name for other in best.sides for bare, name in other.layout.names.items() if bare in best.shared]
        names = names if len(best.nameless) < len(best.sides) else []
        has_order = any(each.layout.by_column for each in best.sides)
        raise AuditError(_ask_for_names(f"{what} in {side.profile.table.name}", side.profile.section, names, has_order))


def _ask_for_names(what: str, section: str, names: list[str], has_order: bool) -> Question:
    key = f"{section}.names"
    cause = f"Nothing says which label each {what} stands for."
    readings = {"their order is alphabetical": {key: sorted(names)}} if names else {}
    if has_order and names != sorted(names):
        readings = {"they are in the other file's order": {key: names}} | readings
    return Question(
        f"{cause} Any order can be given, as in {as_flags({key: ['first', 'second']})}.",
        readings,
        is_evident=has_order and len(readings) == 1,
    )


def _ask_for_header(profile: Profile) -> Question:
    key = f"{profile.section}.header"
    first_row = profile.header[: profile.first_path]
    names = [f"column {at + 1}" for at in range(len(first_row))]
    cause = f"{profile.table.name} seems to have no header: its first row is {quoted(first_row)}."
    cause += " If it has a column for each label, give their real names."
    return Question(cause, {"that is an item": {key: names}, "it names the columns": {key: first_row}})


def _nothing_found(profiles: list[Profile]) -> str:
    lack = "no labels"
    if profiles[1:]:
        lack = "no label in common" if any(shared_keys(*profiles)) else "no id, nor number of rows, in common"
    seen = (
        f"{each.table.name} has {count(each.rows, 'row')} and the columns {quoted(each.header, 16)}"
        for each in profiles
    )
    return (
        f"`init` found {lack}: {'; '.join(seen)}. Tell it what it cannot see, as in --set truth.id=ref, or write the "
        "config by hand, where [aliases] matches names that differ."
    )
