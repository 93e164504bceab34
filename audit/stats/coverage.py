"""How much of a corpus that has grown is left uncovered by its truth. docs/statistics.md has the method."""

from dataclasses import dataclass

from audit.stats.intervals import binomial_cdf

_UNLIKELY = 0.001


@dataclass(frozen=True)
class ReviewSpread:
    """How the reviewed items lie to the frame from which the truth could have been drawn."""

    outside: float  # their share outside it, by weight
    trials: float  # the effective number of reviews behind that share

    def made_up(self, outside: float) -> float:
        """How well the items outside the frame, whose share that is, are reviewed beside the rest: from 0 to 1."""
        if self.outside == 1 or not outside:
            return 1
        return min(1, self.outside * (1 - outside) / (outside * (1 - self.outside)))

    def falls_short_of(self, outside: float) -> bool:
        """Whether a fair sample would hardly have had so few reviews outside the frame."""
        return bool(binomial_cdf(self.outside * self.trials, self.trials, outside) < _UNLIKELY)


def is_passed_over(share: float, reviews: float, slices: int) -> bool:
    """Whether a fair sample would hardly have missed a slice with this share of the corpus, among so many slices."""
    return bool(slices * (1 - share) ** reviews < _UNLIKELY)
