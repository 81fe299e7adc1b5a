//! Reads input files with the user's options for text.

use std::io::{Cursor, Read};
use std::path::Path;

use anyhow::Result;
use clap::Args;
use clap::builder::BoolishValueParser;
use formats::{Array, ArrayReader, Picture, StoredArray};

use crate::session::{Session, open};

#[derive(Args)]
#[command(next_help_heading = "Options for text files")]
pub struct TextOptions {
    /// Whether the first row names the columns [default: detected]
    #[arg(long, global = true, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub header: Option<bool>,
    /// The character between fields, or tab or space [default: detected]
    #[arg(long, global = true, value_name = "CHARACTER", value_parser = delimiter)]
    pub delimiter: Option<char>,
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

pub enum PictureOrArray {
    Picture(Picture),
    Array(Array),
}

impl Session<'_> {
    fn array_reader(&self) -> ArrayReader {
        let text = &self.common.text;
        ArrayReader::default().header(text.header).delimiter(text.delimiter)
    }

    fn tell_notes(&self, path: &Path, array: &Array) {
        for note in array.notes() {
            self.common.say(format_args!("note: in {}, {note}", path.display()));
        }
    }

    fn read_stored(&self, path: &Path, reader: &ArrayReader) -> Result<StoredArray> {
        let stored = open(path, |file| Ok(reader.read_stored(file)?))?;
        if let StoredArray::Dense(array) = &stored {
            self.tell_notes(path, array);
        }
        Ok(stored)
    }

    /// Reads every value of an array.
    pub fn read_array(&self, path: &Path) -> Result<Array> {
        let array = open(path, |file| Ok(self.array_reader().read(file)?))?;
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
        open(path, |file| {
            let mut bytes = Vec::new();
            file.take(8).read_to_end(&mut bytes)?;
            if Picture::is_png(&bytes) {
                file.read_to_end(&mut bytes)?;
                return Ok(PictureOrArray::Picture(Picture::read(&bytes)?));
            }
            let array = self.array_reader().read(Cursor::new(bytes).chain(file))?;
            self.tell_notes(path, &array);
            Ok(PictureOrArray::Array(array))
        })
    }
}
