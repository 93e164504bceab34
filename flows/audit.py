"""The flow's public names."""

import sys
from pathlib import Path

# Given as an entrypoint, this file is loaded as `audit`, with its folder on the path. Both would hide the package.
if __name__ != "flows.audit":
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != Path(__file__).resolve().parent]
    if __name__ == "audit":
        del sys.modules[__name__]

from flows.entrypoint.audit_flow import audit_flow
from flows.runtime.flow_run import GateError

__all__ = ["GateError", "audit_flow"]
