"""Where a save goes: atomically to a path, through links, to pipes, and to file objects."""

import errno
import io
import os
import signal
import stat
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from file_support import written
from support import assert_equal, run_python, sample

import strida

X = sample(100_000)
CALLS = {
    "x.npy": "strida.save(name, x)",
    "stored.npz": "strida.savez(name, x)",
    "deflated.npz": "strida.savez_compressed(name, x)",
    "x.safetensors": "strida.save_safetensors(name, {'x': x})",
    "x.bin": "x.tofile(name)",
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_suffixes(tmp_path):
    strida.save("a", X)
    strida.save(tmp_path / "b.data", X)
    strida.save(b"c.npy", X)
    strida.save("d" * 251, X)
    strida.savez("a", X)
    strida.savez_compressed("b.npy", X)
    strida.save_safetensors("model", {})
    os.mkdir("folder")
    strida.save("folder", X)
    expected = [
        "a.npy",
        "a.npz",
        "b.data.npy",
        "b.npy.npz",
        "c.npy",
        "d" * 251 + ".npy",
        "folder",
        "folder.npy",
        "model",
    ]
    assert sorted(os.listdir()) == expected


def test_a_full_disk_leaves_the_old_file_and_no_other(tmp_path):
    for name in CALLS:
        (tmp_path / name).write_bytes(b"old")
    program = f"""
        import errno, resource, strida
        x = strida.random.rand(100_000)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        for old, call in {CALLS}.items():
            for name in (old, "new-" + old):
                try:
                    eval(call)
                except OSError as error:
                    print(error.errno == errno.EFBIG and name in str(error))
    """
    assert run_python(program).stdout.split() == ["True"] * 2 * len(CALLS)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == dict.fromkeys(CALLS, b"old")
    with pytest.raises(OSError, match=r"save: cannot write '/dev/full'") as caught:
        strida.save("/dev/full", X)
    assert caught.value.errno == errno.ENOSPC


def has_unnamed_files():
    try:
        os.close(os.open(".", os.O_TMPFILE | os.O_WRONLY))
    except OSError:
        return False
    return True


def test_a_kill_leaves_the_old_file(tmp_path):
    for name in CALLS:
        (tmp_path / name).write_bytes(b"old")
    # Passing the limit on a file's size kills each child in the middle of its save.
    program = f"""
        import os, resource, signal, strida
        x = strida.random.rand(100_000)
        for name, call in {CALLS}.items():
            if os.fork() == 0:
                signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
                eval(call)
                os._exit(0)
            print(os.WTERMSIG(os.wait()[1]), flush=True)
    """
    assert run_python(program).stdout.split() == [str(signal.SIGXFSZ.value)] * len(CALLS)
    assert [(tmp_path / name).read_bytes() for name in CALLS] == [b"old"] * len(CALLS)
    if has_unnamed_files():
        assert sorted(os.listdir()) == sorted(CALLS)


def test_readers_see_one_whole_file_or_another():
    def work(value):
        for _ in range(5):
            strida.save("x", strida.full(50_000 + value, value))
            loaded = np.load("x.npy")
            assert (loaded == len(loaded) - 50_000).all()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert os.listdir() == ["x.npy"]


def test_links_are_followed_and_kept():
    os.mkdir("data")
    os.symlink("target", "data/link")
    os.symlink("data/link", "x.npy")
    for x in (X, X[:5]):
        strida.save("x", x)
        assert_equal(np.load("data/target"), x)
        assert os.path.islink("x.npy")
        assert os.path.islink("data/link")


def test_permissions_are_the_old_files_or_the_usual():
    before = os.umask(0o027)
    try:
        strida.save("x", X)
    finally:
        os.umask(before)
    assert stat.S_IMODE(os.stat("x.npy").st_mode) == 0o640
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown("x.npy", *owner)
    os.chmod("x.npy", 0o606)
    strida.save("x", X)
    status = os.stat("x.npy")
    assert (stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid) == (0o606, *owner)


@pytest.fixture
def ordinary_user():
    """Permissions do not hold for root."""
    before = os.geteuid()
    os.chmod(".", 0o777)
    os.seteuid(before or 65534)
    yield
    os.seteuid(before)


def test_what_is_protected_is_not_replaced(ordinary_user):
    os.mkdir("data")
    strida.save("data/x", X)
    os.chmod("data/x.npy", 0o444)
    with pytest.raises(PermissionError):
        strida.save("data/x", [1])
    os.chmod("data/x.npy", 0o644)
    os.chmod("data", 0o555)
    with pytest.raises(PermissionError, match="pass an open file"):
        strida.save("data/x", [1])
    os.chmod("data", 0o755)
    assert_equal(np.load("data/x.npy"), X)


def test_paths_that_cannot_be_written():
    os.mkdir("folder.npy")
    os.symlink("loop.npy", "loop.npy")
    for name, number in [("missing/x", errno.ENOENT), ("folder", errno.EISDIR), ("loop", errno.ELOOP)]:
        with pytest.raises(OSError, match=f"save: cannot write '{name}.npy'") as caught:
            strida.save(name, X)
        assert caught.value.errno == number
    with pytest.raises(TypeError, match=r"^save: expected a path or a file object"):
        strida.save(1, X)
    assert sorted(os.listdir()) == ["folder.npy", "loop.npy"]


def test_a_named_pipe_between_threads():
    # Each end waits for the other, so this would hang if either kept the interpreter's lock.
    os.mkfifo("pipe")
    with ThreadPoolExecutor(1) as pool:
        for save, pick in [(strida.save, lambda x: x), (strida.savez_compressed, lambda archive: archive["arr_0"])]:
            saving = pool.submit(save, "pipe", X)
            assert_equal(pick(strida.load("pipe")), X)
            saving.result()
    assert os.listdir() == ["pipe"]


def test_standard_streams():
    program = "import strida; x = strida.load('/dev/stdin'); strida.save('/dev/stdout', x); x.tofile('/dev/stdout')"
    command, contents = [sys.executable, "-c", program], written(np.save, X)
    assert subprocess.run(command, input=contents, stdout=subprocess.PIPE, check=True).stdout == contents + X.tobytes()
    with open("redirected", "w+b") as file:
        subprocess.run(command, input=contents, stdout=file, check=True)
        file.seek(0)
        assert file.read() == contents + X.tobytes()


def test_file_objects_of_all_kinds():
    class Keeps:
        write = (pieces := []).append

    class TakesLittle(io.RawIOBase):
        taken = b""

        def write(self, data):
            self.taken += bytes(data[:50_000])
            return min(len(data), 50_000)

    strida.save(Keeps(), X)
    strida.save(raw := TakesLittle(), X)
    assert b"".join(Keeps.pieces) == raw.taken == written(np.save, X)
    with tempfile.NamedTemporaryFile() as file:
        strida.save(file, X[:3])
        assert_equal(np.load(file.name), X[:3])
        file.seek(0)
        assert_equal(strida.load(file), X[:3])


def test_a_file_object_may_use_strida_and_may_fail():
    class Busy(io.BytesIO):
        limit = float("inf")

        def read(self, size):
            if strida.sum(strida.ones(self.tell() + 1)) > self.limit:
                raise KeyboardInterrupt
            return super().read(size)

        def write(self, data):
            if strida.sum(strida.ones(self.tell() + 1)) > self.limit:
                raise KeyboardInterrupt
            return super().write(data)

    strida.savez_compressed(file := Busy(), x=X)
    file.seek(0)
    archive = strida.load(file)
    assert_equal(archive["x"], X)
    file.limit = 10
    for call in (lambda: archive["x"], lambda: strida.savez(file, x=X)):
        with pytest.raises(KeyboardInterrupt):
            call()


@pytest.mark.parametrize("call", ["strida.savez(gzip.open(name, 'wb'), x)", "strida.load(gzip.open('x.gz'))"])
def test_a_daemon_thread_may_be_in_a_file_object_at_exit(call):
    run_python(f"""
        import gzip, threading, time, strida
        x = strida.random.rand(30_000)
        with gzip.open("x.gz", "wb") as file:
            strida.save(file, x)

        def work(name):
            while True:
                {call}

        for name in "ab":
            threading.Thread(target=work, args=[name], daemon=True).start()
        time.sleep(0.1)
    """)


def test_unsuitable_file_objects():
    for call in (lambda: strida.save(io.StringIO(), X), lambda: strida.load(io.StringIO("text"))):
        with pytest.raises(TypeError, match="binary mode"):
            call()
    (closed := io.BytesIO()).close()
    with pytest.raises(ValueError, match="closed file"):
        strida.save(closed, X)
    reading, writing = os.pipe2(os.O_NONBLOCK)
    with open(reading, "rb", buffering=0) as source, open(writing, "wb", buffering=0) as sink:
        for call in (lambda: strida.load(source), lambda: strida.save(sink, np.zeros(10**6))):
            with pytest.raises(BlockingIOError):
                call()
