//! Reads input files with the user's options for text.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use formats::{Array, ArrayReader, Labels, Picture, StoredArray, Triplets};
use ptx_launch::unstable::open_in_background;

use super::{Session, TextOptions};
use crate::complex_files::{ArrayKind, Pair};
use crate::terminal::Bar;
use crate::usage::Usage;

/// A file this large takes about as long to load as a GPU takes to open, so both are done at once.
const LARGE_FILE_BYTES: u64 = 32 << 20;

pub enum PictureOrArray {
    Picture(Picture),
    Array(Array),
}

/// The size of an ordinary file.
fn file_bytes(path: &Path) -> Option<u64> {
    let found = path.metadata().ok().filter(|found| found.is_file() && path != Path::new("-"))?;
    Some(found.len())
}

impl Session<'_> {
    /// Reads a file, or standard input for `-`, with a progress bar. Any error names it.
    pub fn open<T>(
        &self,
        path: &Path,
        parse: impl FnOnce(&mut dyn Read) -> Result<T>,
    ) -> Result<T> {
        ensure!(
            Pair::of_input(path).is_none(),
            "cannot read {}: it is one of BART's complex arrays, which this job cannot take",
            path.display()
        );
        self.open_file(path, parse)
    }

    fn open_file<T>(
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
            let len = file_bytes(path);
            if len.is_some_and(|len| len >= LARGE_FILE_BYTES) {
                self.opening.get_or_init(|| open_in_background(&self.device));
            }
            File::open(path).map_err(Into::into).and_then(|file| parse(&mut bar.reading(file, len)))
        };
        parsed.with_context(|| format!("cannot read {}", path.display()))
    }

    fn tell_notes(&self, path: &Path, array: &Array) {
        for note in array.notes() {
            self.common.say(format_args!("note: in {}, {note}", path.display()));
        }
    }

    fn tell_of_stored(&self, path: &Path, stored: &StoredArray) {
        match stored {
            StoredArray::Dense(array) => self.tell_notes(path, array),
            StoredArray::Sparse(_) if !self.common.text.columns.is_empty() => self.common.say(
                format_args!("note: in {}, which is sparse, every column is read", path.display()),
            ),
            StoredArray::Sparse(_) => {}
        }
    }

    /// Reads a real or complex array, or one of BART's, named with either extension or with none.
    pub fn read_complex(&self, path: &Path) -> Result<(Array, ArrayKind)> {
        self.read_complex_as(path, &self.common.text)
    }

    /// The same, with other options for text.
    pub fn read_complex_as(&self, path: &Path, text: &TextOptions) -> Result<(Array, ArrayKind)> {
        if let Some(pair) = Pair::of_input(path) {
            let array =
                self.read_pair(&pair, |header, values| formats::read_cfl(header, values))?;
            return Ok((array, ArrayKind::Cfl));
        }
        let reader = text.array_reader().complex(true);
        let array = self.open_file(path, |file| Ok(reader.read(file)?))?;
        self.tell_notes(path, &array);
        Ok((array, ArrayKind::Other))
    }

    fn read_pair(
        &self,
        Pair { header, values }: &Pair,
        read: fn(File, &mut dyn Read) -> Result<Array, formats::Error>,
    ) -> Result<Array> {
        self.open_file(values, |values| {
            let opened = File::open(header);
            let header =
                opened.with_context(|| format!("its sizes are in {}", header.display()))?;
            Ok(read(header, values)?)
        })
    }

    /// As [`read_complex`](Self::read_complex), but a dense array has its axes reversed, and a
    /// sparse real matrix stays sparse.
    pub fn read_transposed(&self, path: &Path) -> Result<StoredArray> {
        if let Some(pair) = Pair::of_input(path) {
            let array = self
                .read_pair(&pair, |header, values| formats::read_transposed_cfl(header, values));
            return array.map(StoredArray::Dense);
        }
        let reader = self.common.text.array_reader().complex(true);
        let stored = self.open(path, |file| Ok(reader.read_transposed(file, file_bytes(path))?))?;
        self.tell_of_stored(path, &stored);
        Ok(stored)
    }

    /// Reads a real array with its labels, and leaves a sparse one sparse. A hole is NaN.
    pub fn read_labelled(&self, path: &Path, has_holes: bool) -> Result<(StoredArray, Labels)> {
        let reader = self.common.text.array_reader().missing_as_nan(has_holes);
        let (stored, labels) = self.open(path, |file| Ok(reader.read_labelled(file)?))?;
        self.tell_of_stored(path, &stored);
        Ok((stored, labels))
    }

    /// Reads cells that are named by ids, with their values or without.
    pub fn read_triplets(&self, path: &Path, has_values: bool) -> Result<Triplets> {
        let reader = self.common.text.array_reader();
        let cells = self.open(path, |file| {
            Ok(if has_values { reader.read_triplets(file) } else { reader.read_pairs(file) }?)
        })?;
        for note in &cells.notes {
            self.common.say(format_args!("note: in {}, {note}", path.display()));
        }
        Ok(cells)
    }

    /// Reads a PNG picture or else an array, whatever the file's name.
    pub fn read_picture_or_array(&self, path: &Path) -> Result<PictureOrArray> {
        self.read_picture_or(path, &self.common.text.array_reader())
    }

    /// The same for an array that may be complex, with other options for text.
    pub fn read_picture_or_complex(
        &self,
        path: &Path,
        text: &TextOptions,
    ) -> Result<PictureOrArray> {
        if Pair::of_input(path).is_some() {
            return Ok(PictureOrArray::Array(self.read_complex(path)?.0));
        }
        self.read_picture_or(path, &text.array_reader().complex(true))
    }

    fn read_picture_or(&self, path: &Path, reader: &ArrayReader) -> Result<PictureOrArray> {
        let found = self.open(path, |file| {
            let mut start = Vec::new();
            file.take(8).read_to_end(&mut start)?;
            let (is_png, file) = (Picture::is_png(&start), Cursor::new(start).chain(file));
            Ok(match is_png {
                true => PictureOrArray::Picture(Picture::read(file)?),
                false => PictureOrArray::Array(reader.read(file)?),
            })
        })?;
        if let PictureOrArray::Array(array) = &found {
            self.tell_notes(path, array);
        }
        Ok(found)
    }
}
