//! Graph and array files for sparsewarp.
//!
//! [`GraphReader`] reads every [`GraphFormat`], gzipped or not, and keeps the ids as they were
//! written. [`Array`] reads `.npy`, delimited text and Matrix Market, and [`write_npy`] writes.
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
mod graph;
mod limits;
mod matrix_market;
mod picture;
mod source;
mod table;
mod text;

pub use array::{Array, ArrayReader, SparseArray, StoredArray, read_npz, write_npy, write_npz};
pub use error::Error;
pub use graph::{GraphFile, GraphFormat, GraphReader, VertexIds};
pub use picture::Picture;
