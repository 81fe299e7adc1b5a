//! Edge lists, with blanks or as CSV.

use super::Edges;
use super::columns::Columns;
use super::ids::Numberer;
use crate::error::{Result, at_line};
use crate::source::Source;
use crate::table::Delimiter;
use crate::text;

/// The rows that are looked at to tell a header from an edge.
const SAMPLE_ROWS: usize = 20;

fn find_columns(text: &str, delimiter: Delimiter, header: Option<bool>) -> Result<Option<Columns>> {
    let mut sample: Vec<Vec<String>> = Vec::new();
    // Failing ends the sampling. A real fault comes up again when the rows are read.
    let _ = delimiter.for_each_row(text, |fields| {
        sample.push(fields.iter().map(|&field| field.to_owned()).collect());
        if sample.len() < SAMPLE_ROWS { Ok(()) } else { Err(String::new()) }
    });
    let line = text::content_lines(text).next().map_or(1, |(number, _)| number);
    (!sample.is_empty())
        .then(|| Columns::of(&sample, delimiter, header).map_err(at_line(line)))
        .transpose()
}

/// KONECT says in its first comment what an edge list cannot.
fn konect_note(head: &str) -> Option<String> {
    match head.split_ascii_whitespace().take(2).collect::<Vec<_>>()[..] {
        ["%", "sym"] => Some("the file says that its edges are undirected".to_owned()),
        ["%", "bip"] => Some("the file says that it is bipartite, but equal ids in its two columns are read as one vertex".to_owned()),
        _ => None,
    }
}

fn parse(
    text: &str,
    delimiter: Delimiter,
    columns: &Columns,
    mut skip: bool,
) -> Result<(Numberer, Vec<f64>)> {
    let (mut numberer, mut weights) = (Numberer::default(), Vec::new());
    delimiter.for_each_row(text, |fields| {
        if std::mem::take(&mut skip) {
            return Ok(());
        }
        // Named columns that we do not use may be left empty.
        if fields.len() > columns.width || (fields.len() < columns.width && !columns.has_header) {
            return Err(format!(
                "there are {} fields, but the first row has {}",
                fields.len(),
                columns.width
            ));
        }
        let field = |i: usize, name: &str| {
            fields
                .get(i)
                .copied()
                .filter(|field| !field.is_empty())
                .ok_or_else(|| format!("the {name} is missing"))
        };
        numberer.push_edge(field(columns.ends[0], "source")?, field(columns.ends[1], "target")?);
        if let Some(i) = columns.weight {
            let weight = delimiter
                .number(field(i, "weight")?)
                .map_err(|message| format!("the weight {message}"))?;
            weights.push(text::finite_weight(weight)?);
        }
        Ok(())
    })?;
    Ok((numberer, weights))
}

pub(super) fn read(
    source: Source<'_>,
    delimiter: Delimiter,
    header: Option<bool>,
    extra_vertices: &[String],
) -> Result<Edges> {
    let columns = find_columns(&source.head, delimiter, header)?.unwrap_or_default();
    let notes = columns.notes.iter().cloned().chain(konect_note(&source.head)).collect();
    let (mut numberer, mut weights) = (Numberer::default(), Vec::new());
    source.parse(
        |piece, is_first| parse(piece, delimiter, &columns, is_first && columns.has_header),
        |piece| {
            numberer.append(piece.0);
            weights.extend(piece.1);
            Ok(())
        },
    )?;
    let (ids, ends) = numberer.finish(extra_vertices)?;
    Ok(Edges { ids, ends, weights: columns.weight.map(|_| weights), symmetric: false, notes })
}
