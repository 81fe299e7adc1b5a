//! A real or simulated GPU: allocation and launches.

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ptx_header::Block;

use crate::compiled::Compiled;
use crate::driver::{Driver, Function, Identity, lock};
use crate::unstable::Tunable;
use crate::{Activity, Arguments, Buffer, Element, Error, Grid, Kernel, KernelInfo};

/// As a float this is huge, and as an index it is out of range.
const POISON: u8 = 0x7F;

#[derive(Default)]
struct State {
    compiled: Compiled,
    activity: Activity,
    /// Each constant that a job has asked for, with its value here.
    tuning: Vec<(Tunable, u32)>,
    poison: bool,
}

struct Shared {
    driver: Box<dyn Driver>,
    state: Mutex<State>,
    held_bytes: AtomicUsize,
    grid_multiprocessors: AtomicU32,
    overruns: AtomicUsize,
}

/// A real or simulated GPU, from [`Device::gpu`](crate::Device::gpu).
///
/// Work runs in the order in which it is asked for. A kernel's failure may surface only at the
/// next download.
#[derive(Clone)]
pub struct Gpu(Arc<Shared>);

impl Gpu {
    pub(crate) fn new(driver: impl Driver + 'static) -> Self {
        Self(Arc::new(Shared {
            grid_multiprocessors: driver.identity().multiprocessors.into(),
            overruns: 0.into(),
            driver: Box::new(driver),
            state: Mutex::default(),
            held_bytes: 0.into(),
        }))
    }

    pub(crate) fn driver(&self) -> &dyn Driver {
        &*self.0.driver
    }

    /// The size of all live buffers.
    pub(crate) fn held_bytes(&self) -> &AtomicUsize {
        &self.0.held_bytes
    }

    /// The size of GPU that grids are made for.
    pub(crate) fn grid_multiprocessors(&self) -> &AtomicU32 {
        &self.0.grid_multiprocessors
    }

    /// The dropped buffers whose guards had been written to.
    pub(crate) fn overruns(&self) -> &AtomicUsize {
        &self.0.overruns
    }

    pub(crate) fn start_poisoning(&self) {
        lock(&self.0.state).poison = true;
    }

    /// The byte for a new buffer's guard, if buffers are poisoned. Neighbours differ, so that a
    /// kernel which copies one guard to another is noticed.
    pub(crate) fn guard_byte(&self) -> Option<u8> {
        let state = lock(&self.0.state);
        state.poison.then(|| POISON - 1 - (state.activity.allocations % 15) as u8)
    }

    /// Adds the figures to a driver's report of a full GPU, when `wanted` more bytes were asked for.
    pub(crate) fn quantify(&self, error: Error, wanted: usize) -> Error {
        if error != Error::FULL {
            return error;
        }
        let held = self.held_bytes().load(Relaxed);
        match self.free_bytes() {
            Ok(free) => Error::OutOfMemory { needed: held.saturating_add(wanted), held, free },
            Err(worse) => worse,
        }
    }

    pub(crate) fn with_compiled<R>(
        &self,
        action: impl FnOnce(&mut Compiled, &mut Activity) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let State { compiled, activity, .. } = &mut *lock(&self.0.state);
        action(compiled, activity).map_err(|error| self.quantify(error, 0))
    }

    pub(crate) fn record(&self, change: impl FnOnce(&mut Activity)) {
        change(&mut lock(&self.0.state).activity);
    }

    pub(crate) fn with_tuning<R>(&self, action: impl FnOnce(&mut Vec<(Tunable, u32)>) -> R) -> R {
        action(&mut lock(&self.0.state).tuning)
    }

    fn identity(&self) -> &Identity {
        self.driver().identity()
    }

    /// The model's name.
    pub fn name(&self) -> &str {
        &self.identity().name
    }

    /// The compute capability: 90 for an H100.
    pub fn sm(&self) -> u32 {
        self.identity().sm
    }

    /// The streaming multiprocessors.
    pub fn multiprocessors(&self) -> u32 {
        self.grid_multiprocessors().load(Relaxed)
    }

    /// The CUDA release of the driver, as 12040 for 12.4. The simulator has none.
    pub fn cuda_version(&self) -> Option<u32> {
        self.identity().cuda_version
    }

    /// Whether the GPU names itself as simulated. If so, no time taken on it is a GPU's time.
    pub fn is_simulated(&self) -> bool {
        self.name().contains("simulated")
    }

    /// The memory that can still be allocated, in bytes. This waits for queued work.
    pub fn free_bytes(&self) -> Result<usize, Error> {
        self.driver().free_bytes()
    }

