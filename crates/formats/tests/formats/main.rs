//! The readers, on files as people write them and on broken ones.

mod arrays;
mod graphs;
mod pictures;
