import threading
from contextlib import ExitStack, contextmanager
from functools import cache

import pytest
import uvicorn

from audit.curation.desk import Desk
from audit.web.access import Access
from audit.web.app import create_app
from tests.support.curators import TOKEN, Studio, Visitor, client_of
from tests.support.processes import wait_for


@pytest.fixture
def studio(tmp_path):
    return Studio(tmp_path)


@pytest.fixture
def desk(studio):
    return Desk(str(studio.path))


@contextmanager
def serving_in_a_thread(app):
    server = uvicorn.Server(uvicorn.Config(app, port=0, log_config=None, ws="none", lifespan="off"))
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        wait_for(lambda: server.started)
        yield f"http://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}"
    finally:
        server.should_exit = server.force_exit = True
        thread.join()


@pytest.fixture
def connect(request):
    """Makes a client of one app in this process, which starts with the first. `url` is that of --url."""
    with ExitStack() as stack:

        @cache
        def address(url):
            app = create_app([request.getfixturevalue("desk")], Access(TOKEN, "127.0.0.1", 8200, url))
            return stack.enter_context(serving_in_a_thread(app))

        yield lambda url=None: stack.enter_context(client_of(address(url)))


@pytest.fixture
def sign_in(connect):
    return lambda name: Visitor(connect(), name)
