"""Link prediction."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import NDArray

import sparsewarp as sw

from .centrality import degrees
from .converted import Converted, Degenerate, Indices, Node, generate, run
from .dispatch import algorithm

Pairs = Collection[tuple[Node, Node]] | None
Predictions = Iterator[tuple[Node, Node, Any]]
Score = Callable[[Indices, Indices], NDArray[Any]]

PAIRS_AT_ONCE = 1 << 16


@algorithm()
def jaccard_coefficient(G: Converted, ebunch: Pairs) -> Predictions:
    return predict(G, ebunch, similarity(G, "jaccard"))


@algorithm()
def adamic_adar_index(G: Converted, ebunch: Pairs) -> Predictions:
    return predict(G, ebunch, similarity(G, "adamic-adar"))


@algorithm()
def preferential_attachment(G: Converted, ebunch: Pairs) -> Predictions:
    counts = degrees(G.edges()).outgoing.astype(np.int64)
    return predict(G, ebunch, lambda ones, others: counts[ones] * counts[others])


def similarity(G: Converted, measure: str) -> Score:
    graph = G.edges().graph

    def score(ones: Indices, others: Indices) -> NDArray[Any]:
        scores = run(sw.similarity, graph, ones, others, measure=measure).scores
        if np.isinf(scores).any():
            raise Degenerate  # A node is paired with itself, and NetworkX divides by ln 1.
        return scores

    return score


def predict(G: Converted, ebunch: Pairs, score: Score) -> Predictions:
    def scored(pairs: Sequence[tuple[Node, Node]]) -> Predictions:
        ones, others = [one for one, _ in pairs], [other for _, other in pairs]
        positions = (np.array(G.positions_of(nodes), dtype=np.intp) for nodes in (ones, others))
        return zip(ones, others, score(*positions).tolist(), strict=True)

    if ebunch is not None:
        return generate(scored(list(ebunch)))
    absent = nx.non_edges(G.original)
    batches = iter(lambda: list(islice(absent, PAIRS_AT_ONCE)), [])
    return generate(chain.from_iterable(map(scored, batches)))
