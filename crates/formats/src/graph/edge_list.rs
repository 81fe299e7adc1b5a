//! Edge lists, with blanks or as CSV.

use super::Edges;
use super::columns::Columns;
use super::ids::Numberer;
use crate::error::{Result, at_line};
use crate::table::Delimiter;
use crate::{Error, text};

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

pub(super) fn read(
    text: &str,
    delimiter: Delimiter,
    header: Option<bool>,
    extra_vertices: &[String],
) -> Result<Edges> {
    let columns = find_columns(text, delimiter, header)?;
    let (mut numberer, mut weights) = (Numberer::default(), Vec::new());
    let mut skip = columns.as_ref().is_some_and(|columns| columns.has_header);
    delimiter.for_each_row(text, |fields| {
        let Some(columns) = columns.as_ref().filter(|_| !std::mem::take(&mut skip)) else {
            return Ok(());
        };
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
        numberer.push(field(columns.ends[0], "source")?);
        numberer.push(field(columns.ends[1], "target")?);
        if let Some(i) = columns.weight {
            let weight = delimiter
                .number(field(i, "weight")?)
                .map_err(|message| format!("the weight {message}"))?;
            weights.push(text::finite_weight(weight)?);
        }
        Ok(())
    })?;

    let edge_count = numberer.len() / 2;
    extra_vertices.iter().for_each(|id| numberer.push(id));
    if numberer.len() == 0 {
        return Err(Error::Invalid("the file has no edges".into()));
    }
    let (ids, vertices) = numberer.finish()?;
    let ends = vertices.as_chunks().0[..edge_count].iter().map(|&[from, to]| (from, to)).collect();
    let (weighted, notes) =
        columns.map_or((false, Vec::new()), |columns| (columns.weight.is_some(), columns.notes));
    Ok(Edges { ids, ends, weights: weighted.then_some(weights), symmetric: false, notes })
}
