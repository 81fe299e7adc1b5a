//! Adjacency lists: on each line, a vertex and then its neighbours.

use super::Edges;
use super::ids::Numberer;
use crate::error::Result;
use crate::source::Source;
use crate::text;

pub(super) fn read(source: Source<'_>, extra_vertices: &[String]) -> Result<Edges> {
    let parse = |piece: &str, _| {
        let mut numberer = Numberer::default();
        text::for_each_line(piece, |mut fields| {
            let vertex = fields.next().unwrap_or_default();
            numberer.push_vertex(vertex);
            fields.for_each(|next| numberer.push_edge(vertex, next));
            Ok(())
        })?;
        Ok(numberer)
    };
    let mut numberer = Numberer::default();
    source.parse(parse, |piece| {
        numberer.append(piece);
        Ok(())
    })?;
    let (ids, ends) = numberer.finish(extra_vertices)?;
    Ok(Edges { ids, ends, weights: None, symmetric: false, notes: Vec::new() })
}
