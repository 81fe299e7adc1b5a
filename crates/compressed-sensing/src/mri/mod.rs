//! Magnetic resonance images from undersampled Cartesian scans with several coils.

mod scan;

pub use scan::Scan;
