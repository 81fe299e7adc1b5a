//! Cuts a stream into pieces of whole lines, and turns those into text.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::Error;
use crate::error::{Result, unreadable};
use crate::limits::{LONGEST_LINE, check_memory};
use crate::stream::Stream;

pub(super) const PIECE_BYTES: usize = 1 << 18;
/// A piece grows to hold a whole quoted field, unless the quote is still open after this much.
const LONGEST_QUOTE: usize = 1 << 20;
/// The memory that splitting a line into fields can take, for each of its bytes.
const SPLITTING_COST: usize = 32;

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

/// Each line is UTF-8 or else Windows-1252, so one stray byte changes no other line.
pub(super) fn decode(piece: &[u8]) -> Cow<'_, str> {
    if piece.is_ascii() {
        // SAFETY: ASCII is UTF-8. Checking it as that would take several times as long.
        return unsafe { str::from_utf8_unchecked(piece) }.into();
    }
    let decode_line = |line| {
        str::from_utf8(line)
            .map_or_else(|_| WINDOWS_1252.decode_without_bom_handling(line).0, Cow::from)
    };
    let lines = piece.split_inclusive(|byte| b"\r\n".contains(byte));
    let text = str::from_utf8(piece)
        .map_or_else(|_| lines.map(decode_line).collect::<String>().into(), Cow::from);
    // Files that were joined have byte-order marks within them too.
    text.replace('\u{FEFF}', "").into()
}

pub(super) struct Pieces<'r> {
    reader: Box<dyn Read + 'r>,
    is_utf_16: bool,
    /// The start of a line whose end has not been read.
    unfinished: Vec<u8>,
    has_ended: bool,
}

impl<'r> Pieces<'r> {
    pub fn new(stream: Stream<'r>) -> Result<Self> {
        stream.check_is_text()?;
        let encoding = match stream.start[..] {
            [1..=255, 0, 1..=255, 0, ..] => UTF_16LE,
            [0, 1..=255, 0, 1..=255, ..] => UTF_16BE,
            _ => Encoding::for_bom(&stream.start).map_or(UTF_8, |(encoding, _)| encoding),
        };
        let is_utf_16 = encoding != UTF_8;
        let reader = match is_utf_16 {
            true => Box::new(
                DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(stream.reader),
            ),
            false => stream.reader,
        };
        Ok(Self { reader, is_utf_16, unfinished: Vec::new(), has_ended: false })
    }

    /// Replaces a piece by the next, and says whether there was one.
    pub fn next(&mut self, piece: &mut Vec<u8>) -> Result<bool> {
        piece.clear();
        piece.append(&mut self.unfinished);
        while !self.has_ended {
            let old = piece.len();
            if old > LONGEST_LINE {
                let limit = LONGEST_LINE >> 20;
                return Err(Error::TooLarge(format!(
                    "a line is longer than the limit of {limit} MiB"
                )));
            }
            piece.reserve(PIECE_BYTES);
            let mut more = self.reader.by_ref().take(PIECE_BYTES as u64);
            self.has_ended = more.read_to_end(piece).map_err(unreadable)? < PIECE_BYTES;
            if memchr::memchr(0, &piece[old..]).is_some() {
                return Err(Error::Invalid("the file has NUL bytes, so it is not text".into()));
            }
            if let Some(end) = (!self.has_ended).then(|| last_row_end(piece, old)).flatten() {
                self.unfinished.extend(piece.drain(end..));
                break;
            }
        }
        if self.is_utf_16 && memchr::memmem::find(piece, "\u{FFFD}".as_bytes()).is_some() {
            return Err(Error::Invalid("the file is cut short, or is not valid UTF-16".into()));
        }
        check_memory(piece.len() * SPLITTING_COST, "so long a line")?;
        Ok(!piece.is_empty())
    }
}
