"""NetworkX's own tests that this back end fails, each with its reason."""

BY_ITS_SEED = "it expects the communities that NetworkX's own random moves give for a seed"

KNOWN_FAILURES = {
    "test_dag.py::test_topological_sort6": "the order is found at once, so a change to the graph "
    "during the iteration goes unnoticed",
    "test_label_propagation.py::test_ring_of_cliques": BY_ITS_SEED,
    "test_louvain.py::test_karate_club_partition": BY_ITS_SEED,
    "test_louvain.py::test_multigraph": BY_ITS_SEED,
    "test_louvain.py::test_none_weight_param": BY_ITS_SEED,
    "test_louvain.py::test_undirected_selfloops": BY_ITS_SEED,
}
