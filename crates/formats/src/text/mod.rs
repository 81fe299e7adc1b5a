//! Text files: their lines, comments and numbers, and reading them in parallel.

mod complex;
mod fields;
mod number;
mod pieces;
mod plain;
mod source;

pub(crate) use complex::{complex, is_imaginary_alone, looks_complex};
pub(crate) use fields::{check_count, for_each_line, index, no_more, weight};
pub(crate) use number::{finite_weight, is_missing, number};
pub(crate) use plain::PlainEdges;
pub(crate) use source::Source;

/// A value from one line, or what is wrong with that line.
pub(crate) type LineResult<T = ()> = Result<T, String>;

/// The longest piece of a file that a message quotes.
const QUOTED_CHARS: usize = 40;

/// The first line, and what follows it. Lines end in LF, CRLF or CR.
pub(crate) fn split_line(text: &str) -> (&str, &str) {
    let end = memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len());
    let (line, after) = text.split_at(end);
    (line, after.strip_prefix("\r\n").or(after.get(1..)).unwrap_or_default())
}

/// Each line, with its number from 1.
pub(crate) fn lines(mut rest: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).map_while(move |number| {
        let (line, after) = (!rest.is_empty()).then(|| split_line(rest))?;
        rest = after;
        Some((number, line))
    })
}

pub(crate) fn count_line_ends(text: &str) -> usize {
    let bytes = text.as_bytes();
    let feeds = memchr::memchr_iter(b'\n', bytes).count();
    if memchr::memchr(b'\r', bytes).is_none() {
        return feeds;
    }
    // A count of one byte lets the loop run on vectors.
    let lone_returns = |(these, next): (&[u8], &[u8])| {
        let is_lone = |(&this, &next)| u8::from((this == b'\r') & (next != b'\n'));
        usize::from(these.iter().zip(next).map(is_lone).sum::<u8>())
    };
    let inner: usize = bytes.chunks(128).zip(bytes[1..].chunks(128)).map(lone_returns).sum();
    feeds + inner + usize::from(text.ends_with('\r'))
}

/// Besides `#` and `%`, this covers the fence around text that was copied from Markdown.
pub(crate) fn is_comment(line: &str) -> bool {
    let line = line.trim_ascii_start();
    (line.starts_with(['#', '%']) || line.starts_with("```"))
        && !line.split([',', ';', '\t', ' ']).next().is_some_and(is_missing)
}

pub(crate) fn is_content(line: &str) -> bool {
    !line.trim_ascii().is_empty() && !is_comment(line)
}

/// The lines that are neither blank nor comments.
pub(crate) fn content_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    lines(text).filter(|(_, line)| is_content(line))
}

/// Part of a file, shortened and escaped for a message.
pub(crate) fn quote(text: &str) -> String {
    let shown: String = text.chars().take(QUOTED_CHARS).collect();
    let escaped = shown.escape_debug().to_string().replace("\\'", "'").replace("\\\"", "\"");
    format!("`{escaped}{}`", if shown.len() < text.len() { "…" } else { "" })
}
