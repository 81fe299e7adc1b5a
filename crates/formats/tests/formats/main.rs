//! The readers, on files as people write them and on broken ones.

mod arrays;
mod complex;
mod complex_text;
mod declared;
mod doubts;
mod edge_lists;
mod exported_tables;
mod foreign;
mod format_properties;
mod graphs;
mod large_files;
mod limits;
mod matrices;
mod networkx;
mod pictures;
mod properties;
mod tables;
mod text_arrays;
mod vertex_lists;

fn read_array(bytes: &[u8]) -> Result<formats::Array, formats::Error> {
    formats::ArrayReader::default().read(bytes)
}
