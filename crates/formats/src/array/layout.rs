//! Works out from an array's first rows where its data start, and which columns hold them.

use crate::Error;
use crate::error::{Result, at_line};
use crate::table::{Delimiter, Dialect, Options, Row, Sample, plain_name};
use crate::text::{self, Source, quote};

/// What data frames call the column that numbers their rows.
const INDEX_NAMES: [&str; 3] = ["", "unnamed0", "index"];

pub(super) struct Layout {
    pub dialect: Dialect,
    /// The fields in a row.
    pub width: usize,
    /// The columns to read.
    pub columns: Vec<usize>,
    /// Whether the last column may be nothing but a separator at the end of each row.
    pub may_end_empty: bool,
    pub notes: Vec<String>,
}

/// `1,5` is one number or two, and only the lines around it can say which.
fn commas_or_one_column(source: &Source<'_>, notes: &mut Vec<String>) -> Result<Delimiter> {
    const TWO_COLUMNS: Delimiter = Delimiter::Byte(b',');
    const HINT: &str =
        "give --delimiter ';' for one column with decimal commas, or --delimiter , for two columns";
    let is_text =
        |line: &str| line.trim_ascii().starts_with(|c: char| c.is_alphabetic() || c == '"');
    let lines = || {
        text::content_lines(source.head())
            .map(|(i, line)| (source.line() + i - 1, line.trim_ascii()))
    };
    let above = lines().take_while(|(_, line)| is_text(line)).last();
    let data = || lines().skip_while(|(_, line)| is_text(line));
    let is_one_number = |line: &str| {
        !line.contains('.')
            && !line.starts_with(',')
            && !line.ends_with(',')
            && text::number(&line.replace(',', ".")).is_ok()
    };
    let Some((number, example)) = data().find(|(_, line)| line.contains(',')) else {
        return Ok(TWO_COLUMNS);
    };
    if above.is_some_and(|(_, line)| line.contains(','))
        || !data().all(|(_, line)| is_one_number(line))
    {
        return Ok(TWO_COLUMNS);
    }
    // No whole number is written as `05` or `-0`.
    let is_fraction = |line: &str| {
        line.split_once(',')
            .is_some_and(|(whole, rest)| whole == "-0" || (rest.starts_with('0') && rest.len() > 1))
    };
    let doubt = format!("{} may be one number or two: {HINT}", quote(example));
    if data().any(|(_, line)| is_fraction(line)) {
        notes.push("the commas are read as the decimal points of one column".to_owned());
        Ok(Delimiter::Byte(b';'))
    } else if above.is_some() || data().any(|(_, line)| !line.contains(',')) {
        Err(at_line(number)(doubt))
    } else {
        notes.push(format!("two columns are read, although {doubt}"));
        Ok(TWO_COLUMNS)
    }
}

