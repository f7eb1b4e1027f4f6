"""What the tests of files share: files made by hand, and file objects that can do little."""

import contextlib
import io
import struct

import pytest
from support import Meter

import strida

# Elements pass to and from a GPU, and out of a strided array, in blocks of this size.
BLOCK_BYTES = 16 << 20


def npy_bytes(descr, shape, payload=b""):
    header = repr({"descr": descr, "fortran_order": False, "shape": shape}).encode() + b"\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + payload


def written(save, *args, **kwargs):
    """The bytes that `save` gives a file object."""
    save(file := io.BytesIO(), *args, **kwargs)
    return file.getvalue()


class Trickle:
    """Has only `read`, which gives at most `most` bytes."""

    def __init__(self, contents, most=1 << 20):
        self._file, self._most = io.BytesIO(contents), most

    def read(self, size):
        return self._file.read(min(size, self._most))


@contextlib.contextmanager
def refused(match):
    """Expects a ValueError from `load`, with no array allocated first."""
    meter = Meter()
    with pytest.raises(strida.exceptions.ValueError, match=f"^load: .*{match}"):
        yield
    assert meter.peak_extra_bytes == 0