    /// What this GPU has done so far.
    pub fn activity(&self) -> Activity {
        lock(&self.0.state).activity.clone()
    }

    /// What this GPU has done so far, after which its account starts again from nothing. Call it
    /// before and after a job to learn what the job did.
    pub fn take_activity(&self) -> Activity {
        std::mem::take(&mut lock(&self.0.state).activity)
    }

    /// Fills every later allocation with a telltale pattern, so that a kernel that leaves part of
    /// its output unwritten cannot pass a test by luck. The simulator needs no such help: it
    /// reports any read of unwritten memory. Each later kernel is also waited for, so that a fault
    /// names it alone.
    pub fn poison_allocations(&self) {
        self.driver().wait_for_every_kernel();
        if self.cuda_version().is_some() {
            self.start_poisoning();
        }
    }

    /// A buffer whose contents are unspecified.
    pub fn allocate<T: Element>(&self, len: usize) -> Result<Buffer<T>, Error> {
        let mut buffer = Buffer::new(self, len)?;
        let poison = lock(&self.0.state).poison;
        if poison {
            buffer.fill_bytes(POISON)?;
        }
        Ok(buffer)
    }

    /// A buffer of zeros.
    #[inline(never)]
    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>, Error> {
        let mut buffer = Buffer::new(self, len)?;
        buffer.fill_bytes(0)?;
        Ok(buffer)
    }

    /// A buffer that holds a copy of `values`.
    pub fn upload<T: Element>(&self, values: &[T]) -> Result<Buffer<T>, Error> {
        Buffer::from_slice(self, values)
    }

    /// The blocks along x that `K` would have in `grid`.
    pub fn blocks<K: Kernel>(&self, grid: Grid) -> u32 {
        grid.resolve(K::BLOCK, self.multiprocessors())[0]
    }

    /// Queues a kernel, compiling it on first use. An empty grid does nothing.
    ///
    /// # Safety
    /// A kernel's accesses are not bounds-checked on hardware. With this grid and these
    /// arguments, including any indices stored in buffers, it must stay inside its buffers.
    pub unsafe fn launch<K: Kernel>(&self, grid: Grid, kernel: K) -> Result<(), Error> {
        let mut arguments = Arguments::new(self);
        kernel.pass(&mut arguments);
        // SAFETY: one declaration gives both the signature and the arguments, and the caller
        // vouches for the accesses.
        unsafe { self.launch_listed(grid, KernelInfo::of::<K>(), arguments) }
    }

    /// The part of a launch that is the same for every kernel.
    ///
    /// # Safety
    /// The arguments must be the kernel's, and with them it must stay inside its buffers.
    unsafe fn launch_listed(
        &self,
        grid: Grid,
        kernel: KernelInfo,
        arguments: Arguments<'_>,
    ) -> Result<(), Error> {
        let Some(arguments) = arguments.finish() else {
            return Err(Error::ForeignBuffer(kernel.name()));
        };
        let grid = grid.resolve(kernel.block, self.multiprocessors());
        if grid.contains(&0) {
            return Ok(());
        }
        let function = self.with_compiled(|compiled, activity| {
            compiled.function(self.driver(), kernel, arguments.len(), activity)
        })?;
        // SAFETY: the caller's promise.
        unsafe { self.run(function, grid, kernel.block, &arguments) }
    }

    /// # Safety
    /// The grid must not be empty, and the function must stay inside its buffers.
    pub(crate) unsafe fn run(
        &self,
        function: Function,
        grid: [u32; 2],
        block: Block,
        arguments: &[u64],
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        let launched = unsafe { self.driver().launch(function, grid, block.shape(), arguments) };
        self.with_compiled(|compiled, activity| {
            activity.add_launch(compiled.entry(function), launched?);
            Ok(())
        })
    }

    /// Waits until all queued work is done.
    pub fn synchronise(&self) -> Result<(), Error> {
        self.record(|activity| activity.synchronisations += 1);
        self.driver().synchronise()
    }

    /// Runs `job`, and measures with device events the time from the start of its first kernel,
    /// fill or copy on the device to the end of its last. There is no time if it has none, or on
    /// the simulator. Work from other threads would count too.
    pub fn time<R>(&self, job: impl FnOnce() -> R) -> Result<(R, Option<Duration>), Error> {
        self.driver().start_timing()?;
        let result = job();
        Ok((result, self.driver().finish_timing()?))
    }
}

/// Handles are equal if they come from the same opened device, and so can share buffers.
impl PartialEq for Gpu {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}, sm_{})", self.identity().address, self.name(), self.sm())
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Gpu({self})")
    }
}
