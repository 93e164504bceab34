"""Waivers: known failures that are kept out of the verdict until a day."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from audit.common.wording import shorten
from audit.config.schema import WaiverSection
from audit.model.checks import Check, Slice, Waiver
from audit.model.report import Notices


@dataclass(frozen=True)
class WaiverStates:
    """The config's waivers, by what became of them in one run."""

    used: list[Waiver]
    unused: list[Waiver]
    expired: list[Waiver]

    def notices(self) -> Notices:
        """The warnings about the waivers that had no effect."""
        notices = Notices()
        for each in self.expired:
            notices.add("waiver-expired", f"{each.expiry} Remove it, or ask {shorten(each.by)} to renew it.")
        for each in self.unused:
            notices.add("waiver-unused", f"The waiver of {each.subject} covers nothing that falls short. Remove it.")
        return notices


def apply_waivers(
    checks: list[Check], sections: Sequence[WaiverSection], today: date
) -> tuple[list[Check], WaiverStates]:
    """Marks each check that does not pass, and that a waiver covers today."""
    checks = list(checks)
    states = WaiverStates([], [], [])
    for waiver in map(_as_reported, sections):
        if waiver.until < today:
            states.expired.append(waiver)
            continue
        covered = [at for at, check in enumerate(checks) if check.status != "pass" and waiver.covers(check)]
        (states.used if covered else states.unused).append(waiver)
        for at in covered:
            checks[at] = checks[at].model_copy(update={"waived": True})
    return checks, states


def _as_reported(section: WaiverSection) -> Waiver:
    where = Slice(**dict(section.slice)) if section.slice else None
    return Waiver(**section.model_dump(exclude={"average", "slice"}), scope=section.average or "label", slice=where)
