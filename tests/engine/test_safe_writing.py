import errno
import os
import stat
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import (
    guarding_new_files,
    refuse_existing,
    require_distinct_outputs,
    write_atomically,
)
from bayeslens.engine.jobs import parallel_map, use_threads

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs modes, links or named pipes")


def failing(code):
    def fail(*_, **__):
        raise OSError(code, os.strerror(code))

    return fail


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "result.txt"
    path.write_text("old")
    return path


@pytest.fixture(params=["with hard links", "without hard links"])
def either_disk(request, monkeypatch):
    if request.param == "without hard links":
        monkeypatch.setattr(os, "link", failing(errno.EPERM))


def test_a_full_disk_leaves_the_old_file_and_no_draft(old, monkeypatch):
    monkeypatch.setattr(os, "fsync", failing(errno.ENOSPC))
    with pytest.raises(BayesLensError, match=r"Cannot write .*result\.txt: No space"):
        write_atomically(old, "new")
    assert old.read_text() == "old"
    assert list(old.parent.iterdir()) == [old]


@posix_only
def test_who_has_the_old_file_open_reads_it_whole(old):
    with old.open() as reader:
        write_atomically(old, "new")
        assert reader.read() == "old"


def test_a_writer_may_seek_and_one_that_gives_up_leaves_the_old_file(old):
    def give_up(stream):
        stream.write(b"half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_atomically(old, give_up)
    assert old.read_text() == "old"
    assert list(old.parent.iterdir()) == [old]
    write_atomically(old, lambda stream: (stream.write(b"few"), stream.seek(0), stream.write(b"n")))
    assert old.read_text() == "new"


@pytest.mark.parametrize(
    ("call", "code"), [("chmod", errno.EPERM), ("chmod", errno.ENOTSUP), ("fsync", errno.EINVAL)]
)
def test_a_disk_without_modes_or_syncing_is_written_to(old, monkeypatch, call, code):
    monkeypatch.setattr(os, call, failing(code))
    write_atomically(old, "new")
    assert old.read_text() == "new"


@pytest.mark.parametrize(("refusals", "expected"), [(3, "new"), (1000, "old")])
def test_a_sharing_violation_is_waited_out_but_not_for_ever(old, monkeypatch, refusals, expected):
    replace, pauses = Path.replace, []
    monkeypatch.setattr(time, "sleep", pauses.append)
    monkeypatch.setattr(
        Path, "replace", lambda *paths: (failing(errno.EACCES) if len(pauses) < refusals else replace)(*paths)
    )
    if expected == "new":
        write_atomically(old, "new")
    else:
        with pytest.raises(BayesLensError, match="Permission denied"):
            write_atomically(old, "new")
    assert old.read_text() == expected
    assert list(old.parent.iterdir()) == [old]
    assert 0 < sum(pauses) < 5


@posix_only
def test_replacing_keeps_the_mode_and_the_links_to_a_file(old):
    old.chmod(0o600)
    (link := old.with_name("link")).symlink_to(old)
    write_atomically(link, "new")
    assert link.is_symlink()
    assert old.read_text() == "new"
    assert stat.S_IMODE(old.stat().st_mode) == 0o600


@posix_only
def test_a_pipe_is_written_into_and_stays_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_atomically(pipe, "new")
    received = os.read(reader, 9)
    os.close(reader)
    assert received == b"new"
    assert pipe.is_fifo()


def test_of_many_who_create_one_file_at_once_exactly_one_succeeds(tmp_path, either_disk):
    path, everybody = tmp_path / "result.txt", threading.Barrier(6)

    def write(name):
        everybody.wait()
        try:
            write_atomically(path, name, overwrite=False)
        except BayesLensError as error:
            assert "exists" in str(error)
            return None
        return name

    with ThreadPoolExecutor(6) as pool:
        (winner,) = filter(None, pool.map(write, "abcdef"))
    assert path.read_text() == winner
    assert list(tmp_path.iterdir()) == [path]


def test_a_file_that_appears_after_the_check_is_kept_whichever_thread_writes(tmp_path, either_disk):
    paths = [tmp_path / f"{number}.txt" for number in range(20)]

    def write(path):
        with pytest.raises(BayesLensError, match="exists; try again"):
            write_atomically(path, "ours")

    with guarding_new_files(), use_threads(3):
        for path in paths:
            refuse_existing(path, "; try again")
            path.write_text("theirs")
        parallel_map(write, paths)
    assert {path.read_text() for path in paths} == {"theirs"}
    write_atomically(paths[0], "later")
    assert paths[0].read_text() == "later"


def test_a_job_may_update_the_file_that_it_made(tmp_path):
    with guarding_new_files():
        refuse_existing(path := tmp_path / "log.txt")
        write_atomically(path, "first")
        write_atomically(path, "second")
    assert path.read_text() == "second"


@posix_only
@pytest.mark.parametrize("spelling", ["a.png", "folder/../a.png", "here/a.png", "link.png"])
def test_any_spelling_of_an_input_or_of_another_output_is_refused(tmp_path, monkeypatch, spelling):
    monkeypatch.chdir(tmp_path)
    Path("folder").mkdir()
    Path("here").symlink_to(".")
    Path("link.png").symlink_to("a.png")
    with pytest.raises(BayesLensError, match="Two outputs"):
        require_distinct_outputs([tmp_path / "a.png", None, spelling])
    Path("a.png").touch()
    with pytest.raises(BayesLensError, match="is an input"):
        require_distinct_outputs([spelling], [None, tmp_path / "a.png"])
    require_distinct_outputs([spelling, "b.png", None, None], ["c.png"])


def test_a_result_may_replace_its_own_source_and_no_other(tmp_path):
    a, b, c = (tmp_path / name for name in "abc")
    require_distinct_outputs([c], pairs=[(a, a), (b, b)])
    for outputs, pairs in [([], [(a, b), (b, c)]), ([a], [(a, b)]), ([], [(a, a), (a, b)])]:
        with pytest.raises(BayesLensError, match="is an input"):
            require_distinct_outputs(outputs, pairs=pairs)


def test_an_output_file_cannot_be_the_folder_of_another(tmp_path):
    with pytest.raises(BayesLensError, match="Two outputs"):
        require_distinct_outputs([tmp_path / "out", tmp_path / "out" / "a.png"])
