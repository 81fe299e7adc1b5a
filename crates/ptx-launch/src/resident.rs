//! Keeps uploaded data on the device between calls.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex};

use crate::Gpu;
use crate::driver::lock;

/// The device copies of one piece of host data, such as a graph: one of each type on each GPU.
///
/// They are freed when this is dropped. A clone starts empty.
#[derive(Default)]
pub struct Resident(Mutex<Vec<(Gpu, Arc<dyn Any + Send + Sync>)>>);

impl Resident {
    /// The `V` on this GPU, made by `upload` the first time. `upload` must not use this cache.
    pub fn get_or_upload<V: Any + Send + Sync, E>(
        &self,
        gpu: &Gpu,
        upload: impl FnOnce() -> Result<V, E>,
    ) -> Result<Arc<V>, E> {
        let mut copies = lock(&self.0);
        let mut here = copies.iter().filter(|(owner, _)| owner == gpu);
        if let Some(found) = here.find_map(|(_, copy)| Arc::clone(copy).downcast().ok()) {
            return Ok(found);
        }
        let copy = Arc::new(upload()?);
        copies.push((gpu.clone(), copy.clone()));
        Ok(copy)
    }
}

impl Clone for Resident {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl fmt::Debug for Resident {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Resident").finish_non_exhaustive()
    }
}
