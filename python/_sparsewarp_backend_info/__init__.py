"""What NetworkX reads about sparsewarp each time it is imported.

It is a package of its own, so that ``import networkx`` loads neither NumPy nor the extension.
"""

FUNCTIONS = """
    adamic_adar_index all_pairs_bellman_ford_path_length all_pairs_dijkstra all_pairs_dijkstra_path
    all_pairs_dijkstra_path_length all_pairs_shortest_path all_pairs_shortest_path_length ancestors
    asyn_lpa_communities attracting_components average_clustering average_shortest_path_length
    barycenter bellman_ford_path bellman_ford_path_length betweenness_centrality bfs_edges
    bfs_layers bfs_predecessors bfs_successors bfs_tree center closeness_centrality clustering
    condensation connected_components core_number dag_longest_path_length degree_centrality
    descendants descendants_at_distance diameter dijkstra_path dijkstra_path_length
    dijkstra_predecessor_and_distance eccentricity edge_betweenness_centrality
    eigenvector_centrality eigenvector_centrality_numpy fast_label_propagation_communities
    floyd_warshall floyd_warshall_numpy generic_bfs_edges global_efficiency harmonic_centrality
    harmonic_diameter has_cycle has_path hits in_degree_centrality is_aperiodic is_arborescence
    is_attracting_component is_bipartite is_branching is_connected is_directed_acyclic_graph
    is_forest is_semiconnected is_strongly_connected is_tree is_weakly_connected jaccard_coefficient
    johnson k_core k_corona k_crust k_shell katz_centrality katz_centrality_numpy leiden_communities
    louvain_communities maximum_spanning_edges maximum_spanning_tree minimum_spanning_edges
    minimum_spanning_tree modularity multi_source_dijkstra multi_source_dijkstra_path
    multi_source_dijkstra_path_length negative_edge_cycle node_connected_component
    number_attracting_components number_connected_components number_strongly_connected_components
    number_weakly_connected_components out_degree_centrality pagerank periphery predecessor
    preferential_attachment radius shortest_path shortest_path_length single_source_bellman_ford
    single_source_bellman_ford_path single_source_bellman_ford_path_length single_source_dijkstra
    single_source_dijkstra_path single_source_dijkstra_path_length single_source_shortest_path
    single_source_shortest_path_length single_target_shortest_path
    single_target_shortest_path_length strongly_connected_components topological_generations
    topological_sort transitivity triangles weakly_connected_components wiener_index
"""


def info() -> dict[str, object]:
    """The entry point ``networkx.backend_info``."""
    return {
        "backend_name": "sparsewarp",
        "project": "sparsewarp",
        "package": "sparsewarp",
        "short_summary": "Graph analytics on an NVIDIA GPU or a multi-core CPU.",
        "default_config": {"device": "auto"},
        "functions": {name: {} for name in FUNCTIONS.split()},
    }
