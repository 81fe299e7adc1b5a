//! Strong components on a GPU: trimming, and then rounds of colouring, the first from a hub alone.

use std::sync::Arc;

use ptx_launch::unstable::load_together;
use ptx_launch::{Buffer, Gpu, Grid, KernelInfo};

use super::cpu::label_rest;
use super::kernels::{Claim, Colour, STEP_ARCS, Survey};
use super::{Report, Tarjan};
use crate::advance::levels;
use crate::components::name_by_smallest_vertex;
use crate::error::Result;
use crate::graph::{UploadedRows, preparing_kernels};
use crate::order::{self, mark_generations};
use crate::{DeviceError, Graph, NONE};

/// The host takes over when no more than one vertex in this many is left.
const REMAINDER_SHARE: usize = 64;
/// It also does after this many rounds, each of which passes over every vertex.
const MOST_ROUNDS: usize = 24;
/// And when colouring has done the work of this many passes over the graph, and of some steps more.
const BUDGET_PASSES: u64 = 64;
const BUDGET_STEPS: u64 = 256;

pub(crate) fn kernels() -> Vec<KernelInfo> {
    let rules = [levels::gpu::kernels::<Colour>(), levels::gpu::kernels::<Claim>()];
    [vec![KernelInfo::of::<Survey>()], rules.concat()].concat()
}

struct Colouring<'a> {
    gpu: &'a Gpu,
    outgoing: Arc<UploadedRows>,
    incoming: Arc<UploadedRows>,
    trimmed: Buffer<u32>,
    /// Some vertex of each vertex's component, or `NONE`.
    labels: Buffer<u32>,
    colours: Buffer<u32>,
    parts: Buffer<u32>,
    budget: Buffer<u64>,
}

impl<'a> Colouring<'a> {
    fn new(gpu: &'a Gpu, graph: &Graph) -> Result<Self> {
        let incoming = match graph.incoming_on(gpu) {
            // Transposing on the device takes four times the room of its result.
            Err(DeviceError::OutOfMemory { .. }) => graph.incoming().on(gpu)?,
            incoming => incoming?,
        };
        let count = graph.vertex_count();
        let nones = || -> Result<Buffer<u32>> {
            let mut buffer = gpu.allocate(count)?;
            buffer.fill_bytes(0xFF)?;
            Ok(buffer)
        };
        let pass = (count + graph.edge_count()) as u64;
        Ok(Self {
            gpu,
            outgoing: graph.outgoing.on(gpu)?,
            incoming,
            trimmed: nones()?,
            labels: nones()?,
            colours: nones()?,
            parts: gpu.allocate(count)?,
            budget: gpu.upload(&[BUDGET_PASSES * pass + BUDGET_STEPS * u64::from(STEP_ARCS)])?,
        })
    }

    /// A vertex on a cycle has no generation, whichever way the arcs are read.
    fn trim(&mut self, go_on: impl Fn() -> Result<()>) -> Result<()> {
        [&self.outgoing, &self.incoming]
            .into_iter()
            .try_for_each(|rows| mark_generations(self.gpu, rows, &mut self.trimmed, |_| go_on()))
    }

    /// Waits for the number of vertices that have no label.
    fn survey(&mut self) -> Result<usize> {
        let (n, unlabelled) = (self.outgoing.vertex_count(), &mut self.gpu.zeros(1)?);
        let survey = Survey { trimmed: &self.trimmed, labels: &mut self.labels, n, unlabelled };
        // SAFETY: both arrays have a value for each vertex.
        unsafe { self.gpu.launch(Grid::strided(n as usize), survey) }?;
        Ok(unlabelled.download()?[0] as usize)
    }

    /// Labels the component of every root, unless the budget runs out. Says whether it did.
    fn round(&mut self, seed: u32, go_on: impl Fn() -> Result<()>) -> Result<bool> {
        let Self { gpu, outgoing, incoming, labels, colours, parts, budget, .. } = self;
        let (n, arcs) = (outgoing.vertex_count(), outgoing.arc_count() as usize);
        let mut has_given_up = false;
        let look = |depth| {
            has_given_up = depth == NONE as usize;
            go_on()
        };
        let colour = Colour { labels, colours, parts, seed, budget };
        // SAFETY: each array has a value for each vertex.
        unsafe {
            levels::gpu::search_rows(gpu, outgoing.rows(), &colour, n as usize, arcs, NONE, look)
        }?;
        if has_given_up {
            return Ok(false);
        }
        let (claim, look) = (Claim { colours, labels }, |_| go_on());
        // SAFETY: as above; and a vertex is added only as it gets its label.
        unsafe {
            levels::gpu::search_rows(gpu, incoming.rows(), &claim, n as usize, arcs, n, look)
        }?;
        Ok(true)
    }
}

pub(super) fn label(
    gpu: &Gpu,
    graph: &Graph,
    mut hub: Option<u32>,
    report: Report,
) -> Result<Vec<u32>> {
    load_together(gpu, &[kernels(), order::kernels(), preparing_kernels()].concat())?;
    let (count, mut colouring) = (graph.vertex_count(), Colouring::new(gpu, graph)?);
    colouring.trim(|| report(0))?;
    let mut left = colouring.survey()?;
    for _ in 0..MOST_ROUNDS {
        let seed = hub.take().unwrap_or(NONE);
        if left <= count / REMAINDER_SHARE || !colouring.round(seed, || report(count - left))? {
            break;
        }
        left = colouring.survey()?;
    }
    let mut labels = colouring.labels.download()?;
    name_by_smallest_vertex(&mut labels);
    if left > 0 {
        let rest = Tarjan::new(&graph.outgoing, |vertex| labels[vertex as usize] != NONE);
        label_rest(rest, &mut labels, count - left, report, |_| ())?;
    }
    Ok(labels)
}
