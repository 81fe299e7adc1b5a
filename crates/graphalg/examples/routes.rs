//! Routes between towns: the shortest from one, and then between any two.
//!
//! `cargo run --release -p graphalg --example routes`

use graphalg::{AllPairs, Bfs, Device, Error, Graph, ShortestPaths};

const TOWNS: [&str; 5] = ["Ash", "Birch", "Cedar", "Elm", "Fir"];
const ROADS: [(u32, u32); 6] = [(0, 1), (0, 2), (1, 2), (1, 3), (2, 3), (3, 4)];
const KILOMETRES: [f64; 6] = [12.0, 4.5, 5.0, 7.0, 16.5, 3.0];

fn main() -> Result<(), Error> {
    let map = Graph::builder().undirected(true).weighted_edges(&ROADS, &KILOMETRES)?;
    let device = Device::auto();

    let hops = Bfs::from_source(0).run(&device, &map)?.levels;
    let distances = ShortestPaths::from_source(0).run(&device, &map)?.distances;
    for ((town, hops), distance) in TOWNS.iter().zip(hops).zip(distances) {
        println!("{town}: {distance} km from {}, or {hops} roads at the fewest", TOWNS[0]);
    }

    if let Some(path) = AllPairs::default().run(&device, &map)?.path(&map, 4, 0)? {
        let names: Vec<_> = path.iter().map(|&town| TOWNS[town as usize]).collect();
        println!("The way back: {}", names.join(", "));
    }
    Ok(())
}
