//! Reads input files with the user's options for text.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result};
use clap::Args;
use clap::builder::BoolishValueParser;
use formats::{Array, ArrayReader, Picture, StoredArray};

use crate::session::Session;
use crate::terminal::Bar;

#[derive(Args, Default)]
#[command(next_help_heading = "Options for text files")]
pub struct TextOptions {
    /// Whether a row names the columns [default: detected]
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub header: Option<bool>,
    /// The character between fields, or tab or space [default: detected]
    #[arg(long, value_name = "CHARACTER", value_parser = delimiter)]
    pub delimiter: Option<char>,
    /// The columns to read, by name or from 1; of a graph, SOURCE,TARGET[,WEIGHT] [default: detected]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub columns: Vec<String>,
}

fn delimiter(text: &str) -> Result<char, &'static str> {
    match text {
        "tab" | "\\t" => Ok('\t'),
        "space" => Ok(' '),
        "comma" => Ok(','),
        "semicolon" => Ok(';'),
        _ => text.parse().map_err(|_| "give one character, or tab or space"),
    }
}

/// Opens a file, or standard input for `-`, and names it in any error from `parse`.
fn open<T>(path: &Path, bar: Bar, parse: impl FnOnce(&mut dyn Read) -> Result<T>) -> Result<T> {
    let parsed = if path == Path::new("-") {
        parse(&mut bar.reading(io::stdin().lock(), None))
    } else {
        let len = path.metadata().ok().filter(|found| found.is_file()).map(|found| found.len());
        File::open(path).map_err(Into::into).and_then(|file| parse(&mut bar.reading(file, len)))
    };
    parsed.with_context(|| format!("cannot read {}", path.display()))
}

/// Reads a file for a parser that needs the whole of it.
pub fn read<T>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T, formats::Error>) -> Result<T> {
    open(path, Bar::new(true), |file| Ok(parse(&whole(file)?)?))
}

/// A picture or an archive is held in memory, so a stream with no end must not be taken for one.
fn whole(file: impl Read) -> Result<Vec<u8>> {
    const LARGEST: u64 = 4 << 30;
    let mut bytes = Vec::new();
    file.take(LARGEST + 1).read_to_end(&mut bytes)?;
    anyhow::ensure!(bytes.len() as u64 <= LARGEST, "the file is larger than the limit of 4 GiB");
    Ok(bytes)
}

pub enum PictureOrArray {
    Picture(Picture),
    Array(Array),
}

impl Session<'_> {
    /// Reads a file as a stream, with a progress bar.
    pub fn open<T>(
        &self,
        path: &Path,
        parse: impl FnOnce(&mut dyn Read) -> Result<T>,
    ) -> Result<T> {
        open(path, Bar::new(self.common.quiet), parse)
    }

    fn array_reader(&self) -> ArrayReader {
        let text = &self.common.text;
        ArrayReader::default().header(text.header).delimiter(text.delimiter).columns(&text.columns)
    }

    fn tell_notes(&self, path: &Path, array: &Array) {
        for note in array.notes() {
            self.common.say(format_args!("note: in {}, {note}", path.display()));
        }
    }

    fn read_stored(&self, path: &Path, reader: &ArrayReader) -> Result<StoredArray> {
        let stored = self.open(path, |file| Ok(reader.read_stored(file)?))?;
        if let StoredArray::Dense(array) = &stored {
            self.tell_notes(path, array);
        }
        Ok(stored)
    }

    /// Reads every value of an array.
    pub fn read_array(&self, path: &Path) -> Result<Array> {
        let array = self.open(path, |file| Ok(self.array_reader().read(file)?))?;
        self.tell_notes(path, &array);
        Ok(array)
    }

    /// Reads an array, and leaves a sparse one sparse.
    pub fn read_matrix(&self, path: &Path) -> Result<StoredArray> {
        self.read_stored(path, &self.array_reader())
    }

    /// As [`read_matrix`](Self::read_matrix), with NaN for each empty cell.
    pub fn read_incomplete(&self, path: &Path) -> Result<StoredArray> {
        self.read_stored(path, &self.array_reader().missing_as_nan(true))
    }

    /// Reads a PNG picture or else an array, whatever the file's name.
    pub fn read_picture_or_array(&self, path: &Path) -> Result<PictureOrArray> {
        let found = self.open(path, |file| {
            let mut start = Vec::new();
            file.take(8).read_to_end(&mut start)?;
            let (is_png, file) = (Picture::is_png(&start), Cursor::new(start).chain(file));
            Ok(match is_png {
                true => PictureOrArray::Picture(Picture::read(&whole(file)?)?),
                false => PictureOrArray::Array(self.array_reader().read(file)?),
            })
        })?;
        if let PictureOrArray::Array(array) = &found {
            self.tell_notes(path, array);
        }
        Ok(found)
    }
}
