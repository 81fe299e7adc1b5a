//! The named kernel `fw_inner`: one unblocked step of Floyd-Warshall.

use ptx_launch::ptx::{Block, Emitter};
use ptx_launch::unstable::parallel::*;
use ptx_launch::unstable::{Estimate, faster};
use ptx_launch::{Buffer, Device, Grid, Kernel, KernelInfo, Params, parameters};

use crate::Error;
use crate::error::{Result, check_values, ensure};

const SIDE: u32 = 16;

parameters! {
    pub(super) struct FwInner<'a> {
        dist: &'a mut Buffer<f32>,
        n: u32,
        k: u32,
    }
}

impl Kernel for FwInner<'_> {
    const NAME: &'static str = "fw_inner";
    const BLOCK: Block = Block::new(SIDE, SIDE);

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (block, thread) = (k.block_xy(), k.thread_xy());
        let [j, i] = [0, 1].map(|axis| block[axis].mul_add(SIDE, thread[axis]));
        k.return_if(i.ge(p.n) | j.ge(p.n));
        let [row, pivot_row] = [i, p.k].map(|row| p.dist.at(row.mul_wide(p.n)));
        let through = row.load(p.k) + pivot_row.load(j);
        // Row and column k never get lower, so nothing that another thread reads is written.
        k.when(through.lt(row.load(j)), || row.store(j, through));
    }
}

/// PTX for `fw_inner_kernel(dist, n: u32, k: u32)`, which does what [`fw_inner`] does. It takes
/// `ceil(n / 16)` squared blocks of 16×16 threads, x over columns, and needs `dist[k][k] ≥ 0`.
pub fn fw_inner_ptx(sm: u32) -> String {
    KernelInfo::of::<FwInner>().ptx(sm)
}

/// One step on a row-major `n` × `n` matrix: `dist[i][j] = min(dist[i][j], dist[i][k] + dist[k][j])`.
pub fn fw_inner(device: &Device, dist: &mut [f32], n: usize, k: u32) -> Result<()> {
    let len = dist.len();
    ensure(
        n.checked_mul(n) == Some(len),
        format_args!("`dist` has {len} values, which is not {n} squared"),
    )?;
    if n == 0 {
        return Ok(());
    }
    let pivot = k as usize;
    if pivot >= n {
        return Err(Error::NoSuchVertex { vertex: k, count: n });
    }
    check_values("dist", dist, |distance| !distance.is_nan())?;
    if dist[pivot * n + pivot] < 0.0 {
        return Err(Error::NegativeCycle { vertex: k, within_rounding: false });
    }
    let bytes = size_of_val(dist) as f64;
    let estimate = Estimate {
        job: "fw_inner",
        cpu_seconds: 0.1e-9 * bytes,
        serial_cpu_seconds: 0.2e-9 * bytes,
        device_bytes: 2.0 * bytes,
        bus_bytes: 2.0 * bytes,
        ..Estimate::default()
    };
    let lowered = faster(device, &estimate).dispatch(
        |gpu| -> Result<_> {
            let (mut matrix, blocks) = (gpu.upload(dist)?, (n as u32).div_ceil(SIDE));
            // SAFETY: the matrix is `n` squared, and `k` is below `n`.
            unsafe {
                gpu.launch(
                    Grid::blocks(blocks, blocks),
                    FwInner { dist: &mut matrix, n: n as u32, k },
                )
            }?;
            Ok(matrix.download()?)
        },
        || {
            let mut matrix = dist.to_vec();
            matrix.par_chunks_mut(n).for_each(|row| {
                let to_pivot = row[pivot];
                row.iter_mut()
                    .zip(&dist[pivot * n..])
                    .for_each(|(best, onward)| *best = best.min(to_pivot + onward));
            });
            Ok(matrix)
        },
    )?;
    dist.copy_from_slice(&lowered);
    Ok(())
}
