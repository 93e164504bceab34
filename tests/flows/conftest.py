import subprocess
from contextlib import suppress

import psutil
import pytest

from tests.support.prefect_api import PrefectApi, free_port
from tests.support.processes import COMMAND, wait_for


@pytest.fixture(scope="session")
def serve():
    return Serve


class Serve(PrefectApi):
    """A real `label-audit serve`, from its start until it is ready. Leaving the block stops it."""

    def __init__(self, portal, *others, port=None, **variables):
        self.port = port or free_port()
        super().__init__(variables.get("PREFECT_API_URL", f"http://127.0.0.1:{self.port}/api"))
        self._log = portal.folder / "serve.log"
        with self._log.open("w") as log:
            self.process = psutil.Popen(
                [*COMMAND, "serve", portal.path, *(other.path for other in others), "--port", str(self.port)],
                cwd=portal.folder,
                env=portal.environment(**variables),
                stdout=log,
                stderr=subprocess.STDOUT,
            )

    def __enter__(self):
        try:
            wait_for(lambda: "Ready" in self.log or self.process.poll() is not None)
            assert "Ready" in self.log, self.log
        except BaseException:
            self.process.kill()
            raise
        return self

    def __exit__(self, *_):
        with suppress(psutil.NoSuchProcess):
            self.process.terminate()
        self.process.wait(120)

    @property
    def log(self):
        return self._log.read_text(encoding="utf-8")
