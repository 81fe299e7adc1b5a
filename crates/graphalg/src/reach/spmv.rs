//! The named kernel `csr_spmv_bool`: one hop of 32 reachability queries at once.

use ptx_launch::ptx::Emitter;
use ptx_launch::unstable::faster;
use ptx_launch::unstable::parallel::*;
use ptx_launch::{Buffer, Device, Grid, Kernel, KernelInfo, Params, parameters};

use crate::Graph;
use crate::advance::{Row, fold_rows, one_step};
use crate::error::Result;
use crate::graph::Rows;

parameters! {
    pub(super) struct CsrSpmvBool<'a> {
        rows: Rows<'a>,
        x: &'a Buffer<u32>,
        y: &'a mut Buffer<u32>,
        n: u32,
    }
}

impl Kernel for CsrSpmvBool<'_> {
    const NAME: &'static str = "csr_spmv_bool";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let vertex = k.global_thread();
        let row = Row::load(p.rows, vertex, vertex.lt(p.n));
        let bits = fold_rows(k, row, 0, |_, arc| p.x.load(p.rows.targets.load(arc)), |a, b| a | b);
        k.when(vertex.lt(p.n), || p.y.store(vertex, bits));
    }
}

/// PTX for `csr_spmv_bool_kernel(row_ptr, col_idx, x, y, n: u32)`, which does what
/// [`csr_spmv_bool`] does.
pub fn csr_spmv_bool_ptx(sm: u32) -> String {
    KernelInfo::of::<CsrSpmvBool>().ptx(sm)
}

/// For each vertex, the bitwise OR of `x` over its neighbours.
pub fn csr_spmv_bool(device: &Device, graph: &Graph, x: &[u32]) -> Result<Vec<u32>> {
    graph.check_per_vertex("x", x)?;
    let (n, csr) = (x.len() as u32, &graph.outgoing);
    let estimate = one_step("csr_spmv_bool", device, csr, csr.targets.len(), 1.5e-9, 2);
    faster(device, &estimate).dispatch(
        |gpu| {
            let (rows, mut y) = (csr.on(gpu)?, gpu.allocate(x.len())?);
            let kernel = CsrSpmvBool { rows: rows.rows(), x: &gpu.upload(x)?, y: &mut y, n };
            // SAFETY: the rows are valid, and both arrays have `n` elements.
            unsafe { gpu.launch(Grid::threads(n), kernel) }?;
            Ok(y.download()?)
        },
        || {
            let bits = |vertex| {
                graph.neighbours(vertex).iter().fold(0, |bits, &next| bits | x[next as usize])
            };
            Ok((0..n).into_par_iter().map(bits).collect())
        },
    )
}
