//! NumPy's `.npz` files: zip archives of `.npy` files.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};

use flate2::bufread::DeflateDecoder;
use rawzip::{CompressionMethod, ZipArchive, ZipArchiveWriter};

use super::{Array, Values, npy};
use crate::Error;
use crate::error::Result;
use crate::stream::read_whole;
use crate::text::quote;

fn damaged(error: rawzip::Error) -> Error {
    Error::Invalid(format!("the file is not a whole .npz archive: {error}"))
}

/// Reads the named arrays of a file from [`write_npz`], or NumPy's `savez` or `savez_compressed`.
pub fn read_npz(reader: impl Read) -> Result<BTreeMap<String, Array>> {
    unpack(&read_whole(reader, b"PK", "an .npz archive")?)
}

fn unpack(bytes: &[u8]) -> Result<BTreeMap<String, Array>> {
    let archive = ZipArchive::from_slice(bytes).map_err(damaged)?;
    let (mut entries, mut arrays) = (archive.entries(), BTreeMap::new());
    while let Some(entry) = entries.next_entry().map_err(damaged)? {
        let path = String::from_utf8_lossy(entry.file_path().as_ref()).into_owned();
        let name = path.strip_suffix(".npy").unwrap_or(&path);
        let member = archive.get_entry(entry.wayfinder()).map_err(damaged)?;
        let array = match entry.compression_method() {
            CompressionMethod::STORE => npy::read(&mut member.verifying_reader(member.data())),
            CompressionMethod::DEFLATE => {
                npy::read(&mut member.verifying_reader(DeflateDecoder::new(member.data())))
            }
            _ => Err(Error::Invalid("it is compressed in a way that NumPy does not use".into())),
        };
        let array = array.map_err(|error| error.within(format_args!("array {}", quote(name))))?;
        arrays.insert(name.to_owned(), array);
    }
    match arrays.len() as u64 == archive.entries_hint() {
        true => Ok(arrays),
        false => Err(Error::Invalid("the .npz archive repeats or lacks an array".into())),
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
        }?;
        let (_, descriptor) = member.finish().map_err(io::Error::other)?;
        entry.finish(descriptor).map_err(io::Error::other)?;
    }
    writer.write_all(&archive.finish().map_err(io::Error::other)?)
}
