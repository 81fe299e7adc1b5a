//! The passes of a whole job: one from each start, and a second from the better half of those.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use ptx_launch::unstable::parallel::*;
use ptx_launch::unstable::{Estimate, bytes_to_upload, faster};
use ptx_launch::{Device, Stop};

use super::cpu::Cpu;
use super::finest::Finest;
use super::gpu::OnGpu;
use super::level::Level;
use super::pass::{Found, Pass};
use super::steps::{ROUNDS, Steps};
use super::turns::{Seed, TURNS};
use super::{Method, Options};
use crate::components::{count_roots, name_by_smallest_vertex};
use crate::error::Result;
use crate::memory::check_room;
use crate::progress::proceed;
use crate::{Communities, Graph};

const PASSES: usize = 2;
/// Communities this clear leave little to luck, so two starts are enough.
const CLEAR_MODULARITY: f64 = 0.7;
/// About as many levels as a GPU takes in a pass.
const TYPICAL_LEVELS: f64 = 3.0;

/// The first moves decide a result's outline, and the smaller the graph, the more that is luck.
fn start_count(finest: &Level<'_>) -> usize {
    match finest.vertices() + finest.arcs {
        ..0x400 => (finest.vertices() / 2).clamp(1, 16),
        0x400..0x8_0000 => 4,
        _ => 1,
    }
}

/// The best comes first, and of equals the earliest.
fn better_half<L>(mut found: Vec<Found<L>>) -> Vec<Found<L>> {
    found.sort_by(|a, b| b.modularity.total_cmp(&a.modularity));
    found.truncate(found.len().div_ceil(2));
    found
}

/// A start's number, and its labels so far.
type Start<Labels> = (usize, Option<Labels>);

struct Search<'a> {
    options: &'a Options<'a>,
    finest: Level<'a>,
    chance: f64,
    starts: usize,
    rounds: AtomicUsize,
}

impl Search<'_> {
    /// Only the first start reports, so that reports keep their order when starts run at once.
    fn pass<S: Steps>(
        &self,
        mut steps: S,
        (index, start): Start<S::Labels>,
    ) -> Result<Found<S::Labels>> {
        let Options { method, resolution, seed, observer, .. } = *self.options;
        let tick = || match index {
            0 => proceed(observer.report(self.rounds.fetch_add(1, Relaxed) + 1, None, None)),
            _ => Ok(()),
        };
        let seed = Seed(seed).branch(PASSES * index + usize::from(start.is_some()));
        let refines = method == Method::Leiden && start.is_some();
        Pass { refines, resolution, chance: self.chance, seed, tick: &tick }.run(&mut steps, start)
    }

    /// The first result of the greatest modularity. `passes` runs one from each start.
    fn best<L>(&self, passes: impl Fn(Vec<Start<L>>) -> Result<Vec<Found<L>>>) -> Result<Found<L>> {
        let afresh = |starts: Range<usize>| passes(starts.map(|index| (index, None)).collect());
        let mut found = afresh(0..self.starts.min(2))?;
        if found.iter().all(|found| found.modularity < CLEAR_MODULARITY) {
            found.extend(afresh(found.len()..self.starts)?);
        }
        let better = better_half(found).into_iter().map(|found| Some(found.labels));
        Ok(better_half(passes(better.enumerate().collect())?).swap_remove(0))
    }

    fn on_cpu(&self) -> Result<Found<Vec<u32>>> {
        let (n, arcs) = (self.finest.vertices(), self.finest.arcs);
        // Each thread of a start has a sum for every vertex, so a sparse graph gets few.
        let threads = rayon::current_num_threads().min(8 + 2 * arcs / n);
        check_room::<u8>(24 * arcs + (80 + 24 * threads) * n, "the levels of communities")?;
        let passes = |starts: Vec<_>| {
            let threads = (threads / starts.len().max(1)).max(1);
            let pass = |start| self.pass(Cpu::new(self.finest, self.chance, threads), start);
            starts.into_par_iter().map(pass).collect()
        };
        // From inside the pool, sharing a turn costs no sleeping and waking.
        in_pool(|| self.best(passes))
    }

    fn on_gpu(&self, steps: OnGpu<'_>) -> Result<Found<Vec<u32>>> {
        let pass = |start| self.pass(steps.clone(), start);
        let Found { labels, modularity } =
            self.best(|starts| starts.into_iter().map(pass).collect())?;
        Ok(Found { labels: steps.labels_to_host(labels)?, modularity })
    }

    fn estimate(&self, upload_bytes: f64) -> Estimate {
        let passes = (self.starts + self.starts.div_ceil(2)) as f64;
        let (n, arcs) = (self.finest.vertices() as f64, self.finest.arcs as f64);
        Estimate {
            job: "Leiden and Louvain",
            cpu_seconds: passes * (50e-9 * arcs + 100e-9 * n),
            serial_cpu_seconds: passes * 50e-9 * n,
            device_bytes: passes * (1000.0 * arcs + 4000.0 * n),
            // A turn lasts as long as its longest rows, which take the time of several launches.
            launches: passes * TYPICAL_LEVELS * f64::from(6 * ROUNDS * TURNS),
            waits: passes * (TYPICAL_LEVELS + 5.0),
            bus_bytes: 4.0 * n,
            upload_bytes,
            ..Estimate::default()
        }
    }
}

fn communities(Found { mut labels, modularity }: Found<Vec<u32>>) -> Communities {
    name_by_smallest_vertex(&mut labels);
    let count = count_roots(&labels);
    Communities { labels, count, modularity, iterations: PASSES, stop: Stop::Converged }
}

pub(super) fn run(options: &Options<'_>, device: &Device, graph: &Graph) -> Result<Communities> {
    options.check()?;
    let kept = Finest::of(graph, options.weighted)?;
    let rows = kept.rows(graph)?;
    let finest = kept.level(rows);
    let total: u64 = finest.strengths.iter().sum();
    if total == 0 {
        let labels = (0..finest.vertices() as u32).collect();
        return Ok(communities(Found { labels, modularity: 0.0 }));
    }
    let (chance, starts) = (options.resolution / total as f64, start_count(&finest));
    let search = Search { options, finest, chance, starts, rounds: AtomicUsize::new(0) };
    let own_bytes = size_of_val(finest.weights) + size_of_val(finest.strengths);
    let upload_bytes =
        rows.bytes_to_upload(device, 0) + bytes_to_upload(device, &kept.resident, own_bytes);
    let found = faster(device, &search.estimate(upload_bytes)).dispatch(
        |gpu| search.on_gpu(OnGpu::new(gpu, finest, rows, &kept.resident, chance)?),
        || search.on_cpu(),
    )?;
    Ok(communities(found))
}
