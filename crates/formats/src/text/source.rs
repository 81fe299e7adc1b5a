//! Text that is read a piece at a time and parsed in parallel, so that a file is never all in memory.

use rayon::prelude::*;

use super::pieces::{PIECE_BYTES, Pieces, decode};
use super::{content_lines, count_line_ends, lines, split_line};
use crate::Error;
use crate::error::Result;
use crate::stream::Stream;

/// The pieces parsed together, for each thread.
const BATCH: usize = 4;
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
        while found < HEAD_LINES && self.head.len() < HEAD_BYTES {
            let Some(text) = self.pieces.next()?.map(decode) else { break };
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

    fn next_batch(&mut self) -> Result<Vec<Vec<u8>>> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while bytes < BATCH * PIECE_BYTES * rayon::current_num_threads() {
            let Some(piece) = self.pieces.next()? else { break };
            bytes += piece.len().max(PIECE_BYTES);
            batch.push(piece);
        }
        Ok(batch)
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
        mut self,
        parse: impl Fn(&str) -> Result<P> + Sync,
        mut merge: impl FnMut(P, usize) -> Result<()>,
    ) -> Result<()> {
        let counted = |text: String| (parse(&text), count_line_ends(&text));
        let mut parsed = vec![counted(std::mem::take(&mut self.head))];
        let mut batch = self.next_batch()?;
        while !parsed.is_empty() {
            let earlier = std::mem::take(&mut parsed);
            // While the pool parses one batch, this thread merges the last and reads the next.
            batch = rayon::in_place_scope(|scope| {
                if !batch.is_empty() {
                    scope.spawn(|_| {
                        parsed = batch.into_par_iter().map(decode).map(counted).collect()
                    });
                }
                for (result, lines) in earlier {
                    merge(result.map_err(|error| self.placed(error))?, self.lines_before)?;
                    self.lines_before += lines;
                }
                self.next_batch()
            })?;
        }
        Ok(())
    }

    fn placed(&self, error: Error) -> Error {
        match error {
            Error::Line { line, message } => {
                Error::Line { line: line + self.lines_before, message }
            }
            other => other,
        }
    }
}
