//! Topological order on the CPU.

use super::{Generations, cycle};
use crate::NONE;
use crate::advance::Peeling;
use crate::error::Result;
use crate::graph::Csr;
use crate::memory::{filled, zeros};
use crate::threads::Threads;

/// Calls `report` with the generations so far.
pub(super) fn order(
    rows: &Csr,
    threads: Threads,
    report: impl Fn(usize) -> Result<()>,
) -> Result<Generations> {
    let mut peeling = Peeling::by_in_degree(rows, threads);
    let sources = (0..).zip(&peeling.counts).filter(|&(_, &count)| count == 0);
    peeling.frontier.extend(sources.map(|(vertex, _)| vertex));
    // Where each generation starts in the order.
    let (mut starts, mut freed) = (Vec::new(), 0);
    let mut generations = filled(rows.rows(), || NONE);
    report(0)?;
    while !peeling.frontier.is_empty() {
        let generation = starts.len() as u32;
        peeling.frontier.iter().for_each(|&vertex| generations[vertex as usize] = generation);
        starts.push(freed as u32);
        freed += peeling.frontier.len();
        peeling.round(0);
        report(starts.len())?;
    }
    if freed < rows.rows() {
        return Err(cycle::among_unfreed(rows, &generations));
    }
    let mut order = zeros(rows.rows());
    for (vertex, &generation) in (0..).zip(&generations) {
        let place = &mut starts[generation as usize];
        order[*place as usize] = vertex;
        *place += 1;
    }
    Ok(Generations { order, generations })
}
