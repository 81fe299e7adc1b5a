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
    assert_fails(Graph::builder().csr(&[0, 1], &[0], Some(&[])), "0 weights for 1 edges");
    assert_fails(Graph::builder().csc(&[0, 1], &[0], Some(&[f64::NAN])), "edge 0 has weight NaN");
    assert_fails(Graph::builder().csc(&[0, 2], &[0], None), "end at the 1 sources");
    assert_eq!(csr(&[0], &[]).unwrap().vertex_count(), 0);
}

#[test]
fn rows_and_columns_give_the_graph_of_their_edges() {
    const LINES: usize = 5000;
    let lengths = scattered(LINES, 12, 1);
    let (mut offsets, mut entries) = (vec![0], Vec::new());
    for (line, &length) in (0..).zip(&lengths) {
        // Near the diagonal, so that there are repeats, opposite pairs and self-loops.
        let steps = scattered(length as usize, 9, line.into());
        entries.extend(steps.iter().map(|step| (line, (line + step).saturating_sub(4) % 4990)));
        offsets.push(entries.len());
    }
    let indices: Vec<u32> = entries.iter().map(|entry| entry.1).collect();
    let reversed: Vec<_> = entries.iter().map(|&(line, index)| (index, line)).collect();
    let weights: Vec<f64> = scattered(entries.len(), 9, 2).into_iter().map(f64::from).collect();
    let contents = |graph: Graph| {
        let rows: Vec<Vec<_>> = vertices(&graph).map(|v| graph.edges_from(v).collect()).collect();
        (rows, graph.is_directed(), graph.is_weighted(), graph.edge_count(), graph.merged_edges())
    };
    for duplicates in [Duplicates::Min, Duplicates::Max, Duplicates::Sum] {
        for options in 0..8 {
            let builder = Graph::builder()
                .duplicates(duplicates)
                .undirected(options & 1 != 0)
                .drop_self_loops(options & 2 != 0);
            let weights = (options & 4 != 0).then_some(&weights[..]);
            let listed = |edges| {
                let builder = builder.clone().vertices(LINES);
                weights.map_or_else(|| builder.edges(edges), |w| builder.weighted_edges(edges, w))
            };
            for (found, expected) in [
                (builder.csr(&offsets, &indices, weights), listed(&entries)),
                (builder.csc(&offsets, &indices, weights), listed(&reversed)),
            ] {
                let same = contents(found.unwrap()) == contents(expected.unwrap());
                assert!(same, "{builder:?}, weighted: {}", weights.is_some());
            }
        }
    }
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

#[test]
fn one_fault_among_sorted_rows_is_found() {
    let sorted = [(1, 2), (1, 5), (4, 0), (4, 3), (5, 4), (5, 6)];
    for place in 0..=sorted.len() {
        for extra in (0..7).flat_map(|from| (0..7).map(move |to| (from, to))) {
            let mut edges = sorted.to_vec();
            edges.insert(place, extra);
            let graph = Graph::from_edges(&edges).unwrap();
            edges.sort_unstable();
            edges.dedup();
            let from = |from| graph.neighbours(from).iter().map(move |&to| (from, to));
            assert!(vertices(&graph).flat_map(from).eq(edges));
        }
    }
}
