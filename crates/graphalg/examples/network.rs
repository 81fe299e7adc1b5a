//! The shape of a social network: its components, triangles, communities and best-ranked members.
//!
//! `cargo run --release -p graphalg --example network`

use graphalg::{Components, Device, Error, Graph, LabelPropagation, PageRank, Triangles, generate};

fn main() -> Result<(), Error> {
    let edges = generate::kronecker(14, 8, 1)?;
    let graph = Graph::builder().undirected(true).drop_self_loops(true).edges(&edges)?;
    let device = Device::auto();
    println!("{} vertices and {} edges, on {device}", graph.vertex_count(), graph.edge_count());

    println!("{} components", Components::default().run(&device, &graph)?.count);
    println!("{} triangles", Triangles::default().run(&device, &graph)?.total);
    println!("{} communities", LabelPropagation::default().run(&device, &graph)?.count);

    let ranks = PageRank::default().run_in::<f32>(&device, &graph)?;
    println!("PageRank {} after {} iterations", ranks.stop, ranks.iterations);
    let mut ranked: Vec<(u32, f32)> = (0..).zip(ranks.scores).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    for (vertex, score) in ranked.into_iter().take(3) {
        println!(
            "  vertex {vertex}: {score:.5}, with {} neighbours",
            graph.neighbours(vertex).len()
        );
    }
    Ok(())
}
