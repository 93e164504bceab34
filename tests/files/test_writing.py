import errno
import os

import pytest

from audit import AuditError
from audit.compute.workspace import open_workspace
from audit.config.schema import ComputeSection
from audit.files.writing import replace_file, replacing


def test_a_failed_write_leaves_the_old_content_and_no_draft(tmp_path):
    path = tmp_path / "sheet.csv"
    replace_file(path, b"old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_bytes(b"ne")
        raise KeyboardInterrupt
    assert [(each, each.read_bytes()) for each in tmp_path.iterdir()] == [(path, b"old")]


def test_the_content_is_synced_before_the_rename_and_the_folder_after(tmp_path, monkeypatch):
    path, synced = tmp_path / "sheet.csv", []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append((os.fstat(descriptor).st_ino, path.exists())))
    replace_file(path, b"new")
    assert synced == [(path.stat().st_ino, False), (tmp_path.stat().st_ino, True)]


def test_a_file_keeps_its_mode_from_the_start_and_a_link_still_leads_to_it(tmp_path):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.touch(mode=0o600)
    link.symlink_to(real)
    with replacing(link) as draft:
        assert draft.stat().st_mode & 0o777 == 0o600
        draft.write_bytes(b"new")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (True, b"new", 0o600)


def test_two_writers_do_not_share_a_draft(tmp_path):
    path = tmp_path / "page.html"
    with replacing(path) as draft:
        draft.write_bytes(b"slow")
        replace_file(path, b"quick")
    assert path.read_bytes() == b"slow"


def test_a_full_disk_is_blamed_on_the_folder_that_was_written_to(tmp_path):
    full = OSError(errno.ENOSPC, "No space left on device")
    compute = ComputeSection(scratch=str(tmp_path / "scratch"))
    with (
        pytest.raises(AuditError, match=r"full, at \S+out\."),
        open_workspace(compute),
        replacing(tmp_path / "out/a"),
    ):
        raise full
    with pytest.raises(AuditError, match=r"full, at \S+scratch\."), open_workspace(compute):
        raise full
