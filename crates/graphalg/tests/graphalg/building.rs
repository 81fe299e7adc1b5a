use std::collections::BTreeMap;

use graphalg::{Duplicates, Graph, generate};
use testkit::{assert_fails, scattered};

use crate::vertices;

#[test]
fn repeats_and_loops_merge_as_asked() {
    let ends = scattered(120_000, 400, 1);
    let edges: Vec<(u32, u32)> = ends.chunks(2).map(|pair| (pair[0], pair[1])).collect();
    let weights: Vec<f64> = scattered(edges.len(), 9, 2).into_iter().map(f64::from).collect();
    type Merge = fn(f64, f64) -> f64;
    let rules: [(_, Merge); 3] =
        [(Duplicates::Min, f64::min), (Duplicates::Max, f64::max), (Duplicates::Sum, |a, b| a + b)];
    for ((duplicates, merge), options) in
        rules.into_iter().flat_map(|rule| (0..4).map(move |options| (rule, options)))
    {
        let (undirected, drop_loops) = (options & 1 != 0, options & 2 != 0);
        let (mut expected, mut kept) = (BTreeMap::new(), 0);
        for (&(from, to), &weight) in
            edges.iter().zip(&weights).filter(|(edge, _)| !drop_loops || edge.0 != edge.1)
        {
            kept += 1;
            for arc in [(from, to), (to, from)].into_iter().take(if undirected && from != to {
                2
            } else {
                1
            }) {
                expected.entry(arc).and_modify(|old| *old = merge(*old, weight)).or_insert(weight);
            }
        }
        let builder = Graph::builder()
            .undirected(undirected)
            .drop_self_loops(drop_loops)
            .duplicates(duplicates);
        let (graph, plain) =
            (builder.weighted_edges(&edges, &weights).unwrap(), builder.edges(&edges).unwrap());
        let arcs = vertices(&graph)
            .flat_map(|from| graph.edges_from(from).map(move |(to, weight)| ((from, to), weight)));
        assert!(arcs.eq(expected.clone()));
        assert!(
            vertices(&graph).all(|vertex| graph.neighbours(vertex) == plain.neighbours(vertex))
        );
        let count = expected.keys().filter(|(from, to)| !undirected || from <= to).count();
        assert_eq!((graph.edge_count(), graph.merged_edges()), (count, kept - count));
    }
}

#[test]
fn bad_edges_are_refused() {
    assert_fails(Graph::builder().vertices(2).edges(&[(0, 2)]), "no vertex 2 in a graph of 2");
    assert_fails(Graph::from_edges(&[(0, u32::MAX)]), "exceed the limit");
    assert_fails(Graph::builder().weighted_edges(&[(0, 1)], &[]), "0 weights for 1 edges");
    assert_fails(
        Graph::builder().weighted_edges(&[(0, 1), (1, 0)], &[1.0, f64::NAN]),
        "edge 1 has weight NaN",
    );
    assert_fails(
        Graph::builder().duplicates(Duplicates::Sum).weighted_edges(&[(0, 1); 2], &[f64::MAX; 2]),
        "add up",
    );
}

#[test]
fn rows_are_validated() {
    let csr = |offsets, targets| Graph::builder().csr(offsets, targets, None);
    let graph = Graph::builder().csr(&[0, 2, 2, 2], &[2, 1], Some(&[5.0, 7.0])).unwrap();
    assert!(graph.vertex_count() == 3 && graph.edges_from(0).eq([(1, 7.0), (2, 5.0)]));
    assert_fails(csr(&[], &[]), "must start at 0");
    assert_fails(csr(&[0, 2], &[0]), "end at the 1 targets");
    assert_fails(csr(&[0, 5, 1], &[0]), "fall after position 1");
    assert_fails(csr(&[0, 1], &[1]), "no vertex 1");
}

#[test]
fn generators_are_seeded_and_have_the_right_shape() {
    assert_eq!(
        generate::grid(2, 3).unwrap(),
        [(0, 1), (0, 3), (1, 2), (1, 4), (2, 5), (3, 4), (4, 5)]
    );
    let edges = generate::kronecker(13, 16, 7).unwrap();
    assert!(
        edges == generate::kronecker(13, 16, 7).unwrap()
            && edges != generate::kronecker(13, 16, 8).unwrap()
    );
    // The hub is the source of 0.76¹³ of the edges.
    let mut degrees = vec![0; 1 << 13];
    edges.iter().for_each(|&(from, _)| degrees[from as usize] += 1);
    assert!((3500..3900).contains(degrees.iter().max().unwrap()));
    assert_fails(generate::kronecker(31, 1, 0), "at most 30");
}
