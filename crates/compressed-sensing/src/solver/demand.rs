//! What a solver asks of a device, so that the faster one can be chosen and made ready, and a job
//! that would not fit in memory refused.

use ptx_launch::unstable::Estimate;
use ptx_launch::{Device, KernelInfo, Real};

use super::problem::group_len;
use super::{GPU_STRIDE, Recovery};
use crate::Operator;
use crate::error::Result;
use crate::memory::{at_once, bytes_of, check_memory};
use crate::operator::{AnyColumns, CPU_BYTES_PER_SECOND};

/// Roughly how often an iteration reads or writes a signal's vectors, outside its products.
const VECTOR_PASSES: f64 = 12.0;
/// The most vectors like y that any solver keeps for a signal on the CPU.
const MEASUREMENT_VECTORS: f64 = 5.0;

/// A typical solve, apart from its operator. To within a factor of two is good enough.
pub(crate) struct Demand {
    pub job: &'static str,
    /// Those that it launches, besides the operator's and a [`DeviceBatch`](super::DeviceBatch)'s.
    pub kernels: Vec<KernelInfo>,
    pub iterations: usize,
    /// The work of an iteration, in whole products.
    pub products: f64,
    /// The launches of an iteration, besides those products.
    pub launches: usize,
    /// The iterations between the host's looks at a GPU.
    pub stride: usize,
    /// The CPU's work over the GPU's, if it has a method of its own for operators with columns.
    pub cpu_share: f64,
    /// The most vectors like x that it keeps for a signal on the CPU, besides the result.
    pub vectors: usize,
}

impl Demand {
    /// A solver with a product each way and three kernels in an iteration.
    pub fn new(job: &'static str, kernels: Vec<KernelInfo>, iterations: usize) -> Self {
        let (products, launches, stride) = (2.0, 3, GPU_STRIDE);
        Self { job, kernels, iterations, products, launches, stride, cpu_share: 1.0, vectors: 7 }
    }

    /// The host holds the results and the columns' scales, and a group's measurements on their way.
    pub(super) fn check_memory_beside_gpu<T: Real>(
        &self,
        operator: &dyn Operator<T>,
        signals: usize,
    ) -> Result<()> {
        let shape @ (rows, columns) = operator.shape();
        let measurements = bytes_of::<T>(rows) * signals.min(group_len(shape)) as f64;
        let for_norms = bytes_of::<f64>(columns) + operator.scratch_bytes(1);
        self.check_memory(operator, signals, measurements + for_norms)
    }

    /// `kept` is the bytes of whatever else the solver makes, such as a factorisation.
    pub fn check_memory_on_cpu<T: Real>(
        &self,
        operator: &dyn Operator<T>,
        signals: usize,
        kept: f64,
    ) -> Result<()> {
        let shape @ (rows, columns) = operator.shape();
        let group = signals.min(group_len(shape));
        let vectors = self.vectors as f64 * bytes_of::<T>(columns)
            + MEASUREMENT_VECTORS * bytes_of::<T>(rows);
        // Selection has a key for each entry, but not while a product runs.
        let scratch = operator.scratch_bytes(group).max(at_once(group) * bytes_of::<u64>(columns));
        self.check_memory(operator, signals, kept + group as f64 * vectors + scratch)
    }

    fn check_memory<T: Real>(
        &self,
        operator: &dyn Operator<T>,
        signals: usize,
        working: f64,
    ) -> Result<()> {
        let ((rows, columns), width) = (operator.shape(), operator.width());
        // A signal's outcome is listed twice, as the groups are put together.
        let result = bytes_of::<T>(columns) + bytes_of::<Result<Recovery<T>>>(2);
        let bytes = working + bytes_of::<T>(columns) + signals as f64 * result;
        let batch = if signals > 1 { format!(" and {signals} signals") } else { String::new() };
        let (rows, columns) = (width.entries(rows), width.entries(columns));
        check_memory(bytes, format_args!("{} on a {rows}×{columns} matrix{batch}", self.job))
    }

    pub(super) fn estimate<T: Real>(
        &self,
        device: &Device,
        operator: &dyn Operator<T>,
        signals: usize,
        max_iterations: usize,
    ) -> Estimate {
        let (iterations, (rows, columns)) = (self.iterations.min(max_iterations), operator.shape());
        let (waits, iterations) =
            (iterations.div_ceil(self.stride) as f64 + 1.0, iterations as f64);
        let products = operator.cost(device, signals).times(iterations * self.products, self.job);
        let bus_bytes = (rows + columns) as f64 * (signals * size_of::<T>()) as f64;
        let vector_bytes = iterations * VECTOR_PASSES * bus_bytes;
        let cpu_share = if AnyColumns::of(operator).is_some() { self.cpu_share } else { 1.0 };
        Estimate {
            cpu_seconds: cpu_share * (products.cpu_seconds + vector_bytes / CPU_BYTES_PER_SECOND),
            device_bytes: products.device_bytes + vector_bytes,
            launches: products.launches + iterations * self.launches as f64,
            waits,
            bus_bytes,
            ..products
        }
    }
}
