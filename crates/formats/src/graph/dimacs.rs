//! DIMACS shortest-path files: `p sp VERTICES ARCS`, then `a FROM TO LENGTH` for each arc.

use super::{Edges, VertexIds};
use crate::Error;
use crate::error::{Result, at_line};
use crate::limits::{append, check_graph};
use crate::text::{self, Source, index, no_more, quote};

fn is_statement(line: &str) -> bool {
    text::is_content(line) && !line.trim_ascii_start().starts_with('c')
}

fn sizes(line: &str) -> Option<[usize; 2]> {
    let ["p", "sp", vertices, arcs] = line.split_ascii_whitespace().take(5).collect::<Vec<_>>()[..]
    else {
        return None;
    };
    Some([vertices.parse().ok()?, arcs.parse().ok()?])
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
    check_graph(count, promised)?;
    let parse = |piece: &str| {
        let mut arcs = (Vec::new(), Vec::new());
        text::for_each_line(piece, |mut fields| match fields.next().unwrap_or_default() {
            "a" => {
                let ends = (
                    index("vertex", fields.next(), count)?,
                    index("vertex", fields.next(), count)?,
                );
                arcs.extend([(ends, text::weight(fields.next())?)]);
                no_more(fields)
            }
            comment if comment.starts_with('c') => Ok(()),
            other => Err(format!("expected `a` or `c`, but found {}", quote(other))),
        })?;
        Ok(arcs)
    };
    let (mut ends, mut weights) = (Vec::new(), Vec::new());
    source.parse(parse, |arcs| {
        append(&mut ends, &arcs.0).and_then(|()| append(&mut weights, &arcs.1))?;
        text::check_count(ends.len().max(promised), promised, "arcs")
    })?;
    text::check_count(ends.len(), promised, "arcs")?;
    Ok(Edges::new(VertexIds::consecutive(1, count), ends, Some(weights)))
}
