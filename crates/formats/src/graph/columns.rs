//! Works out from an edge list's first rows where its edges start, and which column is which.

use crate::error::{Result, at_line};
use crate::table::{Delimiter, Opening, Options, Row, Sample, TIMES, plain_name};
use crate::text::{LineResult, quote};

// Names are matched without case or punctuation, and the earlier in a list wins.
const SOURCES: [&str; 6] = ["source", "src", "from", "origin", "sender", "parent"];
const TARGETS: [&str; 9] =
    ["target", "dst", "to", "destination", "dest", "tgt", "receiver", "recipient", "child"];
const SUFFIXES: [&str; 6] = ["", "id", "node", "nodeid", "vertex", "name"];
/// With 1 and 2 after them, these name the two ends, or else just two vertices.
const STEMS: [&str; 6] = ["node", "vertex", "id", "name", "person", "user"];
const WEIGHTS: [&str; 10] =
    ["weight", "weights", "edgeweight", "wt", "w", "length", "distance", "dist", "cost", "value"];
const INDICES: [&str; 4] = ["", "unnamed0", "index", "edgeid"];

#[derive(Default)]
pub(super) struct Columns {
    pub ends: [usize; 2],
    pub weight: Option<usize>,
    /// The fields in a row.
    pub width: usize,
    /// Whether a row may stop short of columns that are not read.
    pub may_stop_short: bool,
    /// What a well-known header calls the ends. Files that were joined repeat it.
    pub end_names: Option<[String; 2]>,
    pub notes: Vec<String>,
}

fn plain_names(row: &Row<'_>) -> Vec<String> {
    row.fields.iter().map(|field| plain_name(field)).collect()
}

fn first_named(names: &[String], wanted: &[&str], suffix: &str) -> Option<usize> {
    wanted
        .iter()
        .find_map(|wanted| names.iter().position(|name| name.strip_suffix(suffix) == Some(wanted)))
}

/// The columns that a row names as an edge's ends.
fn named_ends(sample: &Sample<'_>, row: &Row<'_>) -> Option<[usize; 2]> {
    let names = plain_names(row);
    let named = |suffix| {
        Some([first_named(&names, &SOURCES, suffix)?, first_named(&names, &TARGETS, suffix)?])
    };
    let numbered = |stem: &str| {
        let ends = [first_named(&names, &[stem], "1")?, first_named(&names, &[stem], "2")?];
        let is_vertex = |other: &Row<'_>| {
            other.fields != row.fields
                && ends.iter().any(|&end| {
                    plain_name(other.field(end))
                        .strip_prefix(stem)
                        .is_some_and(|rest| rest.parse::<u64>().is_ok())
                })
        };
        (!sample.has_numbers(row) && !sample.rows.iter().any(is_vertex)).then_some(ends)
    };
    SUFFIXES.into_iter().find_map(named).or_else(|| STEMS.into_iter().find_map(numbered))
}

/// Whether the first row has words above numbers, or a data frame's `0,1` above words.
fn stands_out(sample: &Sample<'_>, data: &[Row<'_>]) -> bool {
    let [first, below @ ..] = data else { return false };
    let words = |row: &Row<'_>| (0..2).filter(|&end| sample.is_word(row.field(end))).count();
    let above_numbers = below.len() > 1
        && sample.is_numeric(0)
        && sample.is_numeric(1)
        && below.iter().all(|row| words(row) == 0);
    let above_words = !below.is_empty() && below.iter().all(|row| words(row) == 2);
    (words(first) > 0 && above_numbers) || (first.is_numbered_from(0) && above_words)
}

/// Finds the header by the names in it, and otherwise by its shape.
pub(super) fn opening(sample: &Sample<'_>, options: &Options) -> Result<Opening> {
    const DOUBT: &str = "this may be a header or an edge: give --header yes or --header no";
    let is_named = |row: &Row<'_>| options.is_named_by(row) || named_ends(sample, row).is_some();
    let named = sample.rows.iter().position(is_named).filter(|_| options.header != Some(false));
    let Some(i) = named else {
        let opening = sample.opening(options.header);
        let data = &sample.rows[opening.first_data..];
        return match options.header.is_none()
            && opening.header.is_none()
            && stands_out(sample, data)
        {
            true => Err(data[0].fault(DOUBT)),
            false => Ok(opening),
        };
    };
    let row = &sample.rows[i];
    let ends = named_ends(sample, row);
    let is_edge_like = ends.is_some_and(|ends| {
        sample.recurs(i, ends) || (sample.has_numbers(row) && sample.fits(row))
    });
    // `from to` could be an edge in any graph of words.
    let is_unmistakable = ends.is_none_or(|[from, _]| plain_name(row.field(from)) != "from");
    let is_title = |(line, above): (usize, &Row<'_>)| {
        let is_set_apart = is_unmistakable || (line..i).any(|line| sample.has_gap_after(line));
        let has_hole = above.fields.iter().any(|field| field.is_empty());
        !sample.recurs(line, [0, 1])
            && (has_hole || !sample.fits(above) || (is_set_apart && sample.is_word(above.field(0))))
    };
    match (options.header, sample.rows[..i].iter().enumerate().all(is_title), is_edge_like) {
        (None, false, _) | (None, _, true) => Err(row.fault(DOUBT)),
        (_, false, true) => Ok(sample.opening(options.header)),
        _ => Ok(sample.with_header(i)),
    }
}

