//! Watches a long job, and cancels it if it runs past a deadline.
//!
//! `cargo run --release -p graphalg --example deadline`

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use graphalg::{Device, Error, Graph, PageRank, Progress, generate};

fn main() -> Result<(), Error> {
    let graph = Graph::builder().undirected(true).edges(&generate::grid(1000, 1000)?)?;
    let deadline = Instant::now() + Duration::from_secs(1);
    let watch = move |Progress { step, residual, .. }| {
        if let Some(residual) = residual.filter(|_| step % 40 == 0) {
            println!("iteration {step}: residual {residual:.1e}");
        }
        if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };

    match PageRank::default().damping(0.999).on_progress(watch).run(&Device::auto(), &graph) {
        Ok(ranks) => println!("{} after {} iterations", ranks.stop, ranks.iterations),
        Err(Error::Cancelled) => println!("out of time"),
        Err(error) => return Err(error),
    }
    Ok(())
}
