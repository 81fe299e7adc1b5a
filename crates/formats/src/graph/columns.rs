//! Works out from an edge list's first rows whether it has a header, and which column is which.

use crate::table::Delimiter;
use crate::text::quote;

/// Pairs of names for an edge's ends, without case or punctuation.
const END_NAMES: [(&str, &str); 14] = [
    ("source", "target"),
    ("source", "destination"),
    ("sourceid", "targetid"),
    ("sourcenode", "targetnode"),
    ("src", "dst"),
    ("src", "dest"),
    ("from", "to"),
    ("fromid", "toid"),
    ("fromnode", "tonode"),
    ("fromnodeid", "tonodeid"),
    ("origin", "destination"),
    ("node1", "node2"),
    ("vertex1", "vertex2"),
    ("id1", "id2"),
];
const WEIGHT_NAMES: [&str; 10] =
    ["weight", "weights", "edgeweight", "wt", "w", "length", "distance", "dist", "cost", "value"];

#[derive(Default)]
pub(super) struct Columns {
    pub has_header: bool,
    pub ends: [usize; 2],
    pub weight: Option<usize>,
    /// The fields in the first row.
    pub width: usize,
    pub notes: Vec<String>,
}

impl Columns {
    /// `rows` are the first of the file; there is at least one.
    pub fn of(
        rows: &[Vec<String>],
        delimiter: Delimiter,
        header: Option<bool>,
    ) -> Result<Self, String> {
        let first = &rows[0];
        let plain =
            |field: &String| field.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let names: Vec<String> = first.iter().map(plain).collect();
        let column = |name: &str| names.iter().position(|found| found == name);
        let named_ends = END_NAMES.iter().find_map(|(from, to)| Some([column(from)?, column(to)?]));
        let named_weight = WEIGHT_NAMES.iter().find_map(|name| column(name));

        let numeric = |row: &Vec<String>, i: usize| {
            row.get(i).is_some_and(|field| delimiter.number(field).is_ok())
        };
        let words_above_numbers = |i: usize| {
            !numeric(first, i) && rows.len() > 1 && rows[1..].iter().all(|row| numeric(row, i))
        };
        let all_words = (0..first.len()).all(|i| !numeric(first, i));
        let looks_like_header = named_ends.is_some()
            || (all_words && (words_above_numbers(2) || (0..2).all(words_above_numbers)));

        let (has_header, width) = (header.unwrap_or(looks_like_header), first.len());
        if width < 2 {
            return Err(format!(
                "an edge needs a source and a target, but there is only {}",
                quote(&first[0])
            ));
        }
        if let (Some(i), 2, None) =
            (named_weight.filter(|&i| words_above_numbers(i)), width, header)
        {
            return Err(format!(
                "besides {}, an edge needs a source and a target",
                quote(&first[i])
            ));
        }
        let mut notes = Vec::new();
        if !has_header {
            if header.is_none() && all_words && delimiter != Delimiter::Blanks {
                notes.push(
                    "the first row is read as an edge, since it names no known columns".to_owned(),
                );
            }
            notes.extend((width > 2).then(|| "the third column is read as a weight".to_owned()));
            notes.extend((width > 3).then(|| "columns after the third are ignored".to_owned()));
            return Ok(Self {
                has_header,
                ends: [0, 1],
                weight: (width > 2).then_some(2),
                width,
                notes,
            });
        }
        // A data frame's index column has no name.
        let start = usize::from(first[0].is_empty() && width > 2);
        let ends = named_ends.unwrap_or([start, start + 1]);
        if named_ends.is_none() {
            let [from, to] = ends.map(|i| quote(&first[i]));
            notes
                .push(format!("the first row is read as a header, with edges from {from} to {to}"));
        }
        let weight = named_weight.filter(|i| !ends.contains(i));
        let unused = (start..width).filter(|i| !ends.contains(i) && Some(*i) != weight);
        notes.extend(unused.map(|i| format!("the column {} is ignored", quote(&first[i]))));
        Ok(Self { has_header, ends, weight, width, notes })
    }
}
