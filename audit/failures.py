"""From whatever stopped the work to words that are safe to print, store and send."""

from audit.errors import explain
from audit.secrets import redact


def is_interruption(error: BaseException) -> bool:
    # A panic in Polars is no `Exception` either, but it is a crash.
    return not isinstance(error, Exception) and type(error).__name__ != "PanicException"


def problems_of(error: BaseException) -> list[str]:
    problems = explain(KeyboardInterrupt() if is_interruption(error) else error)
    # A file name that is not Unicode would make the report itself unwritable.
    return [redact(problem).encode(errors="backslashreplace").decode() for problem in problems]
