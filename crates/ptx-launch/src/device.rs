//! The choice of where a job runs.

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, Mutex};

use ptx_header::Target;
use ptx_sim::Simulator;

use crate::driver::{Cuda, Simulated, lock};
use crate::{Error, Gpu, JobError};

const DEFAULT_SIMULATED_SM: u32 = 90;
pub(crate) const H100_MULTIPROCESSORS: u32 = 132;

/// Where jobs run: the CPU, an NVIDIA GPU, or the PTX simulator.
///
/// A device keeps its context and compiled kernels, so make one and reuse it. Clones share them,
/// and any number of threads may run jobs on it at once.
///
/// ```
/// use ptx_launch::Device;
///
/// let device: Device = "sim:80".parse()?;
/// assert_eq!(device.gpu().map(|gpu| gpu.sm()), Some(80));
/// assert!(Device::cpu().gpu().is_none());
/// # Ok::<(), ptx_launch::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Device {
    gpu: Option<Gpu>,
    /// Only an automatic device has this: why it last used the CPU.
    fallback: Option<Arc<Mutex<Option<Error>>>>,
}

impl Device {
    /// The first GPU that works, or else the CPU. Never the simulator.
    ///
    /// A job that does not fit the GPU also runs on the CPU; see [`fallback`](Self::fallback).
    pub fn auto() -> Self {
        let others = 1..Self::cuda_count().unwrap_or(0);
        let opened =
            others.fold(Cuda::open(0), |opened, ordinal| opened.or_else(|_| Cuda::open(ordinal)));
        let fallback = Some(Arc::new(Mutex::new(opened.as_ref().err().cloned())));
        Self { gpu: opened.ok().map(Gpu::new), fallback }
    }

    /// The CPU, on rayon's current thread pool.
    pub fn cpu() -> Self {
        Self { gpu: None, fallback: None }
    }

    /// The NVIDIA GPU with this number. Jobs never fall back to the CPU.
    pub fn cuda(ordinal: usize) -> Result<Self, Error> {
        Ok(Self::from(Gpu::new(Cuda::open(ordinal)?)))
    }

    /// How many GPUs the NVIDIA driver finds.
    pub fn cuda_count() -> Result<usize, Error> {
        Cuda::count()
    }

    /// The PTX simulator, running the kernels that a GPU of this SM would get. It has one
    /// multiprocessor, so that even small inputs take a strided kernel round its loop.
    pub fn simulated(sm: u32) -> Self {
        Self::from(Gpu::new(Simulated::new(sm, 1, Simulator::new())))
    }

    /// The simulator, taking blocks and warps in an order drawn from `seed`. It has as many
    /// multiprocessors as an H100, so that grids are as large as on hardware.
    pub fn simulated_shuffled(sm: u32, seed: u64) -> Self {
        Self::from(Gpu::new(Simulated::new(
            sm,
            H100_MULTIPROCESSORS,
            Simulator::new().shuffled(seed),
        )))
    }

    /// The real or simulated GPU, unless this is the CPU.
    pub fn gpu(&self) -> Option<&Gpu> {
        self.gpu.as_ref()
    }

    /// Why an [automatic](Self::auto) device has no GPU, or ran its latest job on the CPU.
    pub fn fallback(&self) -> Option<Error> {
        lock(self.fallback.as_ref()?).clone()
    }

    /// Runs `on_gpu` or `on_cpu`, as this device says.
    ///
    /// An automatic device runs `on_cpu` after all if the GPU cannot take the job.
    pub fn dispatch<'d, R, E: JobError>(
        &'d self,
        on_gpu: impl FnOnce(&'d Gpu) -> Result<R, E>,
        on_cpu: impl FnOnce() -> Result<R, E>,
    ) -> Result<R, E> {
        let Some(gpu) = &self.gpu else { return on_cpu() };
        let result = on_gpu(gpu);
        let Some(fallback) = &self.fallback else { return result };
        let cause =
            result.as_ref().err().and_then(E::device_error).filter(|cause| cause.rules_out_gpu());
        *lock(fallback) = cause.cloned();
        if cause.is_some() { on_cpu() } else { result }
    }
}

/// The device that runs every job on this GPU, and never on the CPU.
impl From<Gpu> for Device {
    fn from(gpu: Gpu) -> Self {
        Self { gpu: Some(gpu), fallback: None }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.gpu {
            Some(gpu) => gpu.fmt(f),
            None => f.write_str("cpu"),
        }
    }
}

/// Opens `auto`, `cpu`, `cuda`, `cuda:N`, `sim` or `sim:SM`.
impl FromStr for Device {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let unknown = || Error::UnknownDevice(text.to_owned());
        let (kind, number) = match text.split_once(':') {
            Some((kind, number)) => (
                kind,
                Some(number.trim_start_matches("sm_").parse::<u32>().map_err(|_| unknown())?),
            ),
            None => (text, None),
        };
        match (kind, number) {
            ("auto", None) => Ok(Self::auto()),
            ("cpu", None) => Ok(Self::cpu()),
            ("cuda", ordinal) => Self::cuda(ordinal.unwrap_or(0) as usize),
            ("sim", Some(sm)) if sm < Target::OLDEST_SUPPORTED_SM => Err(Error::OldGpu(sm)),
            ("sim", sm) => Ok(Self::simulated(sm.unwrap_or(DEFAULT_SIMULATED_SM))),
            _ => Err(unknown()),
        }
    }
}
