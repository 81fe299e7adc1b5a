//! The costs of dense products, element-wise kernels and solver loops.

use anyhow::Result;
use compressed_sensing::generate::SparseProblem;
use compressed_sensing::{self as cs, Amp, Device, Iht};

use super::{Row, SECTOR_BYTES, Target, profile, sectors};
use crate::workloads::products::{dense_vector, multiply};

fn near_floor(
    name: &str,
    values: usize,
    factor: f64,
    job: impl FnOnce(&Device) -> Result<()>,
) -> Result<Row> {
    let ((), ours) = profile(|device, _| job(device))?;
    let least = (size_of::<f32>() * values) as u64 / SECTOR_BYTES;
    Ok(Row::new(name, "sectors", sectors(&ours), Target::Near { least, factor }, &ours))
}

/// Φx for an x with no zeros, and Φᵀr.
pub fn dense_products(rows: usize, columns: usize) -> Result<Vec<Row>> {
    let matrix = SparseProblem::gaussian(rows, columns, 1, 1)?.matrix;
    let row = |name, transposed, len| {
        let name = format!("{name}, {rows}×{columns}");
        near_floor(&name, rows * columns + rows + columns, 1.15, |device| {
            multiply(device, &matrix, &dense_vector(len), transposed, 1).map(drop)
        })
    };
    Ok(vec![row("Φx", false, columns)?, row("Φᵀr", true, rows)?])
}

/// The named kernels that make one pass over their arrays.
pub fn element_wise() -> Result<Vec<Row>> {
    const LEN: usize = 1 << 16;
    let x = &dense_vector(LEN)[..];
    let row = |name: &str, arrays: usize, job: &dyn Fn(&Device) -> Result<(), cs::Error>| {
        near_floor(&format!("`{name}`, {LEN} values"), arrays * LEN, 1.05, |device| {
            Ok(job(device)?)
        })
    };
    Ok(vec![
        row("soft_threshold", 2, &|device| cs::soft_threshold(device, x, 1.0).map(drop))?,
        row("hard_threshold", 2, &|device| cs::hard_threshold(device, x, 1.0).map(drop))?,
        row("svt_threshold", 2, &|device| cs::svt_threshold(device, x, 1.0).map(drop))?,
        row("iht_step", 3, &|device| cs::iht_step(device, &mut x.to_vec(), x, 0.5))?,
        row("amp_onsager", 3, &|device| cs::amp_onsager(device, x, x, 0.5).map(drop))?,
        row("tv_grad", 2, &|device| cs::tv_grad(device, x).map(drop))?,
    ])
}

/// How often IHT and AMP make the host wait.
pub fn solver_synchronisations() -> Result<Vec<Row>> {
    let SparseProblem { matrix, measurements, .. } =
        SparseProblem::<f32>::gaussian(100, 400, 8, 1)?;
    let iht = profile(|device, _| Ok(Iht::new(8).run(device, &matrix, &measurements)?))?;
    let amp = profile(|device, _| Ok(Amp::default().run(device, &matrix, &measurements)?))?;
    let rows = [("IHT, 100×400", iht), ("AMP, 100×400", amp)]
        .map(|(name, (found, ours))| Row::looks(name, &ours, 1, found.iterations, "iterations"));
    Ok(rows.to_vec())
}
