//! Text that is read a piece at a time and parsed in parallel, so that a file is never all in memory.

use super::pieces::{PIECE_BYTES, Pieces, decode};
use super::{content_lines, count_line_ends, lines, split_line};
use crate::error::Result;
use crate::stream::Stream;
use crate::{Error, pipeline};

/// The head grows until it has this many lines with content, or this many bytes.
const HEAD_LINES: usize = 64;
const HEAD_BYTES: usize = 1 << 22;

pub(crate) struct Source<'r> {
    pieces: Pieces<'r>,
    head: String,
    lines_before: usize,
    /// Whether a line of a table that starts with `#` or `%` can be a comment.
    pub has_comments: bool,
    /// Whether its reader takes complex numbers.
    pub allows_complex: bool,
}

impl<'r> Source<'r> {
    pub fn new(stream: Stream<'r>) -> Result<Self> {
        let mut source = Self {
            pieces: Pieces::new(stream)?,
            head: String::new(),
            lines_before: 0,
            has_comments: true,
            allows_complex: false,
        };
        source.next_head()?;
        Ok(source)
    }

    /// The next whole lines: enough of them to tell how the file is laid out.
    pub fn head(&self) -> &str {
        &self.head
    }

    /// The number of the head's first line.
    pub fn line(&self) -> usize {
        self.lines_before + 1
    }

    /// Drops the head for what follows it, and says whether anything does.
    pub fn next_head(&mut self) -> Result<bool> {
        self.lines_before += count_line_ends(&std::mem::take(&mut self.head));
        self.fill_head()
    }

    fn fill_head(&mut self) -> Result<bool> {
        let mut found = content_lines(&self.head).take(HEAD_LINES).count();
        let mut piece = Vec::new();
        while found < HEAD_LINES && self.head.len() < HEAD_BYTES && self.pieces.next(&mut piece)? {
            let text = decode(&piece);
            found += content_lines(text.trim_ascii_start()).take(HEAD_LINES).count();
            self.head += &text;
        }
        Ok(!self.head.is_empty())
    }

    /// Drops the file's first lines, whatever is in them. Those that are left keep their numbers.
    pub fn skip(&mut self, count: usize) -> Result<()> {
        let nothing_left = || Error::Invalid(format!("--skip {count} passes over the whole file"));
        if count == 0 {
            return Ok(());
        }
        while self.lines_before + count_line_ends(&self.head) < count {
            if !self.next_head()? {
                return Err(nothing_left());
            }
        }
        self.skip_to(count + 1);
        self.fill_head()?.then_some(()).ok_or_else(nothing_left)
    }

    /// Drops the lines of the head that come before `line`.
    pub fn skip_to(&mut self, line: usize) {
        let rest = (self.line()..line).fold(&self.head[..], |rest, _| split_line(rest).1);
        self.head.drain(..self.head.len() - rest.len());
        self.lines_before = line - 1;
    }

    /// Drops the lines up to the first that is `wanted`, and gives that one with its number.
    pub fn take_line(&mut self, wanted: impl Fn(&str) -> bool) -> Result<Option<(usize, String)>> {
        loop {
            let found = lines(&self.head).find(|(_, line)| wanted(line));
            if let Some((number, line)) =
                found.map(|(i, line)| (self.lines_before + i, line.to_owned()))
            {
                self.skip_to(number + 1);
                return Ok(Some((number, line)));
            }
            if !self.next_head()? {
                return Ok(None);
            }
        }
    }

    /// Parses the rest in parallel, and merges the results in order. `parse` gets whole lines, and
    /// its errors count them from 1.
    pub fn parse<P: Send>(
        self,
        parse: impl Fn(&str) -> Result<P> + Sync,
        mut merge: impl FnMut(P) -> Result<()>,
    ) -> Result<()> {
        self.parse_placed(parse, |parsed, _| merge(parsed))
    }

    /// As [`parse`](Self::parse), and tells `merge` how many lines come before each piece.
    pub fn parse_placed<P: Send>(
        self,
        parse: impl Fn(&str) -> Result<P> + Sync,
        mut merge: impl FnMut(P, usize) -> Result<()>,
    ) -> Result<()> {
        let Self { mut pieces, head, mut lines_before, .. } = self;
        let mut head = Some(head);
        let mut read = |piece: &mut Vec<u8>| {
            match head.take() {
                Some(head) => *piece = head.into_bytes(),
                None if pieces.next(piece)? => {}
                None => return Ok(None),
            }
            Ok(Some((piece.len() / PIECE_BYTES).max(1)))
        };
        let parse_and_count = |_, piece: &Vec<u8>| {
            let text = decode(piece);
            (parse(&text), count_line_ends(&text))
        };
        pipeline::run(&mut read, &parse_and_count, &mut |(result, lines)| {
            merge(result.map_err(|error| placed(error, lines_before))?, lines_before)?;
            lines_before += lines;
            Ok(())
        })
    }
}

fn placed(error: Error, lines_before: usize) -> Error {
    match error {
        Error::Line { line, message } => Error::Line { line: line + lines_before, message },
        other => other,
    }
}
