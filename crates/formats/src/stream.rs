//! Streams of bytes, gzipped or not.

use std::io::{self, Cursor, Read, Take};

use flate2::read::MultiGzDecoder;

use crate::Error;
use crate::error::{Result, unreadable};
use crate::limits::{ALWAYS_UNPACKED, LARGEST_HELD, MOST_EXPANSION, append};

const GZIP_MAGIC: &[u8] = b"\x1F\x8B";

/// A stream whose first bytes can be looked at.
pub(crate) struct Stream<'r> {
    pub start: Vec<u8>,
    /// This still gives the first bytes too.
    pub reader: Box<dyn Read + 'r>,
}

impl<'r> Stream<'r> {
    /// Unpacks the stream if it is gzipped.
    pub fn open(reader: impl Read + 'r) -> Result<Self> {
        let stream = Self::peek(reader)?;
        match stream.start.starts_with(GZIP_MAGIC) {
            true => Self::peek(Gunzip {
                decoder: MultiGzDecoder::new(stream.reader.take(u64::MAX)),
                unpacked: 0,
            }),
            false => Ok(stream),
        }
    }

    fn peek(mut reader: impl Read + 'r) -> Result<Self> {
        let mut start = Vec::new();
        reader.by_ref().take(16).read_to_end(&mut start).map_err(unreadable)?;
        Ok(Self { start: start.clone(), reader: Box::new(Cursor::new(start).chain(reader)) })
    }

    /// Names the binary files that people mistake for text.
    pub fn check_is_text(&self) -> Result<()> {
        let kind = match self.start[..] {
            [b'P', b'K', 3, 4, ..] => {
                "a zip archive, such as .xlsx or .npz: export the table as CSV or .npy, or a sparse matrix as Matrix Market"
            }
            [0xD0, 0xCF, 0x11, 0xE0, ..] => "an Excel workbook: export the table as CSV",
            [b'P', b'A', b'R', b'1', 0x15, ..] => "Parquet: export the table as CSV",
            [0x89, b'H', b'D', b'F', ..] => "HDF5: export the array as .npy",
            [0x89, b'P', b'N', b'G', ..] => "a PNG picture, not a table",
            [0xFF, 0xD8, 0xFF, ..] => "a JPEG picture, and only PNG pictures can be read",
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..]
            | [0xFD, b'7', b'z', b'X', b'Z', ..]
            | [0x28, 0xB5, 0x2F, 0xFD, ..] => "compressed, but not with gzip: unpack it first",
            [0x1F, 0x8B, ..] => "gzipped twice: unpack it first",
            _ => return Ok(()),
        };
        Err(Error::Invalid(format!("the file is {kind}")))
    }
}

/// The bytes of a file that has to be held whole. One without the `signature` of its `kind` is
/// refused unread.
pub(crate) fn read_whole(reader: impl Read, signature: &[u8], kind: &str) -> Result<Vec<u8>> {
    let Stream { start, mut reader } = Stream::peek(reader)?;
    if !start.starts_with(signature) {
        return Err(Error::Invalid(format!("the file is not {kind}")));
    }
    let (mut bytes, mut chunk) = (Vec::new(), Vec::new());
    while reader.by_ref().take(1 << 16).read_to_end(&mut chunk).map_err(unreadable)? > 0 {
        if chunk.len() > LARGEST_HELD - bytes.len() {
            return Err(Error::TooLarge("the file is larger than the limit of 4 GiB".into()));
        }
        append(&mut bytes, &chunk)?;
        chunk.clear();
    }
    Ok(bytes)
}

/// Stops a small file from unpacking without end.
struct Gunzip<R> {
    /// The `Take` counts the packed bytes.
    decoder: MultiGzDecoder<Take<R>>,
    unpacked: u64,
}

impl<R: Read> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.decoder.read(buffer)?;
        self.unpacked += len as u64;
        let packed = u64::MAX - self.decoder.get_ref().limit();
        if self.unpacked > ALWAYS_UNPACKED.max(packed * MOST_EXPANSION) {
            return Err(io::Error::other(Error::TooLarge(format!(
                "the file unpacks to over {} MiB and {MOST_EXPANSION} times its size: if that is meant, unpack it first",
                ALWAYS_UNPACKED >> 20
            ))));
        }
        Ok(len)
    }
}
