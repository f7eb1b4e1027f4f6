"""The fenced blocks of the README and the docs, for the tests that run them."""

import re
import textwrap
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PAGES = {
    str(page.relative_to(ROOT)): page.read_text(encoding="utf-8")
    for page in sorted([ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
}
FENCED = re.compile(r"^ *(```+|~~~+)(.*?)\n(.*?)^ *\1", re.DOTALL | re.MULTILINE)


class Block(NamedTuple):
    page: str
    line: int
    language: str
    source: str

    def __str__(self):
        return f"{self.page}:{self.line}"

    def commands(self):
        """A shell block's commands, without their comments."""
        lines = re.sub(r"(^|\s)#.*", "", self.source.replace("\\\n", " "), flags=re.MULTILINE)
        return [" ".join(command.split()) for command in re.split(r"\n|&&", lines) if command.strip()]


def blocks_of(page, text):
    return [
        Block(page, text.count("\n", 0, match.start()) + 1, match[2].strip(), textwrap.dedent(match[3]))
        for match in FENCED.finditer(text)
    ]


BLOCKS = [block for page, text in PAGES.items() for block in blocks_of(page, text)]


def snippet(page, start):
    """The one block of a page that starts so. test_docs.py counts it as tested if both arguments are literals."""
    (source,) = (block.source for block in BLOCKS if block.page == page and block.source.startswith(start))
    return source
