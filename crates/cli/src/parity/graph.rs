//! The graph checks. They are small enough for the simulator, and reach every path of every kernel.

use std::rc::Rc;

use anyhow::Result;
use graphalg::{
    AllPairs, AllPairsMethod, Bfs, Components, Graph, LabelPropagation, NONE, PageRank, Reach,
    Real, ShortestPaths, Triangles, generate,
};

use super::Check;

fn weighted(edges: &[(u32, u32)], undirected: bool) -> Result<Rc<Graph>> {
    let weights = generate::weights(edges.len(), 1)?;
    Ok(Rc::new(Graph::builder().undirected(undirected).weighted_edges(edges, &weights)?))
}

/// A Kronecker graph, and a hub that has an edge each way with half of it.
fn skewed(undirected: bool) -> Result<Rc<Graph>> {
    let mut edges = generate::kronecker(12, 8, 1)?;
    edges.extend((0..4099).step_by(2).flat_map(|vertex| [(1, vertex), (vertex, 1)]));
    weighted(&edges, undirected)
}

fn bfs(name: &str, graph: Rc<Graph>, bfs: Bfs) -> Check {
    Check::new(name, 0.0, move |device| {
        let tree = bfs.run(device, &graph)?;
        bfs.verify(&graph, &tree)?;
        Ok(tree.levels)
    })
}

fn tuned<T: Real + Into<f64>>(directed: &Rc<Graph>) -> Result<[Check; 4]> {
    let pagerank = |name: &str, pagerank: PageRank| {
        let graph = directed.clone();
        Check::rounded(name, 64.0, move |device| Ok(pagerank.run_in::<T>(device, &graph)?.scores))
    };
    let small = weighted(
        &generate::kronecker(8, 4, 2)?.into_iter().chain([(0, 270), (270, 1)]).collect::<Vec<_>>(),
        false,
    )?;
    let graph = directed.clone();
    Ok([
        Check::rounded("shortest paths", 0.0, move |device| {
            let paths = ShortestPaths::from_source(2);
            let tree = paths.run_in::<T>(device, &graph)?;
            paths.verify(&graph, &tree)?;
            Ok(tree.distances)
        }),
        pagerank("pagerank", PageRank::default().iterations(10)),
        pagerank(
            "pagerank weighted",
            PageRank::default().iterations(10).weighted(true).personalize([(1, 1.0), (7, 3.0)]),
        ),
        Check::rounded("all pairs", 0.0, move |device| {
            Ok(AllPairs::default()
                .method(AllPairsMethod::FloydWarshall)
                .run_in::<T>(device, &small)?
                .into_vec())
        }),
    ])
}

fn named(graph: &Rc<Graph>) -> Vec<Check> {
    let count = graph.vertex_count() as u32;
    let per_vertex = move |value: fn(u32) -> u32| (0..count).map(value).collect::<Vec<_>>();
    let floats = move |value: fn(u32) -> u32| {
        per_vertex(value).into_iter().map(|value| value as f32).collect::<Vec<_>>()
    };
    let [a, b, c, d, e, f] = [(); 6].map(|()| graph.clone());
    vec![
        Check::new("bfs_level", 0.0, move |device| {
            let mut level = per_vertex(|v| if v % 5 == 1 { 3 } else { NONE });
            let next = graphalg::bfs_level(
                device,
                &a,
                &mut level,
                &per_vertex(|v| (v % 5 == 1).into()),
                3,
            )?;
            Ok([level, next].concat())
        }),
        Check::new("dijkstra_relax", 0.0, move |device| {
            let mut dist: Vec<f32> =
                floats(|v| v * 7 % 300).iter().map(|distance| distance - 100.0).collect();
            let lowered = graphalg::dijkstra_relax(device, &b, &mut dist, 1)?;
            Ok(dist.into_iter().chain(lowered.into_iter().map(|flag| flag as f32)).collect())
        }),
        Check::rounded("pagerank_step", 64.0, move |device| {
            Ok(graphalg::pagerank_step(device, &c, &floats(|v| v % 7), 0.85)?)
        }),
        Check::new("fw_inner", 0.0, move |device| {
            let mut dist = floats(|v| v * v % 101)[..50 * 50].to_vec();
            graphalg::fw_inner(device, &mut dist, 50, 17)?;
            Ok(dist)
        }),
        Check::new("triangle_count", 0.0, move |device| Ok(graphalg::triangle_count(device, &d)?)),
        Check::new("csr_spmv_bool", 0.0, move |device| {
            Ok(graphalg::csr_spmv_bool(device, &e, &per_vertex(|v| 1 << (v % 32)))?)
        }),
        Check::new("community_label", 0.0, move |device| {
            Ok(graphalg::community_label(device, &f, &per_vertex(|v| v % 1201))?)
        }),
    ]
}

fn structure(kind: &str, graph: &Rc<Graph>) -> [Check; 5] {
    let name = |job: &str| format!("{job} {kind}");
    let communities = |job: &str, propagation: LabelPropagation| {
        let graph = graph.clone();
        Check::new(&name(job), 0.0, move |device| Ok(propagation.run(device, &graph)?.labels))
    };
    let [a, b, c] = [(); 3].map(|()| graph.clone());
    [
        Check::new(&name("components"), 0.0, move |device| {
            Ok(Components::default().run(device, &a)?.labels)
        }),
        Check::new(&name("triangles"), 0.0, move |device| {
            let found = Triangles::default().run(device, &b)?;
            Ok(found.per_vertex.iter().map(|&count| count as f64).chain(found.clustering).collect())
        }),
        Check::new(&name("reach"), 0.0, move |device| {
            let reached = Reach::from_sources(2..42).max_depth(2).run(device, &c)?;
            Ok((0..40 * c.vertex_count())
                .map(|i| reached.contains(i % 40, (i / 40) as u32))
                .collect())
        }),
        communities("communities", LabelPropagation::default()),
        communities("ldbc labels", LabelPropagation::default().synchronous(3)),
    ]
}

pub(super) fn checks() -> Result<Vec<Check>> {
    let (directed, undirected, grid) =
        (skewed(false)?, skewed(true)?, weighted(&generate::grid(200, 210)?, true)?);
    let mut checks = named(&undirected);
    checks.extend(
        structure("directed", &directed).into_iter().chain(structure("undirected", &undirected)),
    );
    checks.extend([
        bfs("bfs skewed", undirected, Bfs::from_source(2)),
        bfs("bfs directed", directed.clone(), Bfs::from_source(1)),
        bfs("bfs deep", grid.clone(), Bfs::from_source(0).max_depth(60)),
        bfs("bfs many sources", grid, Bfs::from_sources((0..2300).map(|i| i * 18))),
    ]);
    let few = weighted(&generate::kronecker(5, 3, 1)?, false)?;
    checks.push(Check::new("all pairs repeated", 0.0, move |device| {
        Ok(AllPairs::default().method(AllPairsMethod::Repeated).run(device, &few)?.into_vec())
    }));
    checks.extend(tuned::<f32>(&directed)?);
    checks.extend(tuned::<f64>(&directed)?);
    Ok(checks)
}
