"""Reads Zalando Research's Fashion-MNIST from its four gzipped IDX files."""

import gzip
import math
import struct
from pathlib import Path

import strida
from strida import Array

# Where Debian's and Ubuntu's package dataset-fashion-mnist puts them.
FOLDER = Path("/usr/share/datasets/fashion-mnist")


def read_idx(path: Path, rank: int, device: str) -> Array:
    if not path.is_file():
        raise FileNotFoundError(f"there is no '{path}': install dataset-fashion-mnist, or name the files' folder")
    try:
        contents = gzip.decompress(path.read_bytes())
    except (gzip.BadGzipFile, EOFError) as error:
        raise ValueError(f"'{path}' is damaged: {error}") from error
    start = 4 + 4 * rank
    if len(contents) >= start and contents[:4] == bytes([0, 0, 8, rank]):
        shape = struct.unpack(f">{rank}I", contents[4:start])
        if len(contents) == start + math.prod(shape):
            return strida.asarray(memoryview(contents)[start:], device=device).reshape(shape)
    raise ValueError(f"'{path}' is not an IDX file of bytes with {rank} axes")


def load(folder: Path, part: str, device: str) -> tuple[Array, Array]:
    """The images, of 28 x 28 bytes, and the labels of the part "train" or "t10k"."""
    return (
        read_idx(folder / f"{part}-images-idx3-ubyte.gz", 3, device),
        read_idx(folder / f"{part}-labels-idx1-ubyte.gz", 1, device),
    )
