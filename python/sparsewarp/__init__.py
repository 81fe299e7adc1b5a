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

from . import _native, generate, mri, operators, steps
from ._errors import (
    ConvergenceWarning,
    CycleError,
    DeviceError,
    DivergenceError,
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
from ._sensing.convex import basis_pursuit, lasso, lasso_path
from ._sensing.greedy import htp, iht, omp
from ._sensing.low_rank import LowRank, Separation, complete, robust_pca
from ._sensing.message_passing import PhaseTransition, amp, phase_transition, vamp
from ._sensing.operator import back_project, measure
from ._sensing.recovery import Recovery
from ._sensing.regression import Fit, regress
from ._sensing.thresholds import hard_threshold, keep_largest, soft_threshold
from ._sensing.total_variation import tv_denoise, tv_recover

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
    "DivergenceError",
    "EdgeScores",
    "Edges",
    "Fit",
    "Forest",
    "Generations",
    "Graph",
    "HubsAndAuthorities",
    "InputWarning",
    "LowRank",
    "NegativeCycleError",
    "NegativeWeightError",
    "Partition",
    "PathTree",
    "PersonalizedRanks",
    "PhaseTransition",
    "Progress",
    "Ranks",
    "Reached",
    "Recommendations",
    "Recovery",
    "Route",
    "Scores",
    "Separation",
    "Shortlists",
    "TriangleCounts",
    "activity",
    "all_pairs",
    "amp",
    "back_project",
    "basis_pursuit",
    "betweenness",
    "bfs",
    "closeness",
    "complete",
    "components",
    "cores",
    "degrees",
    "devices",
    "edge_betweenness",
    "eigenvector",
    "fallback_reason",
    "generate",
    "hard_threshold",
    "harmonic",
    "hits",
    "htp",
    "iht",
    "katz",
    "keep_largest",
    "kernels",
    "label_propagation",
    "lasso",
    "lasso_path",
    "leiden",
    "louvain",
    "measure",
    "modularity",
    "most_similar",
    "mri",
    "omp",
    "operators",
    "pagerank",
    "personalized_pagerank",
    "phase_transition",
    "ptx",
    "reach",
    "read_graph",
    "recommend",
    "regress",
    "robust_pca",
    "route",
    "set_threads",
    "shortest_paths",
    "similarity",
    "soft_threshold",
    "spanning_forest",
    "steps",
    "strong_components",
    "threads",
    "topological_order",
    "triangles",
    "tv_denoise",
    "tv_recover",
    "vamp",
]

# Pickles and tracebacks then name the classes as users do, wherever they are defined.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
