"""Why ids that should match do not, where they nearly do."""

from collections.abc import Callable, Mapping

from audit.common.questions import Question
from audit.common.wording import count
from audit.config.schema import Config
from audit.dataset.join_stats import JoinStats, JoinTopic
from audit.inputs.near import describe_difference, near_pairs
from audit.inputs.opening import Inputs
from audit.model.terms import Role


def join_problems(
    config: Config, names: Mapping[Role, str], join_stats: JoinStats, reopen: Callable[[], Inputs]
) -> list[str]:
    """What matching found that must stop the audit. Ids that nearly match come first, as they may explain the rest."""
    is_harmless = config.truth.unscored == "missed" and join_stats.shared("truth")  # which flatters no model
    lacking: dict[Role, bool] = {
        "truth": bool(join_stats["truth", JoinTopic.UNSCORED]) and not is_harmless and config.truth.loose_ids is None,
        "items": "items" in names and not join_stats.shared("items") and config.items.loose_ids is None,
    }
    problems: list[str] = []
    for role in filter(lacking.__getitem__, lacking):
        inputs = reopen()
        if pairs := near_pairs(inputs["predictions"].distinct_ids(), inputs[role].distinct_ids()):
            ids = f"{count(len(pairs), 'id differs', 'ids differ')} from those of {names['predictions']}"
            cause = f"In {names[role]}, {ids} {describe_difference(*next(iter(pairs.items())))}."
            key = f"{role}.loose_ids"
            problems.append(Question(cause, {"they are the same items": {key: True}, "they are not": {key: False}}))
    return problems + join_stats.problems(config, names)
