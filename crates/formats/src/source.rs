//! Text that is read a piece at a time and parsed in parallel, so that a file is never all in memory.

use std::borrow::Cow;
use std::io::{Cursor, Read};

use encoding_rs::{Encoding, UTF_8};
use flate2::read::MultiGzDecoder;
use rayon::prelude::*;

use crate::error::{Result, unreadable};
use crate::{Error, text};

const PIECE_BYTES: usize = 1 << 18;
/// The pieces parsed together, for each thread.
const BATCH: usize = 4;
/// A piece grows to hold a whole quoted field, unless the quote is still open after this much.
const LONGEST_QUOTE: usize = 1 << 20;
const GZIP_MAGIC: [u8; 2] = [0x1F, 0x8B];

type Bytes<'r> = Box<dyn Read + 'r>;

/// The first few bytes, and a reader that still has them.
pub(crate) fn peek(mut reader: Bytes<'_>) -> Result<(Vec<u8>, Bytes<'_>)> {
    let mut start = Vec::new();
    reader.by_ref().take(8).read_to_end(&mut start).map_err(unreadable)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(reader))))
}

pub(crate) fn decompressed<'r>(reader: impl Read + 'r) -> Result<Bytes<'r>> {
    let (start, reader) = peek(Box::new(reader))?;
    Ok(if start.starts_with(&GZIP_MAGIC) { Box::new(MultiGzDecoder::new(reader)) } else { reader })
}

/// As [`decompressed`], for a file that is already in memory. A plain one is not copied.
pub(crate) fn decompressed_bytes(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    Ok(if bytes.starts_with(&GZIP_MAGIC) {
        read_all(MultiGzDecoder::new(bytes))?.into()
    } else {
        bytes.into()
    })
}

pub(crate) fn read_all(mut reader: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).map(|_| bytes).map_err(unreadable)
}

/// The end of the last line from `start` on that is outside quotes.
fn last_row_end(piece: &[u8], start: usize) -> Option<usize> {
    // A CR at the very end may be half of a CRLF.
    let fresh = &piece[start..piece.len() - usize::from(piece.ends_with(b"\r"))];
    let mut ends = memchr::memrchr2_iter(b'\n', b'\r', fresh).map(|i| start + i + 1);
    if start > LONGEST_QUOTE {
        return ends.next();
    }
    let quotes: Vec<usize> = memchr::memchr_iter(b'"', piece).collect();
    ends.find(|&end| quotes.partition_point(|&quote| quote < end).is_multiple_of(2))
}

pub(crate) struct Source<'r> {
    reader: Bytes<'r>,
    /// The start of a line whose end has not been read.
    unfinished: Vec<u8>,
    /// The next whole lines. At first these reach past any opening comments.
    pub head: String,
    lines_before: usize,
}

impl<'r> Source<'r> {
    pub fn new(reader: Bytes<'r>) -> Result<Self> {
        let (start, mut reader) = peek(reader)?;
        if Encoding::for_bom(&start).is_some_and(|(encoding, _)| encoding != UTF_8) {
            reader = Box::new(Cursor::new(text::decode(&read_all(reader)?)?.into_owned()));
        }
        let mut source =
            Self { reader, unfinished: Vec::new(), head: String::new(), lines_before: 0 };
        while let Some(piece) = source.next_piece()? {
            let text = text::decode(&piece)?;
            source.head += &text;
            if text::content_lines(&text).next().is_some() {
                break;
            }
        }
        Ok(source)
    }

    fn next_piece(&mut self) -> Result<Option<Vec<u8>>> {
        let mut piece = std::mem::take(&mut self.unfinished);
        loop {
            let old = piece.len();
            if self
                .reader
                .by_ref()
                .take(PIECE_BYTES as u64)
                .read_to_end(&mut piece)
                .map_err(unreadable)?
                < PIECE_BYTES
            {
                return Ok(Some(piece).filter(|piece| !piece.is_empty()));
            }
            if let Some(end) = last_row_end(&piece, old) {
                self.unfinished = piece.split_off(end);
                return Ok(Some(piece));
            }
        }
    }

    /// Removes the lines up to the first that is `wanted`, and gives that one with its number.
    pub fn take_line(&mut self, wanted: impl Fn(&str) -> bool) -> Result<Option<(usize, String)>> {
        loop {
            let mut lines = text::lines(&self.head).skip_while(|(_, line)| !wanted(line));
            if let Some((number, line)) =
                lines.next().map(|(number, line)| (number, line.to_owned()))
            {
                let end = lines.next().map_or(self.head.len(), |(_, next)| {
                    next.as_ptr().addr() - self.head.as_ptr().addr()
                });
                drop(lines);
                self.head.drain(..end);
                self.lines_before += number;
                return Ok(Some((self.lines_before, line)));
            }
            drop(lines);
            self.lines_before += text::lines(&self.head).count();
            let Some(piece) = self.next_piece()? else { return Ok(None) };
            self.head = text::decode(&piece)?.into_owned();
        }
    }

    /// Parses the rest in parallel, and merges the results in order. `parse` gets whole lines, and
    /// whether they are the first; its errors count lines from 1.
    pub fn parse<P: Send>(
        mut self,
        parse: impl Fn(&str, bool) -> Result<P> + Sync,
        mut merge: impl FnMut(P) -> Result<()>,
    ) -> Result<()> {
        let counted = |text: &str, is_first| {
            parse(text, is_first).map(|parsed| (parsed, text::lines(text).count()))
        };
        let mut results = vec![counted(&self.head, true)];
        while !results.is_empty() {
            for result in results {
                let (parsed, lines) = result.map_err(|error| match error {
                    Error::Line { line, message } => {
                        Error::Line { line: line + self.lines_before, message }
                    }
                    other => other,
                })?;
                merge(parsed)?;
                self.lines_before += lines;
            }
            let pieces = std::iter::from_fn(|| self.next_piece().transpose())
                .take(BATCH * rayon::current_num_threads());
            results = pieces
                .collect::<Result<Vec<_>>>()?
                .par_iter()
                .map(|piece| counted(&text::decode(piece)?, false))
                .collect();
        }
        Ok(())
    }
}
