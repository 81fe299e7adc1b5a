//! Positions for integer ids that are far apart. NumPy would sort them all, deaf to Ctrl-C.

use hashbrown::HashMap;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::arrays::{Array, Numpy};
use crate::call;

/// The distinct ids in ascending order, and each column as positions among them.
#[pyfunction]
pub fn number_integers(
    py: Python<'_>,
    columns: Vec<Array<i64>>,
) -> PyResult<(Numpy<i64>, Vec<Numpy<u32>>)> {
    call::run(py, move || {
        let mut position_of = HashMap::new();
        for &id in columns.iter().flat_map(|column| column.iter()) {
            position_of.entry(id).or_insert(0);
        }
        let mut ids: Vec<i64> = position_of.keys().copied().collect();
        ids.sort_unstable();
        // Past 2³² these wrap, but no graph can have so many vertices.
        for (position, &id) in ids.iter().enumerate() {
            position_of.insert(id, position as u32);
        }
        let positions =
            |ids: &Array<i64>| Numpy(ids.par_iter().map(|id| position_of[id]).collect());
        Ok((Numpy(ids), columns.iter().map(positions).collect()))
    })
}
