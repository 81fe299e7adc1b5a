"""Seeded edges and weights, for `Graph.from_edges`.

>>> sw.Graph.from_edges(*sw.generate.grid(2, 3), directed=False)
<sparsewarp.Graph of 6 vertices and 7 undirected edges>
"""

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import whole

__all__ = ["grid", "kronecker", "weights"]


def kronecker(
    scale: int, edge_factor: int = 16, seed: int = 0
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Give the sources and targets of a Graph500 graph, on vertices below ``2**scale``.

    There are ``edge_factor * 2**scale`` edges, with self-loops and repeats among them.
    """
    return _native.generate_kronecker(
        whole("scale", scale, bits=32), whole("edge_factor", edge_factor), whole("seed", seed)
    )


def grid(rows: int, columns: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Give the sources and targets of a grid's edges, which lead right and down.

    A vertex is ``row * columns + column``.
    """
    return _native.generate_grid(whole("rows", rows, bits=32), whole("columns", columns, bits=32))


def weights(count: int, seed: int = 0) -> NDArray[np.float64]:
    """Give whole weights from 1 to 255, as the GAP benchmark uses."""
    return _native.generate_weights(whole("count", count), whole("seed", seed))
