//! Magnetic resonance images from undersampled Cartesian scans with several coils.

pub(crate) mod espirit;
mod scan;

pub use espirit::{CoilMaps, Espirit};
pub use scan::Scan;
