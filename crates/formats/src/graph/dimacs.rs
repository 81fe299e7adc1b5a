//! DIMACS shortest-path files: `p sp VERTICES ARCS`, then `a FROM TO LENGTH` for each arc.

use super::{Edges, VertexIds};
use crate::Error;
use crate::error::{Result, at_line};
use crate::source::Source;
use crate::text::{self, index, no_more, quote};

fn is_statement(line: &str) -> bool {
    text::is_content(line) && !line.trim_ascii_start().starts_with('c')
}

fn sizes(line: &str) -> Option<[usize; 2]> {
    let ["p", "sp", vertices, arcs] = line.split_ascii_whitespace().collect::<Vec<_>>()[..] else {
        return None;
    };
    Some([vertices.parse::<u32>().ok()? as usize, arcs.parse().ok()?])
}

pub(super) fn has_problem_line(head: &str) -> bool {
    text::lines(head)
        .find(|(_, line)| is_statement(line))
        .is_some_and(|(_, line)| sizes(line).is_some())
}

pub(super) fn read(mut source: Source<'_>) -> Result<Edges> {
    let (number, line) = source
        .take_line(is_statement)?
        .ok_or_else(|| Error::Invalid("the file has no `p sp` line".into()))?;
    let [count, promised] = sizes(&line).ok_or_else(|| {
        at_line(number)(format!("expected `p sp VERTICES ARCS`, but found {}", quote(&line)))
    })?;
    let parse = |piece: &str, _| {
        let mut arcs = Vec::new();
        text::for_each_line(piece, |mut fields| match fields.next().unwrap_or_default() {
            "a" => {
                let ends = (
                    index("vertex", fields.next(), count)?,
                    index("vertex", fields.next(), count)?,
                );
                arcs.push((ends, text::weight(fields.next())?));
                no_more(fields)
            }
            comment if comment.starts_with('c') => Ok(()),
            other => Err(format!("expected `a` or `c`, but found {}", quote(other))),
        })?;
        Ok(arcs)
    };
    let mut all = (Vec::new(), Vec::new());
    source.parse(parse, |arcs| {
        all.extend(arcs);
        Ok(())
    })?;
    text::check_count(all.0.len(), promised, "arcs")?;
    Ok(Edges {
        ids: VertexIds::consecutive(1, count),
        ends: all.0,
        weights: Some(all.1),
        symmetric: false,
        notes: Vec::new(),
    })
}
