//! Magnetic resonance images from undersampled Cartesian scans with several coils.

mod scan;
mod sense;
mod volume;

pub use scan::Scan;
pub(crate) use sense::kernels as sense_kernels;
pub use sense::{Prior, Reconstruction, Sense};
