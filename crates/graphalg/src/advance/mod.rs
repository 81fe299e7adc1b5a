//! Load-balanced edge traversal for kernels. An algorithm supplies only a closure for each arc.

mod frontier;
mod rows;

pub(crate) use frontier::{Queue, QueueBuffers, Window, append, for_each_arc, queue_end};
pub(crate) use rows::{Row, fold_rows};
