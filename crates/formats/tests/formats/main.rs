//! The readers, on files as people write them and on broken ones.

mod arrays;
mod edge_lists;
mod graphs;
mod limits;
mod pictures;
mod properties;
mod text_arrays;

fn read_array(bytes: &[u8]) -> Result<formats::Array, formats::Error> {
    formats::ArrayReader::default().read(bytes)
}
