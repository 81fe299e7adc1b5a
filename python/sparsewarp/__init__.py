"""Graph analytics and compressed sensing, on an NVIDIA GPU or a multi-core CPU.

>>> import sparsewarp as sw
>>> graph = sw.Graph.from_edges(["ann", "cy"], ["bob", "bob"])
>>> graph.ids[sw.pagerank(graph).scores.argmax()]
'bob'

Every job releases the GIL, stops on Ctrl-C, and takes these two options.

device
    ``"auto"`` takes a GPU if one works and should finish sooner, or else the CPU. The others are
    ``"cpu"``, ``"cuda"``, ``"cuda:N"``, and ``"sim"`` or ``"sim:SM"`` for the PTX simulator.
progress
    A tqdm bar, or a function that takes a `Progress`. It is called on the caller's thread, up to
    20 times a second and with the last report. An exception from it cancels the job.
"""

from . import _native, generate, steps
from ._errors import (
    ConvergenceWarning,
    CycleError,
    DeviceError,
    InputWarning,
    NegativeCycleError,
    NegativeWeightError,
)
from ._graphs.centrality import (
    DegreeSums,
    HubsAndAuthorities,
    betweenness,
    closeness,
    degrees,
    edge_betweenness,
    eigenvector,
    harmonic,
    hits,
    katz,
)
from ._graphs.communities import Communities, label_propagation, leiden, louvain, modularity
from ._graphs.graph import Graph
from ._graphs.pagerank import (
    PersonalizedRanks,
    Recommendations,
    pagerank,
    personalized_pagerank,
    recommend,
)
from ._graphs.paths import (
    BfsTree,
    Distances,
    PathTree,
    Reached,
    Route,
    all_pairs,
    bfs,
    reach,
    route,
    shortest_paths,
)
from ._graphs.reading import read_graph
from ._graphs.results import Edges, EdgeScores, Ranks, Scores, Shortlists
from ._graphs.similarity import most_similar, similarity
from ._graphs.structure import (
    CoreNumbers,
    Forest,
    Generations,
    Partition,
    TriangleCounts,
    components,
    cores,
    spanning_forest,
    strong_components,
    topological_order,
    triangles,
)
from ._machine import (
    Activity,
    activity,
    devices,
    fallback_reason,
    kernels,
    ptx,
    set_threads,
    threads,
)
from ._progress import Progress

__version__ = _native.VERSION

__all__ = [
    "Activity",
    "BfsTree",
    "Communities",
    "ConvergenceWarning",
    "CoreNumbers",
    "CycleError",
    "DegreeSums",
    "DeviceError",
    "Distances",
    "EdgeScores",
    "Edges",
    "Forest",
    "Generations",
    "Graph",
    "HubsAndAuthorities",
    "InputWarning",
    "NegativeCycleError",
    "NegativeWeightError",
    "Partition",
    "PathTree",
    "PersonalizedRanks",
    "Progress",
    "Ranks",
    "Reached",
    "Recommendations",
    "Route",
    "Scores",
    "Shortlists",
    "TriangleCounts",
    "activity",
    "all_pairs",
    "betweenness",
    "bfs",
    "closeness",
    "components",
    "cores",
    "degrees",
    "devices",
    "edge_betweenness",
    "eigenvector",
    "fallback_reason",
    "generate",
    "harmonic",
    "hits",
    "katz",
    "kernels",
    "label_propagation",
    "leiden",
    "louvain",
    "modularity",
    "most_similar",
    "pagerank",
    "personalized_pagerank",
    "ptx",
    "reach",
    "read_graph",
    "recommend",
    "route",
    "set_threads",
    "shortest_paths",
    "similarity",
    "spanning_forest",
    "steps",
    "strong_components",
    "threads",
    "topological_order",
    "triangles",
]

# Pickles and tracebacks then name the classes as users do, wherever they are defined.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