/// A data frame saved without names or index opens with a row that counts from 0.
fn check_numbered_header(
    sample: &Sample<'_>,
    data: &[Row<'_>],
    notes: &mut Vec<String>,
) -> Result<()> {
    let [first, below @ ..] = data else { return Ok(()) };
    let has_fraction = |row: &Row<'_>| row.fields.iter().any(|field| field.contains(['.', ',']));
    if !first.is_numbered_from(0) || first.fields.len() < sample.width || below.is_empty() {
        return Ok(());
    }
    match (sample.width, below.iter().all(has_fraction)) {
        (3.., true) => return Err(first.fault("this row may be data, or a header that numbers the columns: give --header no or --header yes")),
        (3.., false) | (_, true) => notes.push(format!("line {} is read as data: give --header yes if it numbers the columns", first.line)),
        _ => {}
    }
    Ok(())
}

/// R and pandas can leave the index out of the header, which then passes for a title.
fn check_unnamed_index(
    sample: &Sample<'_>,
    above: Option<&Row<'_>>,
    data: &[Row<'_>],
) -> Result<()> {
    let counts_from =
        |first: usize| (first..).zip(data).all(|(i, row)| row.field(0) == i.to_string());
    match above.filter(|above| above.fields.len() + 1 == sample.width) {
        Some(above) if data.len() > 1 && (counts_from(0) || counts_from(1)) => Err(above.fault(format!(
            "this may be a title, or a header above numbered rows: give --columns 1-{0} or --columns 2-{0}",
            sample.width
        ))),
        _ => Ok(()),
    }
}

/// Leaves out an index, and columns of names, dates or nothing.
fn number_columns(
    sample: &Sample<'_>,
    header: Option<&Row<'_>>,
    data: &[Row<'_>],
    has_holes: bool,
    width: usize,
) -> (Vec<usize>, Vec<usize>) {
    let is_date = |field: &str| field.matches(['-', '/']).count() == 2 || field.contains(':');
    let is_text = |field: &str| {
        sample.is_word(field) || (is_date(field) && sample.dialect.number(field).is_err())
    };
    (0..width).partition(|&column| {
        let mut present =
            data.iter().map(|row| row.field(column)).filter(|field| !field.is_empty()).peekable();
        let name = header.map(|header| header.field(column));
        let is_index = column == 0
            && width > 1
            && name.is_some_and(|name| INDEX_NAMES.contains(&&*plain_name(name)));
        let is_ignored = match present.peek() {
            None => !has_holes && name.is_none_or(str::is_empty) && data.len() > 1,
            Some(_) => present.all(is_text) && (header.is_some() || data.len() > 1),
        };
        !is_index && !is_ignored
    })
}

impl Layout {
    /// Leaves `source` at the first line of data.
    pub fn of(source: &mut Source<'_>, options: &Options) -> Result<Self> {
        let mut notes = Vec::new();
        let delimiter = match options.declared_delimiter(source)? {
            Some(declared) => declared,
            None => match Delimiter::detect(source.head(), options.has_holes) {
                Delimiter::Byte(b',') => commas_or_one_column(source, &mut notes)?,
                other => other,
            },
        };
        let sample = Sample::of(source, delimiter);
        if sample.rows.len() < 2
            && sample.rows.iter().flat_map(|row| &row.fields).all(|field| sample.is_word(field))
        {
            sample.dialect.for_each_row(source.head(), |_| Ok(()))?;
            return Err(Error::Invalid("the file has no numbers".into()));
        }
        let opening = match sample.rows.iter().position(|row| options.is_named_by(row)) {
            Some(named) if options.header != Some(false) => sample.with_header(named),
            _ => sample.opening(options.header),
        };
        notes.extend(opening.notes);
        let (above, data) = sample.rows.split_at(opening.first_data);
        let header = opening.header.map(|i| &sample.rows[i]);
        let first = data.first().ok_or_else(|| Error::Invalid("the file has no numbers".into()))?;
        match (header, options.header) {
            (Some(header), None) => notes.push(format!("line {} is read as a header", header.line)),
            (None, None) => check_numbered_header(&sample, data, &mut notes)?,
            _ => {}
        }

        let width = match header {
            Some(header) if options.columns.is_empty() => header.fields.len(),
            Some(header) => header.fields.len().max(sample.width),
            None if options.has_holes => first.cells,
            None => first.fields.len().max(sample.width.min(first.cells)),
        };
        let columns = if options.columns.is_empty() {
            check_unnamed_index(&sample, above.last(), data)?;
            let (columns, ignored) =
                number_columns(&sample, header, data, options.has_holes, width);
            notes.extend(ignored.iter().map(|&column| {
                match header.map(|header| header.field(column)) {
                    None | Some("") => format!("column {} is ignored", column + 1),
                    Some(name) => format!("the column {} is ignored", quote(name)),
                }
            }));
            // With nothing left, reading every column says what is wrong with the first value.
            if columns.is_empty() { (0..width).collect() } else { columns }
        } else {
            let names =
                header.or(sample.comment.as_ref().filter(|comment| comment.fields.len() == width));
            options.chosen_columns(names, width).map_err(at_line(header.unwrap_or(first).line))?
        };
        let may_end_empty = header.is_none()
            && options.columns.is_empty()
            && data.iter().all(|row| row.fields.len() < width);
        let dialect = sample.dialect;
        source.skip_to(opening.data_line);
        Ok(Self { dialect, width, columns, may_end_empty, notes })
    }
}
