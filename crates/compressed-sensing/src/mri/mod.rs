//! Magnetic resonance images from undersampled Cartesian scans with several coils.

pub(crate) mod espirit;
mod scan;
mod sense;
mod volume;

pub use espirit::{CoilMaps, Espirit};
pub use scan::Scan;
pub(crate) use sense::kernels as sense_kernels;
pub use sense::{Prior, Reconstruction, Sense};
