"""Graph files, through the program's readers."""

import io
import os
import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Literal, Protocol, TypeAlias

from .. import _native
from .._arguments import whole
from .._errors import InputWarning
from .._progress import Listener, call
from .graph import Duplicates, Graph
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


def _with_keywords(message: str) -> str:
    for option, keyword in _KEYWORDS:
        message = re.sub(option, keyword, message)
    return message


def _open(file: File, opened: ExitStack) -> tuple[Callable[[int], bytes], int | None]:
    """A function that reads up to so many bytes, and the file's size if that is known."""
    if isinstance(file, str | os.PathLike):
        raw = opened.enter_context(io.FileIO(file))
        return raw.read, os.fstat(raw.fileno()).st_size or None
    if not hasattr(file, "read"):
        raise TypeError(f"a {type(file).__name__} is neither a path nor an open file")

    def read(size: int) -> bytes:
        # A character takes up to four bytes.
        piece = file.read(size // 4)
        return piece.encode() if isinstance(piece, str) else piece

    return read, None


def _name_of(file: File) -> str:
    name = file if isinstance(file, str | os.PathLike) else getattr(file, "name", None)
    if not isinstance(name, str | os.PathLike):
        return "the file"
    return os.fspath(name).encode(errors="replace").decode()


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
    name = _name_of(file)
    if isinstance(columns, str):
        columns = [column.strip() for column in columns.split(",")]
    if delimiter is not None and (not isinstance(delimiter, str) or len(delimiter) != 1):
        raise ValueError(f"`delimiter` is {delimiter!r}, but must be one character")
    layout = Layout(
        file_name=name,
        format=format,
        columns=[str(column) for column in columns],
        header=header,
        delimiter=delimiter,
        comments=comments,
        skip=whole("skip", skip),
        no_edge=no_edge,
        names=names,
        reverse=reverse,
    )
    with ExitStack() as opened:
        read, size = _open(file, opened)
        read_vertices = None if vertices is None else _open(vertices, opened)[0]
        building = directed, duplicates, drop_self_loops
        try:
            native, ids, notes = _native.read_graph(
                call("cpu", progress), read, size, read_vertices, layout, building
            )
        except ValueError as error:
            if type(error) is not ValueError:
                raise
            raise ValueError(f"cannot read {name}: {_with_keywords(str(error))}") from None
    for note in notes:
        warnings.warn(f"in {name}, {_with_keywords(note)}", InputWarning, stacklevel=2)
    return Graph(native, Ids(as_ids("ids", ids)))