impl Columns {
    /// The sample has at least one row.
    pub fn of(sample: &Sample<'_>, opening: &Opening, options: &Options) -> Result<Self> {
        let header = opening.header.map(|i| &sample.rows[i]);
        let first = header.or(sample.rows.get(opening.first_data)).unwrap_or(&sample.rows[0]);
        let comment = sample.comment.as_ref().filter(|comment| {
            let has_name = |known: &[&str]| first_named(&plain_names(comment), known, "").is_some();
            let ends_with_name = [&WEIGHTS[..], &TIMES]
                .iter()
                .any(|known| known.contains(&&*plain_name(comment.field(2))));
            comment.fields.len() == first.fields.len()
                && options.header != Some(false)
                && (options.is_named_by(comment)
                    || (named_ends(sample, comment).is_some()
                        && (comment.fields.len() == 2 || has_name(&WEIGHTS) || has_name(&TIMES)))
                    || ends_with_name)
        });
        let mut columns = Self {
            width: first.fields.len(),
            may_stop_short: header.is_some() && sample.dialect.delimiter != Delimiter::Blanks,
            notes: opening.notes.clone(),
            ..Self::default()
        };
        let found = match header.or(comment) {
            _ if columns.width < 2 => Err(format!(
                "an edge needs a source and a target, but there is only {}: --delimiter says what separates them",
                quote(first.field(0))
            )),
            names if !options.columns.is_empty() => columns.choose(sample, names, options),
            Some(names) => columns.find_by_name(sample, names, options),
            None => {
                columns.assume(sample, opening.first_data, options);
                Ok(())
            }
        };
        found.map_err(at_line(first.line))?;
        let known = header.filter(|header| named_ends(sample, header) == Some(columns.ends));
        columns.end_names =
            known.map(|header| columns.ends.map(|end| header.field(end).to_owned()));
        Ok(columns)
    }

    fn choose(
        &mut self,
        sample: &Sample<'_>,
        names: Option<&Row<'_>>,
        options: &Options,
    ) -> LineResult {
        // Whatever else the rows hold is of no interest.
        let chosen = options.chosen_columns(names, self.width.max(sample.width))?;
        (self.width, self.may_stop_short) = (usize::MAX, true);
        match chosen[..] {
            [from, to, ref weight @ ..] if weight.len() < 2 && from != to => {
                (self.ends, self.weight) = ([from, to], weight.first().copied());
                Ok(())
            }
            _ => Err("--columns takes a source, a target and perhaps a weight".into()),
        }
    }

    fn find_by_name(
        &mut self,
        sample: &Sample<'_>,
        header: &Row<'_>,
        options: &Options,
    ) -> LineResult {
        let names = plain_names(header);
        let is_among = |known: &[&str], column: usize| known.contains(&&*names[column]);
        let is_index = |column| {
            is_among(&INDICES, column) || (column == 0 && self.width > 2 && names[0] == "id")
        };
        self.weight = first_named(&names, &WEIGHTS, "");
        let others: Vec<usize> = (0..self.width)
            .filter(|&column| {
                Some(column) != self.weight && !is_among(&TIMES, column) && !is_index(column)
            })
            .collect();
        self.ends = match (named_ends(sample, header), &others[..]) {
            (Some(ends), _) => ends,
            // Between blanks, a title of three words looks just the same.
            (None, [_, _, _])
                if self.width == 3
                    && sample.dialect.delimiter == Delimiter::Blanks
                    && options.header.is_none() =>
            {
                return Err("this may be a title or a header, so the third column may be a weight or not: give --columns 1,2,3 or --columns 1,2".into());
            }
            (None, &[from, to, ..]) => {
                let [from_name, to_name] = [from, to].map(|end| quote(header.field(end)));
                self.notes.push(format!(
                    "line {} is read as a header, with edges from {from_name} to {to_name}",
                    header.line
                ));
                [from, to]
            }
            (None, _) => {
                let other =
                    (0..self.width).rfind(|column| !others.contains(column)).unwrap_or_default();
                return Err(format!(
                    "besides {}, an edge needs a source and a target: --columns chooses them",
                    quote(header.field(other))
                ));
            }
        };
        let unused = (0..self.width).filter(|&column| {
            !self.ends.contains(&column)
                && Some(column) != self.weight
                && !is_among(&INDICES, column)
        });
        let hint = if self.weight.is_none() { "; --columns can name a weight" } else { "" };
        self.notes.extend(
            unused.map(|column| {
                format!("the column {} is ignored{hint}", quote(header.field(column)))
            }),
        );
        Ok(())
    }

    fn assume(&mut self, sample: &Sample<'_>, first: usize, options: &Options) {
        (self.ends, self.weight) = ([0, 1], (self.width > 2).then_some(2));
        // A data frame without names numbers its columns, and is saved with commas.
        let has_commas = sample.dialect.delimiter == Delimiter::Byte(b',');
        let may_be_header =
            |row: &&Row<'_>| !sample.has_numbers(row) || (has_commas && row.is_numbered_from(0));
        let row = sample.rows.get(first).filter(may_be_header);
        if let Some(row) = row.filter(|_| options.header.is_none() && !sample.recurs(first, [0, 1]))
        {
            self.notes.push(format!(
                "line {} is read as an edge: give --header yes if it names the columns",
                row.line
            ));
        }
        self.notes
            .extend((self.width > 2).then(|| "the third column is read as a weight".to_owned()));
        self.notes
            .extend((self.width > 3).then(|| "columns after the third are ignored".to_owned()));
    }
}
