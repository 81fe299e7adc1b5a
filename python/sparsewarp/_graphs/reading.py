"""Graph files, through the program's readers."""

import io
import os
import re
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Literal, Protocol, TypeAlias

from .. import _native
from .._arguments import check_flags, real, whole
from .._errors import InputWarning
from .._progress import Listener, call
from .graph import Duplicates, Graph, building
from .ids import Ids, as_ids


class Readable(Protocol):
    """An open file, of bytes or of text."""

    def read(self, size: int, /) -> bytes | str: ...


File: TypeAlias = str | os.PathLike[str] | Readable
Format: TypeAlias = Literal[
    "edges",
    "csv",
    "mtx",
    "dimacs",
    "metis",
    "adjacency",
    "matrix",
    "graphml",
    "gexf",
    "gml",
    "pajek",
]

# The readers' messages name the program's options. These are the same as keywords.
_KEYWORDS = [
    (r"--undirected\b", "directed=False"),
    (r"--(header|comments) yes\b", r"\1=True"),
    (r"--(header|comments) no\b", r"\1=False"),
    (r"--no-edge inf\b", "no_edge=math.inf"),
    (r"--no-edge (-?[\d.]+)", r"no_edge=\1"),
    (r"--skip (\d+)", r"skip=\1"),
    (r"--delimiter (?:'(.)'|(,))", r"delimiter='\1\2'"),
    (r"--format (edges|matrix)\b", r"format='\1'"),
    (r"--columns ([^\s`]+,[^\s`]*\w)", r"columns='\1'"),
    (r"--names (\S+)(?= takes)", r"names='\1'"),
    (r"--no-edge\b", "`no_edge`"),
    (r"--(columns|comments|delimiter|format|header|names|skip|vertices)\b", r"`\1`"),
]


@dataclass
class Layout:
    """The options of the extension's reader."""

    file_name: str
    format: str | None
    columns: list[str]
    header: bool | None
    delimiter: str | None
    comments: bool | None
    skip: int
    no_edge: float | None
    names: str | None
    reverse: bool

    def __post_init__(self) -> None:
        detected = {"header": self.header, "comments": self.comments}
        check_flags(**{name: flag for name, flag in detected.items() if flag is not None})
        check_flags(reverse=self.reverse)
        self.skip = whole("skip", self.skip)
        self.no_edge = None if self.no_edge is None else real("no_edge", self.no_edge)
        if self.delimiter is not None and not (
            isinstance(self.delimiter, str) and len(self.delimiter) == 1
        ):
            raise ValueError(f"`delimiter` is {self.delimiter!r}, but must be one character")


def _with_keywords(message: str) -> str:
    for option, keyword in _KEYWORDS:
        message = re.sub(option, keyword, message)
    return message


class _Source:
    """A path or an open file, as the extension reads it."""

    def __init__(self, file: File, opened: ExitStack) -> None:
        self.size: int | None = None
        self.has_begun = False
        if isinstance(file, str | os.PathLike):
            file = raw = opened.enter_context(io.FileIO(os.fspath(file)))
            self.size = os.fstat(raw.fileno()).st_size or None
        elif not hasattr(file, "read"):
            raise TypeError(f"a {type(file).__name__} is neither a path nor an open file")
        self._file = file
        name = getattr(file, "name", None)
        is_named = isinstance(name, str | os.PathLike)
        self.name = str(name).encode(errors="replace").decode() if is_named else "the file"

    def read(self, most_bytes: int) -> bytes:
        # A character takes up to four bytes, and there may be one more in front.
        piece = self._file.read(most_bytes // 4 - 1)
        is_first, self.has_begun = not self.has_begun, True
        if not isinstance(piece, str):
            return piece
        # A byte order mark overrules an encoding that the text declares, and no longer has.
        return piece.removeprefix("\ufeff").encode("utf-8-sig") if is_first else piece.encode()


def read_graph(
    file: File,
    directed: bool = True,
    *,
    format: Format | None = None,
    columns: str | Sequence[str | int] = (),
    header: bool | None = None,
    delimiter: str | None = None,
    comments: bool | None = None,
    skip: int = 0,
    no_edge: float | None = None,
    names: str | None = None,
    reverse: bool = False,
    vertices: File | None = None,
    duplicates: Duplicates = "min",
    drop_self_loops: bool = False,
    progress: Listener = None,
) -> Graph:
    """Read a graph from a path or an open file, gzipped or not, as the program does.

    An option that is None is detected, and what had to be assumed is an `InputWarning`. The ids
    are integers if all are written as such, and otherwise strings.

    Parameters
    ----------
    directed
        If false, each edge runs both ways. A file that says it is undirected always is.
    columns
        The source, the target and perhaps the weight, each by its name or its number **from 1**:
        a list, or one string with commas.
    header
        Whether a row names the columns.
    delimiter
        The character between fields. A space stands for any run of spaces and tabs.
    comments
        Whether a line that starts with ``#`` or ``%`` is a comment.
    skip
        Pass over so many lines first, whatever is in them.
    no_edge
        The value that means no edge in a matrix: by default 0 in text, and infinity in ``.npy``.
    names
        The attribute that names the vertices of GraphML, GEXF, GML or Pajek.
    reverse
        Turn every arc round.
    vertices
        A file of more ids: one on each line, or a table with a column of them.
    duplicates
        Which weight a repeated edge gets.

    Examples
    --------
    >>> import io
    >>> sw.read_graph(io.StringIO("from,to\\nann,bob")).ids.tolist()
    ['ann', 'bob']
    """
    if isinstance(columns, str):
        columns = [column.strip() for column in columns.split(",")]
    with ExitStack() as opened:
        source = _Source(file, opened)
        extra = None if vertices is None else _Source(vertices, opened)
        layout = Layout(
            file_name=source.name,
            format=format,
            columns=[str(column) for column in columns],
            header=header,
            delimiter=delimiter,
            comments=comments,
            skip=skip,
            no_edge=no_edge,
            names=names,
            reverse=reverse,
        )
        files = source.read, source.size, extra.read if extra else None
        rules = building(directed, duplicates, drop_self_loops)
        try:
            native, ids, notes = _native.read_graph(call("cpu", progress), *files, layout, rules)
        except ValueError as error:
            if type(error) is not ValueError:
                raise
            culprit = extra if extra and extra.has_begun and not source.has_begun else source
            raise ValueError(f"cannot read {culprit.name}: {_with_keywords(str(error))}") from None
    for note in notes:
        warnings.warn(f"in {source.name}, {_with_keywords(note)}", InputWarning, stacklevel=2)
    return Graph(native, Ids(as_ids("ids", ids)))
