//! `sparsewarp bfs`

use anyhow::Result;
use clap::Args;
use graphalg::NONE;

use super::{Input, find_vertices};
use crate::session::{Common, Outcome, With};
use crate::table::{Cell, write_table};

#[derive(Args)]
pub struct Bfs {
    /// The vertex to start from; repeat it for several
    #[arg(long, required = true, value_name = "ID", allow_negative_numbers = true)]
    source: Vec<String>,
    /// Leave vertices more than this many hops away unreached
    #[arg(long, value_name = "D")]
    max_depth: Option<u32>,
    #[command(flatten)]
    input: Input,
}

impl Bfs {
    pub fn run(&self, common: &Common) -> Result<Outcome> {
        let (results, mut session, file) = self.input.start(common)?;
        let bfs = graphalg::Bfs::from_sources(find_vertices(&file, &self.source)?)
            .with(self.max_depth, graphalg::Bfs::max_depth)
            .with(session.progress(), graphalg::Bfs::on_progress);
        let tree = session.compute(|device| bfs.run(device, &file.graph))?;

        let rows = (0..).zip(&tree.levels).zip(&tree.parents).map(|((vertex, &level), &parent)| {
            let level = if level == NONE { f64::INFINITY } else { level.into() };
            [
                Cell::Text(file.ids.get(vertex)),
                Cell::Number(level),
                Cell::Text(file.ids.get(parent)),
            ]
        });
        write_table(&results, &["vertex", "level", "parent"], rows)?;
        let reached = tree.reached();
        session.record("reached", reached);
        session.finish(format_args!("reached {reached} vertices"))
    }
}
