"""Recognising downloads that are not the file itself: Git LFS pointers, web pages and archives."""

import re
from pathlib import Path

from lapwise.common.errors import InputError
from lapwise.common.file_kinds import Kind, head_of, kind_of_content

_WORKBOOK = re.compile(rb"\xd0\xcf\x11\xe0|PK.*(\[Content_Types\]|_rels/|docProps/|xl/|opendocument)", re.DOTALL)


class LfsPointer(InputError):
    """A clone made without Git LFS holds a few lines of text for each large file."""


def refuse_placeholder(path: Path) -> None:
    """Raise if the file is a Git LFS pointer, or the web page that showed the file."""
    head = head_of(path)
    if head.startswith(b"version https://git-lfs"):
        raise LfsPointer(f"{path} is only a Git LFS pointer. Run `git lfs pull` to get the file itself.")
    if kind_of_content(head) is Kind.PAGE:
        raise InputError(f"{path} is a web page. Download the raw file instead.")


def refuse_packed(path: Path) -> None:
    """Raise if the file is an archive or a spreadsheet's workbook."""
    head = head_of(path)
    if _WORKBOOK.match(head):
        raise InputError(f"{path} is a spreadsheet's own file. Save the sheet as CSV.")
    if kind_of_content(head) is Kind.ARCHIVE:
        raise InputError(f"{path} is an archive. Unzip it, and give what comes out.")
