//! NumPy's `.npz` files: zip archives of `.npy` files.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Write};

use flate2::bufread::DeflateDecoder;
use rawzip::{CompressionMethod, ZipArchive, ZipArchiveWriter};

use super::binary::Request;
use super::npy::{self, Member};
use super::{Array, SparseArray, Values, scipy};
use crate::error::Result;
use crate::stream::{Stream, read_whole};
use crate::text::quote;
use crate::{Error, foreign};

fn damaged(error: rawzip::Error) -> Error {
    Error::Invalid(format!("the file is a zip archive, but not a whole .npz archive: {error}"))
}

pub(crate) fn is_zip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

/// Reads the named arrays of a file from [`write_npz`], or NumPy's `savez` or `savez_compressed`.
/// Those of text or of Python's objects are left out.
pub fn read_npz(reader: impl Read) -> Result<BTreeMap<String, Array>> {
    Ok(Archive::read(reader, Request::default())?.arrays)
}

/// The one matrix that an archive holds.
pub(crate) enum Matrix {
    Dense(Array),
    Sparse { matrix: SparseArray, is_boolean: bool },
}

pub(crate) fn read_matrix(stream: Stream<'_>) -> Result<Matrix> {
    read_requested(stream, Request::default())
}

pub(super) fn read_requested(stream: Stream<'_>, request: Request) -> Result<Matrix> {
    let Archive { mut arrays, format } = Archive::read(stream.reader, request)?;
    if let Some(format) = format.filter(|_| arrays.contains_key("shape")) {
        // The parts of a sparse matrix are needed as they were stored.
        let flip = |array: Array| if request.transposed { array.transposed() } else { Ok(array) };
        let parts = arrays.into_iter().map(|(name, array)| Ok((name, flip(array)?)));
        let arrays: BTreeMap<_, _> = parts.collect::<Result<_>>()?;
        if arrays.get("data").is_some_and(Array::is_complex) {
            return scipy::read_complex(&format, arrays).and_then(flip).map(Matrix::Dense);
        }
        let is_boolean = arrays.get("data").is_some_and(Array::is_boolean);
        return scipy::read(&format, arrays).map(|matrix| Matrix::Sparse { matrix, is_boolean });
    }
    let names: Vec<String> = arrays.keys().take(8).map(|name| quote(name)).collect();
    match arrays.pop_first() {
        Some((_, array)) if arrays.is_empty() => Ok(Matrix::Dense(array)),
        Some(_) => Err(Error::Invalid(format!(
            "the .npz archive has several arrays ({}): save the one that is meant with numpy.save",
            names.join(", ")
        ))),
        None => Err(Error::Invalid(
            "the .npz archive has no numbers: save a sparse matrix with scipy.sparse.save_npz"
                .into(),
        )),
    }
}

#[derive(Default)]
struct Archive {
    arrays: BTreeMap<String, Array>,
    /// The text under that name, by which SciPy marks a sparse matrix.
    format: Option<String>,
}

impl Archive {
    fn read(reader: impl Read, request: Request) -> Result<Self> {
        let bytes = read_whole(reader, b"PK", "an .npz archive")?;
        let archive = ZipArchive::from_slice(&bytes).map_err(damaged)?;
        let (mut entries, mut paths, mut found) =
            (archive.entries(), BTreeSet::new(), Self::default());
        let mut has_npy = false;
        while let Some(entry) = entries.next_entry().map_err(damaged)? {
            let path = String::from_utf8_lossy(entry.file_path().as_ref()).into_owned();
            paths.insert(path.clone());
            let name = path.strip_suffix(".npy").unwrap_or(&path);
            let packed = archive.get_entry(entry.wayfinder()).map_err(damaged)?;
            let unpacked: Box<dyn Read> = match entry.compression_method() {
                CompressionMethod::STORE => Box::new(packed.data()),
                CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(packed.data())),
                _ if name == path => continue,
                _ => {
                    return Err(Error::Invalid(format!(
                        "array {} is compressed in a way that NumPy does not use",
                        quote(name)
                    )));
                }
            };
            let within = |error: Error| error.within(format_args!("array {}", quote(name)));
            let mut stream = Stream::peek(packed.verifying_reader(unpacked)).map_err(within)?;
            if name == path && !npy::is_npy(&stream.start) {
                continue;
            }
            has_npy = true;
            let request = Request { file_bytes: packed.data().len() as u64, ..request };
            match npy::read_member(&mut stream.reader, request).map_err(within)? {
                Member::Numbers(array) => drop(found.arrays.insert(name.to_owned(), array)),
                Member::Text(text) if name == "format" => found.format = Some(text),
                Member::Text(_) => {}
            }
        }
        if paths.len() as u64 != archive.entries_hint() {
            return Err(Error::Invalid("the .npz archive repeats or lacks an array".into()));
        }
        match has_npy || paths.is_empty() {
            true => Ok(found),
            false => Err(foreign::archive(paths.iter().map(String::as_str))),
        }
    }
}

/// Writes named arrays as NumPy's `savez` does, each in its own type.
///
/// ```
/// use formats::{Array, read_npz, write_npz};
///
/// let (values, rows) = (Array::new(&[2], vec![0.5f32, 2.0])?, Array::from_indices(vec![7, 9]));
/// let mut file = Vec::new();
/// write_npz(&mut file, &[("values", &values), ("rows", &rows)])?;
/// assert_eq!(read_npz(&file[..])?["rows"].to_indices(), Some(vec![7, 9]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn write_npz(mut writer: impl Write, arrays: &[(&str, &Array)]) -> io::Result<()> {
    // Packed in memory, because the archive would hide the kind of an I/O error.
    let mut archive = ZipArchiveWriter::new(Vec::new());
    for (i, (name, Array { shape, values, .. })) in arrays.iter().enumerate() {
        if arrays[..i].iter().any(|(earlier, _)| earlier == name) {
            let message = format!("two arrays are named {}", quote(name));
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        let path = format!("{name}.npy");
        let (mut entry, config) =
            archive.new_file(path.as_str()).start().map_err(io::Error::other)?;
        let mut member = config.wrap(&mut entry);
        match values {
            Values::Single(values) => npy::write(&mut member, shape, values.iter().copied()),
            Values::Double(values) => npy::write(&mut member, shape, values.iter().copied()),
            Values::Indices(values) => npy::write(&mut member, shape, values.iter().copied()),
            Values::Booleans(values) => npy::write(&mut member, shape, values.iter().copied()),
            Values::ComplexSingle(values) => npy::write(&mut member, shape, values.iter().copied()),
            Values::ComplexDouble(values) => npy::write(&mut member, shape, values.iter().copied()),
        }?;
        let (_, descriptor) = member.finish().map_err(io::Error::other)?;
        entry.finish(descriptor).map_err(io::Error::other)?;
    }
    writer.write_all(&archive.finish().map_err(io::Error::other)?)
}
