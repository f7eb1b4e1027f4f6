"""Writes each harness's seeds and dictionary into the folder that is given. A harness's source explains its input."""

import gzip
import io
import json
import shutil
import struct
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

# The first byte of a binary format's input.
AS_IT_IS, REPAIRED = b"\0", b"\1"
LARGE_NUMBERS = ["2147483648", "4294967296", "4611686018427387904", "9223372036854775807", "18446744073709551616"]
NPY_CODES = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "V2", "f4", "f8", "c8", "c16"]
NPY_WORDS = ["'descr'", "'fortran_order'", "'shape'", "True", "False", "(0,)", "1, ", "L", "|O", *NPY_CODES]


@dataclass
class Seeds:
    accepted: list[bytes]
    refused: list[bytes]
    words: list[str | bytes]


def npy_header(descr="<i2", shape=(2, 3), fortran_order=False):
    return repr({"descr": descr, "fortran_order": fortran_order, "shape": shape}).encode() + b"\n"


def npy_file(*args, version=1, data=bytes(range(12))):
    header = npy_header(*args)
    return b"\x93NUMPY" + struct.pack("<BxH" if version == 1 else "<BxI", version, len(header)) + header + data


def npy():
    headers = [npy_header(order + code, (2, 3), order == ">") for code in NPY_CODES for order in "<>"]
    headers += [npy_header("float32", shape) for shape in [(), (0, 2**40), (1,) * 32]]
    wrong = [npy_header("|O"), npy_header([("a", "<f4")]), npy_header(shape=(2**62, 4)), npy_header(shape=(1,) * 33)]
    return Seeds(
        [AS_IT_IS + npy_file(version=version) for version in (1, 2, 3)] + [REPAIRED + header for header in headers],
        [AS_IT_IS + npy_file("<f8", (2**32,)), AS_IT_IS + b"\x80\4pickle"] + [REPAIRED + header for header in wrong],
        [b"\x93NUMPY", *NPY_WORDS, *LARGE_NUMBERS],
    )


def zip_file(members, method=zipfile.ZIP_STORED, level=None, comment=b""):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.comment = comment
        for name, contents in members.items():
            archive.writestr(zipfile.ZipInfo(name), contents, method, level)
    return file.getvalue()


def npz():
    one = {"a.npy": npy_file()}
    several = {**one, "folder/": b"", "b": npy_file(">f4", (3, 1), True), "c.npy": npy_file("|b1", (0,), data=b"")}
    # At level 0 a deflated member's header is there to be changed.
    methods = [(zipfile.ZIP_STORED, None), (zipfile.ZIP_DEFLATED, 0), (zipfile.ZIP_DEFLATED, 9)]
    files = [zip_file(members, *method) for members in (one, several) for method in methods]
    files.append(zip_file(one, comment=b"comment"))
    with mock.patch("zipfile.ZIP64_LIMIT", 16):
        zip64 = [zip_file(several, *method) for method in methods]
    damaged = zip_file(one).replace(bytes(range(12)), bytes(12))
    return Seeds(
        [AS_IT_IS + file for file in files + zip64] + [REPAIRED + file for file in [*files, damaged]],
        [AS_IT_IS + damaged, AS_IT_IS + zip_file({}), AS_IT_IS + zip_file({"a": npy_file("<f8", (2**40,))})],
        [b"PK\1\2", b"PK\3\4", b"PK\5\6", b"PK\6\6", b"PK\6\7", b"\xff" * 4, b"\1\0\x18\0", ".npy", *NPY_WORDS],
    )


