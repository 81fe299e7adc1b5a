//! Graph, array and picture files for sparsewarp.
//!
//! | File | Read with | Write with |
//! |---|---|---|
//! | A graph in any [`GraphFormat`] | [`GraphReader`] | |
//! | `.npy`, delimited text, Matrix Market, SciPy's sparse `.npz` | [`ArrayReader`] | [`write_npy`], [`write_complex_npy`] |
//! | A table with named columns, or an svmlight file | [`ArrayReader::read_table`] | |
//! | `.npz` | [`read_npz`] | [`write_npz`] |
//! | BART's `.cfl` and `.hdr` | [`read_cfl`] | [`write_cfl`] |
//! | PNG | [`Picture::read`] | [`Picture::write_png`] |
//!
//! Text may be gzipped, and is read as people save it: encodings, delimiters, titles and headers
//! are detected. What was assumed comes back in notes. Where a file is ambiguous, the error names
//! an option such as `--header`, `--skip` or `--columns`, which is the readers' method of that name.
//!
//! ```
//! use formats::GraphReader;
//!
//! let file = GraphReader::default().read("ann bob 2.5".as_bytes())?;
//! let ann = file.ids.find("ann").expect("she is in the file");
//! assert_eq!(file.graph.edges_from(ann).collect::<Vec<_>>(), [(1, 2.5)]);
//! # Ok::<(), formats::Error>(())
//! ```

mod array;
mod error;
mod foreign;
mod graph;
mod keywords;
mod limits;
mod matrix_market;
mod picture;
mod pipeline;
mod stream;
mod table;
mod text;
mod xml;

pub use array::{
    Array, ArrayReader, SparseArray, StoredArray, Table, Triplets, read_cfl, read_npz, write_cfl,
    write_complex_npy, write_npy, write_npz,
};
#[doc(hidden)]
pub use array::{Labels, read_transposed_cfl};
pub use error::Error;
pub use graph::{GraphFile, GraphFormat, GraphReader, IdList, VertexIds};
pub use picture::Picture;
