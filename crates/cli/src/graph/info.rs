//! `sparsewarp info`

use anyhow::Result;
use clap::Args;
use ptx_launch::Device;

use super::Input;
use crate::session::{Common, Outcome, Session};

#[derive(Args)]
pub struct Info {
    #[command(flatten)]
    input: Input,
}

impl Info {
    pub fn run(&self, common: &Common) -> Result<Outcome> {
        let destination = common.destination()?;
        let destination = match destination.extension().as_deref() {
            Some("csv" | "json") => destination,
            _ => destination.for_text()?,
        };
        let mut session = Session::start(common, Device::cpu())?;
        let graph = self.input.load(&mut session)?.graph;
        let facts = session.compute(|_| {
            let vertices = 0..graph.vertex_count() as u32;
            let degrees = vertices.clone().map(|vertex| graph.neighbours(vertex).len());
            let weights = || vertices.clone().flat_map(|vertex| graph.edges_from(vertex)).map(|edge| edge.1);
            let range = weights().reduce(f64::min).zip(weights().reduce(f64::max)).filter(|_| graph.is_weighted());
            serde_json::json!({
                "vertices": graph.vertex_count(),
                "edges": graph.edge_count(),
                "directed": graph.is_directed(),
                "weighted": graph.is_weighted(),
                "least_weight": range.map(|range| range.0),
                "greatest_weight": range.map(|range| range.1),
                "self_loops": vertices.clone().filter(|v| graph.neighbours(*v).binary_search(v).is_ok()).count(),
                "merged_edges": graph.merged_edges(),
                "greatest_out_degree": degrees.clone().max(),
                "without_out_edges": degrees.filter(|&degree| degree == 0).count(),
            })
        });
        let known =
            || facts.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        known().for_each(|(key, value)| session.record(key, value.clone()));
        destination.write(|out| match destination.extension().as_deref() {
            Some("json") => writeln!(out, "{facts:#}"),
            Some("csv") => writeln!(out, "key,value")
                .and_then(|()| known().try_for_each(|(key, value)| writeln!(out, "{key},{value}"))),
            _ => known()
                .try_for_each(|(key, value)| writeln!(out, "{:<21}{value}", key.replace('_', " "))),
        })?;
        session.finish("described the graph")
    }
}
