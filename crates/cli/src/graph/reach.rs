//! `sparsewarp reach`

use anyhow::Result;
use clap::Args;

use super::{Input, find_vertices};
use crate::session::{Common, Outcome, With};
use crate::table::{Cell, write_table};

#[derive(Args)]
pub struct Reach {
    /// A vertex to start from; repeat it for a column each
    #[arg(long, required = true, value_name = "ID", allow_negative_numbers = true)]
    source: Vec<String>,
    /// Follow at most this many edges
    #[arg(long, value_name = "K")]
    hops: Option<u32>,
    #[command(flatten)]
    input: Input,
}

impl Reach {
    pub fn run(&self, common: &Common) -> Result<Outcome> {
        let (results, mut session, file) = self.input.start(common)?;
        let reach = graphalg::Reach::from_sources(find_vertices(&file, &self.source)?)
            .with(self.hops, graphalg::Reach::max_depth)
            .with(session.progress(), graphalg::Reach::on_progress);
        let reached = &session.compute(|device| reach.run(device, &file.graph))?;
        let rows = (0..file.graph.vertex_count() as u32).map(|vertex| {
            let flags = (0..self.source.len())
                .map(|position| Cell::Number(f32::from(reached.contains(position, vertex))));
            [Cell::Text(file.ids.get(vertex))].into_iter().chain(flags).collect::<Vec<_>>()
        });
        // In JSON, a second key of the same name would hide the first.
        let sources = self.source.iter().map(|id| if id == "vertex" { "from vertex" } else { id });
        let columns: Vec<&str> = ["vertex"].into_iter().chain(sources).collect();
        write_table(&results, &columns, rows)?;
        session.finish(format_args!("followed {} sources", self.source.len()))
    }
}
