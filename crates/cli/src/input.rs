//! Reads input files with the user's options for text.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::Args;
use clap::builder::BoolishValueParser;
use formats::{Array, ArrayReader, Picture, StoredArray};

use crate::session::{Session, Usage};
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

impl TextOptions {
    fn array_reader(&self) -> ArrayReader {
        ArrayReader::default().header(self.header).delimiter(self.delimiter).columns(&self.columns)
    }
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
    /// Reads a file, or standard input for `-`, with a progress bar. Any error names it.
    pub fn open<T>(
        &self,
        path: &Path,
        parse: impl FnOnce(&mut dyn Read) -> Result<T>,
    ) -> Result<T> {
        let bar = Bar::new(self.common.quiet);
        let parsed = if path == Path::new("-") {
            ensure!(
                !self.has_read_stdin.replace(true),
                Usage("standard input can be only one of the files".into())
            );
            parse(&mut bar.reading(io::stdin().lock(), None))
        } else {
            let len = path.metadata().ok().filter(|found| found.is_file()).map(|found| found.len());
            File::open(path).map_err(Into::into).and_then(|file| parse(&mut bar.reading(file, len)))
        };
        parsed.with_context(|| format!("cannot read {}", path.display()))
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
    pub fn read_array(&self, path: &Path, text: &TextOptions) -> Result<Array> {
        let array = self.open(path, |file| Ok(text.array_reader().read(file)?))?;
        self.tell_notes(path, &array);
        Ok(array)
    }

    /// Reads an array, and leaves a sparse one sparse.
    pub fn read_matrix(&self, path: &Path) -> Result<StoredArray> {
        self.read_stored(path, &self.common.text.array_reader())
    }

    /// As [`read_matrix`](Self::read_matrix), with NaN for each empty cell.
    pub fn read_incomplete(&self, path: &Path) -> Result<StoredArray> {
        self.read_stored(path, &self.common.text.array_reader().missing_as_nan(true))
    }

    /// Reads a PNG picture or else an array, whatever the file's name.
    pub fn read_picture_or_array(&self, path: &Path) -> Result<PictureOrArray> {
        let found = self.open(path, |file| {
            let mut start = Vec::new();
            file.take(8).read_to_end(&mut start)?;
            let (is_png, file) = (Picture::is_png(&start), Cursor::new(start).chain(file));
            Ok(match is_png {
                true => PictureOrArray::Picture(Picture::read(file)?),
                false => PictureOrArray::Array(self.common.text.array_reader().read(file)?),
            })
        })?;
        if let PictureOrArray::Array(array) = &found {
            self.tell_notes(path, array);
        }
        Ok(found)
    }
}
