"""Asking a Prefect server on loopback, without importing Prefect."""

import socket
from contextlib import suppress

import httpx

from tests.support.processes import wait_for

EMIT_EVENT = """
import json, sys
from prefect.events import emit_event

emit_event("label-audit.model-retrained", {"prefect.resource.id": sys.argv[1]}, payload=json.loads(sys.argv[2]))
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class PrefectApi:
    def __init__(self, url):
        self.url = url

    def post(self, route, body=None):
        response = httpx.post(self.url + route, json=body or {}, trust_env=False, timeout=60).raise_for_status()
        return response.json() if response.content else None

    def create(self, route, body):
        """Waits for a server that is still starting, or whose database is busy."""

        def attempt():
            with suppress(httpx.HTTPError):
                return self.post(route, body)

        return wait_for(attempt)

    def named(self, things, deployment):
        """The deployments, or the flow runs, that go with the deployment of this name."""
        return self.post(f"/{things}/filter", {"deployments": {"name": {"any_": [deployment]}}})

    def flow_runs(self, deployment):
        """Those that have left the schedule, oldest first."""
        runs = sorted(self.named("flow_runs", deployment), key=lambda run: run["expected_start_time"])
        return [run for run in runs if run["state_type"] != "SCHEDULED"]