def safetensors():
    def tensor(dtype="U8", shape=(8,), offsets=(0, 8), **more):
        return {"dtype": dtype, "shape": shape, "data_offsets": offsets, **more}

    def framed(header):
        return REPAIRED + json.dumps(header, separators=(",", ":")).encode()

    sizes = {"BOOL": 1, "I8": 1, "I16": 2, "I32": 4, "I64": 8, "U8": 1, "U16": 2, "U32": 4, "U64": 8}
    sizes |= {"F16": 2, "BF16": 2, "F32": 4, "F64": 8, "C64": 8, "F8_E4M3": 1}
    headers = [{"a": tensor(dtype, (2, 8 // size), (0, 16))} for dtype, size in sizes.items()]
    headers += [
        {},
        {"__metadata__": {"k": "\u00e9\U0001f600\n"}, "b": tensor("F64", (), (8, 16)), "a": tensor()},
        {"__metadata__": None, "a": tensor(shape=(0, 2**40), offsets=(0, 0), later={"x": [1.5, -1, True, None]})},
    ]
    wrong = [{"a": tensor(), "b": tensor()}, {"a": tensor(shape=(2**62, 4))}, {"a": tensor(offsets=(8,))}, {"a": 1}]
    text = framed({"a": tensor()})[1:]
    return Seeds(
        [AS_IT_IS + struct.pack("<Q", len(text)) + text + bytes(8), *map(framed, headers)],
        [AS_IT_IS + struct.pack("<Q", 2**40) + text, *map(framed, wrong)],
        [
            *(f'"{word}"' for word in ["dtype", "shape", "data_offsets", "__metadata__", *sizes]),
            *["null", "true", "false", "\\u0000", "\\ud83d", "[[", "]]", '{"":', "1,", "1e999", *LARGE_NUMBERS],
        ],
    )


def text():
    def case(options, contents):
        return options.encode() + b"\n" + (contents if isinstance(contents, bytes) else contents.encode())

    accepted = [
        ("", "1 2 3\n4.5 -6e3 nan # comment\n\n+7 inf 0\r\n"),
        ("", "\ufeffSurvey 2024\nheight;weight\n1,75;70,5\n1,62;55"),
        ("", 'sep=;\r"a";"b";\r"1.234,5";\u22122;\r;;\r1 000;\uff13;\r'),
        ("", "```\n|x|y|\n|1.0D+03|1'000|\n```\n"),
        ("f0", "x,y,z\n1,,#DIV/0!\nNA,2,3\n"),
        ("w1", "1\t\t2\n3\t4\t\n"),
        ("w1", "2021 2022 2023\n1.5 2.5 3.5\n#N/A 1 2\n"),
        ("w1", "1 2\n3 4\n5 7\n9 13\n"),
        ('d,q"u1u/', '"a,\n""b",1,2\nc,"3",4\n'),
        ("d,u2w1", '"a,b",1,2\n'),
        ("p,t.s1m2n2T1", "title\n1.234,5\n2,5\n3\n"),
        ("d,v0c%", "word,1\n% comment\n,2\n"),
        ("V1d|", "a|b\nc|d\n"),
        ("y0", "TRUE 0\nfalse 1\n"),
        ("y1%%+#5x", "127 -128\n12.0 0\n"),
        ("y8%%c %s", "65 18446744073709551615\n66 0\n"),
        ("y9%%#-10.3g", "65504 1e-7\n1 2\n"),
        ("y>", "(1+2j) 3j\n-4 (nan-infj)\n"),
        ("e1", "x\ty\n1\t2\n".encode("utf-16")),
        ("z1", gzip.compress(b"1 2\n", mtime=0) + gzip.compress(b"3 4\n", compresslevel=0, mtime=0) + bytes(3)),
        ("", "a b\n" * 210 + "1 2\n"),
    ]
    refused = [
        ("", "1,5\n2,5\n"),
        ("", "1,234;5\n"),
        ("", ",a,b\n0,1.5,2\n1,3,4\n"),
        ("", "a,b\n1,234,5\n"),
        ("", "1 2\n3\n"),
        ("", "x;y\n1;2\n(4.5);5%\n"),
        ("", "only\nwords\n"),
        ("y5", "256\n"),
        ("e0", b"1\n\xff\n"),
        ("z1", "1 2\n"),
    ]
    return Seeds(
        [case(*each) for each in accepted],
        [case(*each) for each in refused],
        [
            *["\r\n", "sep=", "```", "#N/A", "#DIV/0!", "NA", "nan", "inf", "true", "Unnamed: 0", '""', "D+", "e-"],
            *["\ufeff", "\u00a0", "\u2009", "\u202f", "\u3000", "\u2212", "\uff11", "\u2019", "\u20ac", "\u00a7"],
            *[",000", ".000", " 000", "0,1,2\n", "j)", "%%", "%.3f", "%r", *LARGE_NUMBERS],
        ],
    )


def einsum():
    def case(subscripts, choices=b""):
        return subscripts.encode() + b"\n" + choices

    equations = ["ij,jk->ik", "ii", "ii->i", "iJ", "i,i", "i,j", ",", "bij,bjk->bki", "ab,bc,cd,da->", " i j -> j"]
    accepted = [case(equation, bytes([dtype, dtype])) for equation in equations for dtype in (0, 1, 5)]
    accepted += [case(equation, b"\2\0\2") for equation in ["...ij,...jk", "i...i->...i", "...,...->..."]]
    accepted += [case("i,i", b"\0\0\0\0\xff"), case("i,j->j", b"\0\0\0\7"), case("i," * 63 + "i")]
    refused = [case(equation) for equation in ["i->j", "i->ii", "i.j", "......", "i->i->i", "i1", "i," * 64 + "i"]]
    refused += [case("...i->i", b"\0\0\1"), case("i,i", b"\0\0\0\1\xff"), case("ii", b"\0\0\0\0\xff")]
    return Seeds(accepted, refused, ["->", "...", ",", "ij,", "abcdefghijklmnop", "ABCDEFGHIJKLMNOP"])


def write(folder, seeds):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for kind, inputs in [("good", seeds.accepted), ("bad", seeds.refused)]:
        for number, contents in enumerate(inputs):
            (folder / f"{kind}-{number}").write_bytes(contents)
    words = [word.encode() if isinstance(word, str) else word for word in seeds.words]
    lines = ['"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n' for word in words]
    folder.with_suffix(".dict").write_text("".join(lines))


if __name__ == "__main__":
    for harness in (npy, npz, safetensors, text, einsum):
        write(Path(sys.argv[1]) / harness.__name__, harness())
