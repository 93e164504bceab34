"""Bad config and bad input. A missed minimum is a result, never an exception."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from audit.common.redaction import redact


class AuditError(Exception):
    """The work could not be done. Each of `problems` names a cause and its fix."""

    @property
    def problems(self) -> list[str]:
        return list(self.args)

    def __str__(self) -> str:
        return "\n".join(self.args)


class TransientError(AuditError):
    """A problem that may be gone in a moment, such as a dropped connection."""


class DeniedError(AuditError):
    """The credentials may not do that. A bucket also says so of an absent object, to those who may not list."""


class DamageError(AuditError):
    """A stored file is missing or damaged. A failure to reach it is not that, and must not be passed over."""


class Problems(list[str]):
    """Gathers problems, so that one message can list them all."""

    _transient = False

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """Adds the problems of an `AuditError` that the block raises, and goes on."""
        try:
            yield
        except AuditError as error:
            self._transient |= isinstance(error, TransientError)
            self.extend(error.problems)

    def raise_any(self, after: Iterable[str] = ()) -> None:
        """Raises one error with every distinct problem, and then with those `after`, if there are any of its own."""
        if self:
            raise (TransientError if self._transient else AuditError)(*dict.fromkeys([*self, *after]))


def is_disk_full(error: BaseException) -> bool:
    """Whether an error, from Python or from Polars, says that there is no room to write."""
    # Polars reports the system's error as text alone.
    by_number = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return by_number or any(text in str(error) for text in ("No space left on device", "File too large"))


@contextmanager
def naming_a_full_disk(folder: object, fix: str = "Free some space there.") -> Iterator[None]:
    """Turns a lack of room into a problem that names the folder to which the block writes."""
    try:
        yield
    except Exception as error:
        if is_disk_full(error):
            raise AuditError(f"The disk is full, at {folder}. {fix}") from error
        raise


def _explain(error: BaseException) -> list[str]:
    if isinstance(error, AuditError):
        return error.problems
    if is_disk_full(error):
        return ["The disk is full. Free some space."]
    if isinstance(error, OSError) and error.filename:
        return [f"Cannot use {error.filename}: {error.strerror}. Check the path and its permissions."]
    if isinstance(error, MemoryError):
        return ["The machine ran out of memory. Set [compute] shards to a higher number, such as 32."]
    if is_interruption(error):
        return ["The run was interrupted before it finished. Run it again."]
    return [f"label-audit crashed with {type(error).__name__}: {error}. Run it with --debug for the traceback."]


def is_interruption(error: BaseException) -> bool:
    """Whether an error is Ctrl-C, SIGTERM or the like, and not a crash."""
    # A panic in Polars is no `Exception` either, but it is a crash.
    return not isinstance(error, Exception) and type(error).__name__ != "PanicException"


def problems_of(error: BaseException) -> list[str]:
    """Any error as problems that a user can act on, and that are safe to print, store and send."""
    # A file name that is not Unicode would make the report itself unwritable.
    return [redact(problem).encode(errors="backslashreplace").decode() for problem in _explain(error)]
