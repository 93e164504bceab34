"""The copies of the newest run's report, which lie one folder above it."""

import re

from audit.store import paths

# Users' text is escaped, so only the page's own links to files can look like this.
_LINK_TO_A_FILE = re.compile(rb'(?<=<a href=")(\.\.?)/')


def as_latest(name: str, run_id: str, content: bytes) -> bytes:
    """The content of the run's file `name` for its copy, in which links that begin with ./ or ../ still arrive."""
    if name != paths.REPORT_HTML:
        return content
    return _LINK_TO_A_FILE.sub(lambda found: f"./{run_id}/".encode() if found[1] == b"." else b"./", content)
