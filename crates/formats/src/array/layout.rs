//! Works out from an array's first rows where its data start, and which columns hold them.

use super::labels::{
    check_first_row, check_unnamed_index, counter_note, ignored_note, number_columns,
};
use crate::Error;
use crate::error::{Result, at_line};
use crate::table::{Body, Delimiter, Options, Row, Sample};
use crate::text::{self, Source, quote};

pub(super) struct Layout {
    pub body: Body,
    /// The line of the first row, unless the user or a header says that it is data.
    pub doubtful_line: Option<usize>,
    /// The fields in a row.
    pub width: usize,
    /// The columns to read.
    pub columns: Vec<usize>,
    /// The columns of labels, if they are to be kept.
    pub label_columns: Vec<usize>,
    /// The header's fields above both kinds, or none.
    pub names: Vec<String>,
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

pub(super) fn delimiter_of(
    source: &mut Source<'_>,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Delimiter> {
    match options.declared_delimiter(source)? {
        Some(declared) => Ok(declared),
        None => match Delimiter::detect(source.head(), options.has_holes) {
            Delimiter::Byte(b',') => commas_or_one_column(source, notes),
            other => Ok(other),
        },
    }
}

impl Layout {
    pub fn of(source: &mut Source<'_>, options: &Options, keeps_labels: bool) -> Result<Self> {
        let mut notes = Vec::new();
        let delimiter = delimiter_of(source, options, &mut notes)?;
        let sample = Sample::of(source, delimiter);
        if sample.rows.len() < 2
            && sample.rows.iter().flat_map(|row| &row.fields).all(|field| sample.is_word(field))
        {
            sample.dialect.for_each_row(source.head(), |_| Ok(()))?;
            return Err(Error::Invalid("the file has no numbers".into()));
        }
        let unaided = sample.opening(options.header);
        let named = sample.rows.iter().position(|row| options.is_named_by(row));
        let opening = match named.filter(|_| options.header != Some(false)) {
            Some(named) => {
                sample.with_names(&unaided, options).unwrap_or_else(|| sample.with_header(named))
            }
            None => unaided,
        };
        notes.extend_from_slice(&opening.notes);
        let (above, data) = sample.rows.split_at(opening.first_data);
        let header = opening.header.map(|i| sample.lined_up(&sample.rows[i]));
        let header = header.as_ref();
        let first = data.first().ok_or_else(|| Error::Invalid("the file has no numbers".into()))?;
        match (header, options.header) {
            (Some(header), None) => notes.push(format!(
                "line {} is read as a header{}",
                header.line,
                if sample.has_numbers(header) { "; give --header no if it is data" } else { "" }
            )),
            (None, None) => notes.extend(check_first_row(&sample, data)?),
            _ => {}
        }

        let width = match header {
            Some(header) if options.columns.is_empty() => header.fields.len(),
            Some(header) => header.fields.len().max(sample.width),
            None if options.has_holes => first.cells,
            None => first.fields.len().max(sample.width.min(first.cells)),
        };
        let (columns, mut label_columns) = if options.columns.is_empty() {
            check_unnamed_index(&sample, above.last(), data)?;
            let (columns, ignored) =
                number_columns(&sample, header, data, options.has_holes, width);
            notes.extend(
                ignored.iter().map(|&column| ignored_note(&sample, header, column, keeps_labels)),
            );
            notes.extend(
                columns
                    .first()
                    .filter(|_| columns.len() > 1)
                    .and_then(|&column| counter_note(header, data, column)),
            );
            // With nothing left, reading every column says what is wrong with the first value.
            if columns.is_empty() { ((0..width).collect(), Vec::new()) } else { (columns, ignored) }
        } else {
            let names =
                header.or(sample.comment.as_ref().filter(|comment| comment.fields.len() == width));
            let chosen = options
                .chosen_columns(names, width)
                .map_err(at_line(header.unwrap_or(first).line))?;
            notes.extend(header.and_then(|header| options.short_header_note(&sample, header)));
            notes.extend(
                (chosen.len() < width)
                    .then(|| format!("--columns takes {} of {width} columns", chosen.len())),
            );
            let unchosen_first = (!chosen.contains(&0)).then_some(0);
            (chosen, Vec::from_iter(unchosen_first))
        };
        label_columns.retain(|_| keeps_labels);
        let may_end_empty = header.is_none()
            && options.columns.is_empty()
            && data.iter().all(|row| row.fields.len() < width);
        let doubtful_line = (header.is_none() && options.header.is_none()).then_some(first.line);
        let body = Body::of(&sample, &opening, &columns, options);
        let mut shown = columns.clone();
        label_columns.iter().for_each(|&column| shown.insert(column, column));
        let names_in =
            |header: &Row<'_>| shown.iter().map(|&i| header.field(i).to_owned()).collect();
        let names = header.map(names_in).unwrap_or_default();
        Ok(Self { body, doubtful_line, width, columns, label_columns, names, may_end_empty, notes })
    }
}
