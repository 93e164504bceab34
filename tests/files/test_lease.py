import threading
from datetime import UTC, datetime, timedelta

from audit.files import lease
from audit.files.lease import Lease
from tests.support.processes import wait_for


def test_a_holder_that_has_lost_its_lease_neither_renews_nor_releases_it(bucket, s3, monkeypatch):
    monkeypatch.setattr(lease, "_RENEWAL_SECONDS", 0.01)
    monkeypatch.setattr(Lease, "_now", lambda _: datetime.now(UTC) + timedelta(minutes=3))
    path = bucket / "lease"
    first, second = Lease(path, bucket / "clock"), Lease(path, bucket / "clock")
    assert first.take() and second.take_over()
    taken = path.read_bytes()
    s3.log.clear()
    with first.holding():
        wait_for(lambda: any(asked.method == "PUT" for asked in s3.log))
    assert path.read_bytes() == taken


def test_a_renewal_that_hangs_is_sent_again(bucket, s3, monkeypatch):
    monkeypatch.setattr(lease, "_RENEWAL_SECONDS", 0.01)
    monkeypatch.setattr(lease, "_PATIENCE", 1)
    path, is_over = bucket / "lease", threading.Event()
    held = Lease(path, bucket / "clock")
    held.take()
    first = path.read_bytes()

    def hang(asked):
        if asked.method == "PUT":
            s3.reset()
            is_over.wait(100)

    s3.before = hang
    with held.holding():
        wait_for(lambda: path.read_bytes() != first, seconds=60)
    is_over.set()
    assert not path.exists()
