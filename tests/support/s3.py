"""An S3 server on loopback that keeps a log of its requests, and can be made to fail."""

import logging
import threading
import uuid
from contextlib import contextmanager
from typing import NamedTuple

from moto.moto_server.werkzeug_app import create_backend_app
from werkzeug import Request, Response
from werkzeug.serving import make_server

from audit.files.bucket import BucketPath

KEY_SECRET = "not-a-real-secret"


class Asked(NamedTuple):
    method: str
    key: str  # with its bucket; a listing's is its prefix
    headers: dict


class S3:
    """`before` is called with each request, and may return a status or a response to give in S3's place."""

    def __init__(self):
        self._app, self._one_at_a_time = create_backend_app("s3"), threading.Lock()
        self.server = make_server("127.0.0.1", 0, self._answer, threaded=True)
        self.reset()

    def reset(self):
        self.log, self.before, self.dropped_headers = [], lambda asked: None, ()

    @property
    def variables(self):
        """With all of them set, no library looks for anything beyond this server."""
        return {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.server.port}",
            "AWS_ACCESS_KEY_ID": "test-key",
            "AWS_SECRET_ACCESS_KEY": KEY_SECRET,
            "AWS_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def new_bucket(self):
        name = f"bucket-{uuid.uuid4().hex[:8]}"
        self.put(BucketPath(f"s3://{name}"), "")
        return BucketPath(f"s3://{name}")

    def put(self, folder, name, content=b""):
        """Writes past the server, so also while `before` is being called, and under any name."""
        key = "/".join(filter(None, [str(folder).removeprefix("s3://"), name]))
        with self._one_at_a_time:
            answer = self._app.test_client().put(f"/{key}", data=content, headers={"Authorization": "a test"})
        assert answer.status_code == 200

    def _answer(self, environ, start_response):
        for header in self.dropped_headers:
            environ.pop(header, None)
        request = Request(environ)
        prefix = request.args.get("prefix")
        asked = Asked(request.method, request.path + (f"/{prefix}" if prefix else ""), dict(request.headers))
        self.log.append(asked)
        if answer := self.before(asked):
            request.get_data()
            return (Response(status=answer) if isinstance(answer, int) else answer)(environ, start_response)
        with self._one_at_a_time:  # S3 checks a condition and writes in one step, and moto in two
            return list(self._app(environ, start_response))


@contextmanager
def serving_s3():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    s3 = S3()
    threading.Thread(target=s3.server.serve_forever, args=(0.05,), daemon=True).start()
    yield s3
    s3.server.shutdown()


def upload(folder, target):
    """Copies all files under a folder on disk."""
    for file in folder.rglob("*"):
        if file.is_file():
            (target / file.relative_to(folder).as_posix()).write_bytes(file)
    return target
