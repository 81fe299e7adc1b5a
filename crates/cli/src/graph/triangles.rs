//! `sparsewarp triangles`

use anyhow::Result;
use clap::Args;

use super::Input;
use crate::session::{Common, Outcome, With};
use crate::table::{Cell, write_table};

#[derive(Args)]
pub struct Triangles {
    #[command(flatten)]
    input: Input,
    /// Give only the number of triangles in the graph, which is faster
    #[arg(long)]
    total: bool,
}

impl Triangles {
    pub fn run(&self, common: &Common) -> Result<Outcome> {
        let (results, mut session, file) = self.input.start(common)?;
        let triangles = graphalg::Triangles::default()
            .with(session.progress(), graphalg::Triangles::on_progress);
        let total = if self.total {
            let total = session.compute(|device| triangles.total(device, &file.graph))?;
            write_table(&results, &["triangles"], [[Cell::Number(total as f64)]].into_iter())?;
            total
        } else {
            let found = session.compute(|device| triangles.run(device, &file.graph))?;
            let rows = (0..).zip(found.per_vertex).zip(found.clustering).map(
                |((vertex, count), clustering)| {
                    [
                        Cell::Text(file.ids.get(vertex)),
                        Cell::Number(count as f64),
                        Cell::Number(clustering),
                    ]
                },
            );
            write_table(&results, &["vertex", "triangles", "clustering"], rows)?;
            found.total
        };
        session.record("triangles", total);
        session.finish(format_args!("found {total} triangles"))
    }
}
