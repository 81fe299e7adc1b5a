//! Tells an array's values from the labels of its rows and columns, which may be numbers too.

use crate::error::Result;
use crate::table::{Row, Sample, TIMES, plain_name};
use crate::text::quote;

/// The names around an array that was read from delimited text.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Labels {
    /// The header's fields above the labels and the values, or none.
    pub header: Vec<String>,
    /// Where the columns of labels stand among those, in ascending order.
    pub places: Vec<usize>,
    /// Those columns' cells, row by row.
    pub cells: Vec<String>,
}

/// What data frames call the column that numbers their rows.
const INDEX_NAMES: [&str; 3] = ["", "unnamed0", "index"];

/// Whether there are several fields, each a number above the one before.
fn rise<'f>(sample: &Sample<'_>, fields: impl Iterator<Item = &'f str>) -> bool {
    let numbers: Vec<f64> =
        fields.map(|field| sample.dialect.number(field).unwrap_or(f64::NAN)).collect();
    numbers.len() > 1 && numbers.is_sorted_by(|a, b| a < b)
}

fn is_whole(field: &str) -> bool {
    field.parse::<i64>().is_ok()
}

/// Whether a column counts the rows, from 0 or from 1.
fn counts_rows(data: &[Row<'_>], column: usize) -> bool {
    let counts_from =
        |first: usize| (first..).zip(data).all(|(i, row)| row.field(column) == i.to_string());
    data.len() > 1 && (counts_from(0) || counts_from(1))
}

/// The first row was taken for data. It may yet be a data frame's default header, which counts from
/// 0, or a pivot table's, which has a corner above the rows' labels. A faint doubt gives a note.
pub(super) fn check_first_row(sample: &Sample<'_>, data: &[Row<'_>]) -> Result<Option<String>> {
    let [first, below @ ..] = data else { return Ok(None) };
    if first.fields.len() < sample.width || below.is_empty() {
        return Ok(None);
    }
    let (corner, labels) = (first.field(0), || first.fields[1..].iter().map(|field| &**field));
    let row_labels = || below.iter().map(|row| row.field(0));
    let are_named = row_labels().all(|label| sample.is_word(label));
    let are_numbered = row_labels().all(is_whole) && rise(sample, row_labels());
    let ascends = labels().all(is_whole) && rise(sample, labels());
    let has_fraction = |row: &Row<'_>| row.fields.iter().any(|field| field.contains(['.', ',']));

    let (is_possible, is_likely) = if first.is_numbered_from(0) {
        let (is_wide, differs) = (sample.width > 2, below.iter().all(has_fraction));
        (is_wide || differs, is_wide && differs)
    } else if corner.is_empty() {
        (are_named || are_numbered, are_named || (are_numbered && ascends))
    } else {
        (
            are_named && sample.is_word(corner),
            are_named && sample.is_word(corner) && ascends && below.iter().any(has_fraction),
        )
    };
    if is_likely {
        return Err(first.fault("this row may be data, or a header that numbers the columns: give --header no or --header yes"));
    }
    Ok(is_possible.then(|| {
        format!("line {} is read as data: give --header yes if it labels the columns", first.line)
    }))
}

/// R and pandas can leave the index out of the header, which then passes for a title.
pub(super) fn check_unnamed_index(
    sample: &Sample<'_>,
    above: Option<&Row<'_>>,
    data: &[Row<'_>],
) -> Result<()> {
    match above.filter(|above| above.fields.len() + 1 == sample.width) {
        Some(above) if counts_rows(data, 0) => Err(above.fault(format!(
            "this may be a title, or a header above numbered rows: give --columns 1-{0} or --columns 2-{0}",
            sample.width
        ))),
        _ => Ok(()),
    }
}

/// The columns of values, and the others: an index, rising times or ids, names, dates or nothing.
pub(super) fn number_columns(
    sample: &Sample<'_>,
    header: Option<&Row<'_>>,
    data: &[Row<'_>],
    has_holes: bool,
    width: usize,
) -> (Vec<usize>, Vec<usize>) {
    let is_date = |field: &str| field.matches(['-', '/']).count() == 2 || field.contains(':');
    let is_text =
        |field: &str| sample.is_word(field) || (is_date(field) && !sample.dialect.is_number(field));
    let is_label = |column: usize, name: &str| {
        let rises = || rise(sample, data.iter().map(|row| row.field(column)));
        // A data frame that is read and saved again keeps its old index too.
        name == "unnamed0"
            || (column == 0 && INDEX_NAMES.contains(&name))
            || ((name == "id" || TIMES.contains(&name)) && rises())
    };
    (0..width).partition(|&column| {
        let mut present =
            data.iter().map(|row| row.field(column)).filter(|field| !field.is_empty()).peekable();
        let name = header.map(|header| header.field(column));
        let is_ignored = match present.peek() {
            None => !has_holes && name.is_none_or(str::is_empty) && data.len() > 1,
            Some(_) => present.all(is_text) && (header.is_some() || data.len() > 1),
        };
        !is_ignored && !name.is_some_and(|name| width > 1 && is_label(column, &plain_name(name)))
    })
}

pub(super) fn ignored_note(
    sample: &Sample<'_>,
    header: Option<&Row<'_>>,
    column: usize,
    is_kept: bool,
) -> String {
    let fate = if is_kept { "read as labels" } else { "ignored" };
    let advice = if sample.is_numeric(column) { "; --columns can include it" } else { "" };
    match header.map(|header| header.field(column)) {
        None | Some("") => format!("column {} is {fate}{advice}", column + 1),
        Some(name) => format!("the column {} is {fate}{advice}", quote(name)),
    }
}

/// Points out a column of values that looks like the rows' labels.
pub(super) fn counter_note(
    header: Option<&Row<'_>>,
    data: &[Row<'_>],
    column: usize,
) -> Option<String> {
    let is_corner =
        |header: &Row<'_>| !is_whole(header.field(column)) && is_whole(header.field(column + 1));
    (header.is_some_and(is_corner) || (data.len() > 2 && counts_rows(data, column))).then(|| {
        format!(
            "column {} is read as data: --columns can leave it out if it labels the rows",
            column + 1
        )
    })
}
