//! Coil sensitivities by ESPIRiT (Uecker, Lai, Murphy, Virtue, Elad, Pauly, Vasanawala and Lustig,
//! 2014).
//!
//! The small patches of k-space, in all coils at once, lie in a subspace, which the fully sampled
//! centre reveals. In the image, projecting every patch on it is a matrix of coils × coils at each
//! pixel, and the sensitivities there are the eigenvector whose eigenvalue is 1.
//!
//! The host finds each slice's subspace, and from it a [`Polynomial`] that gives those matrices.
//! The device evaluates that a few pixels at a time, and finds their leading eigenvectors by power
//! iteration with momentum. That starts from the coils' first principal component, and only ever
//! multiplies its part along the eigenvector by a positive number. So the maps have the phase that
//! makes this virtual coil real, which is smooth.

mod calibration;
mod cpu;
mod gpu;
mod hermitian;
mod kernels;
mod polynomial;
mod region;

use std::ops::ControlFlow;

use ptx_launch::unstable::parallel::*;
use ptx_launch::unstable::{Estimate, faster};
use ptx_launch::{Device, Observer, Progress, Real};

pub(crate) use kernels::kernels;

use super::Scan;
use crate::Error;
use crate::complex::Complex;
use crate::error::{Result, ensure, length};
use crate::memory::{at_once, bytes_of, check_memory};
use calibration::Calibration;
use polynomial::{Polynomial, TERMS};
use region::{LEAST_SIDE, Region};

/// One pixel's matrix must fit in a block's shared memory.
const MOST_COILS: usize = 64;
/// The products with each pixel's matrix. They do as much as about 90 without momentum.
const STEPS: usize = 20;
/// The momentum is best against eigenvalues up to this share of the greatest.
const DAMPED_SHARE: f64 = 0.92;

/// ESPIRiT: the coils' sensitivities, from the fully sampled centre of a scan.
///
/// It finds that region itself, in each slice. It must be at least 8×8, and 16×16 or more gives
/// good maps. A scan may have up to 64 coils.
///
/// ```
/// use compressed_sensing::Device;
/// use compressed_sensing::generate::ScanProblem;
/// use compressed_sensing::mri::Espirit;
///
/// let problem = ScanProblem::<f32>::new(64, 64, 4, 2.0, 1)?;
/// let maps = Espirit::default().run(&Device::auto(), &problem.scan)?;
/// assert_eq!(maps.calibration, [24, 24]);
/// assert_eq!(maps.values.len(), 4 * 64 * 64);
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Espirit {
    most_side: usize,
    crop: f64,
    observer: Observer,
}

/// The sensitivity of each coil at each pixel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CoilMaps<T> {
    /// Shaped like the scan. At each pixel the squared magnitudes sum to 1, or are all 0 where
    /// there is no signal. One coil has maps of 1, and a slice with no samples has maps of 0.
    pub values: Vec<Complex<T>>,
    /// The rows and columns of the region that was used: the smallest, if slices differ. They are
    /// 0 if no slice needed one.
    pub calibration: [usize; 2],
}

/// The work on pixels, on one device. Maps are 0 until they are found.
trait Pixels<T> {
    fn find_maps(&mut self, slice: usize, polynomial: &Polynomial<T>) -> Result<()>;
    fn into_maps(self) -> Result<Vec<Complex<T>>>;
}

impl Default for Espirit {
    fn default() -> Self {
        Self { most_side: 24, crop: 0.8, observer: Observer::default() }
    }
}

impl Espirit {
    /// Uses at most so many rows and columns of the fully sampled region. The default is 24.
    pub fn calibration(mut self, most_side: usize) -> Self {
        self.most_side = most_side;
        self
    }

    /// Makes the maps 0 where the eigenvalue is no more than this. It is near 1 within the object,
    /// and falls towards 0 outside. The default is 0.8.
    pub fn crop(mut self, eigenvalue: f64) -> Self {
        self.crop = eigenvalue;
        self
    }

    /// Calls `callback` with the number of slices done. It cancels the job by returning `Break`.
    pub fn on_progress(
        mut self,
        callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        self.observer = Observer::new(callback);
        self
    }

    /// Estimates the maps of each slice by itself.
    #[inline(never)]
    pub fn run<T: Real>(&self, device: &Device, scan: &Scan<T>) -> Result<CoilMaps<T>> {
        let shape @ [_, coils, ..] = scan.shape();
        self.check(shape)?;
        if coils == 1 {
            self.report(0, shape[0])?;
            return one_coil(scan);
        }
        let regions = Region::of_slices(scan, self.most_side)?;
        let sides = || regions.iter().flatten().map(|region| region.sides);
        let most_bytes = sides().map(|sides| Calibration::bytes(coils, sides)).fold(0.0, f64::max);
        // A download is copied once more.
        let copies = 2.0 * bytes_of::<Complex<T>>(scan.samples().len());
        check_memory(copies + at_once(regions.len()) * most_bytes, "the coil maps")?;

        let crop = T::of(self.crop);
        let values = faster(device, &estimate::<T>(shape)).dispatch(
            |gpu| self.solve(scan, &regions, gpu::Maps::new(gpu, shape, crop)?),
            || self.solve(scan, &regions, cpu::Maps::new(shape, crop)),
        )?;
        let smallest = sides().min_by_key(|[rows, columns]| rows * columns);
        Ok(CoilMaps { values, calibration: smallest.unwrap_or_default() })
    }

    fn check(&self, [_, coils, rows, columns]: [usize; 4]) -> Result<()> {
        let Self { most_side, crop, .. } = *self;
        ensure(
            most_side >= LEAST_SIDE,
            format_args!("the calibration size is {most_side}, but must be at least {LEAST_SIDE}"),
        )?;
        let complaint = format_args!("the crop is {crop}, but must be from 0 to below 1");
        ensure((0.0..1.0).contains(&crop), complaint)?;
        if coils > MOST_COILS {
            return Err(Error::TooLarge(format!(
                "{coils} coils exceed the limit of {MOST_COILS} for estimating maps: combine them into fewer, or give maps"
            )));
        }
        length(rows * columns).map(drop)
    }

    fn report(&self, done: usize, slices: usize) -> Result<()> {
        match self.observer.report(done, Some(slices), None) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Error::Cancelled),
        }
    }

    /// Each thread calibrates a slice, while a GPU is still at the pixels of the ones before.
    fn solve<T: Real>(
        &self,
        scan: &Scan<T>,
        regions: &[Option<Region>],
        mut pixels: impl Pixels<T>,
    ) -> Result<Vec<Complex<T>>> {
        let (slices, threads) = (regions.len(), rayon::current_num_threads());
        self.report(0, slices)?;
        for first in (0..slices).step_by(threads) {
            let batch = first..slices.min(first + threads);
            let calibrate = |slice| calibrate(scan, slice, regions[slice]);
            let polynomials: Vec<_> = batch.clone().into_par_iter().map(calibrate).collect();
            for (slice, polynomial) in batch.zip(polynomials) {
                if let Some(polynomial) = polynomial? {
                    pixels.find_maps(slice, &polynomial)?;
                }
                self.report(slice + 1, slices)?;
            }
        }
        pixels.into_maps()
    }
}

/// Nothing for a slice that is empty, or has only noise.
fn calibrate<T: Real>(
    scan: &Scan<T>,
    slice: usize,
    region: Option<Region>,
) -> Result<Option<Polynomial<T>>> {
    let Some(region) = region else { return Ok(None) };
    let calibration = Calibration::new(&region.samples(scan, slice), region.sides)?;
    Ok(calibration.as_ref().map(Polynomial::new))
}

fn one_coil<T: Real>(scan: &Scan<T>) -> Result<CoilMaps<T>> {
    let ([.., rows, columns], samples) = (scan.shape(), scan.samples());
    check_memory(bytes_of::<Complex<T>>(samples.len()), "the coil maps")?;
    let mut values = vec![Complex::default(); samples.len()];
    for (map, slice) in values.chunks_mut(rows * columns).zip(samples.chunks(rows * columns)) {
        if slice.iter().any(|&sample| sample != Complex::default()) {
            map.fill(T::one().into());
        }
    }
    Ok(CoilMaps { values, calibration: [0, 0] })
}

/// Calibrating is left out, since the host does it for either device.
fn estimate<T>([slices, coils, rows, columns]: [usize; 4]) -> Estimate {
    const CPU_OPERATIONS_PER_SECOND: f64 = 25e9;
    /// Each operand comes from shared memory, which is slower than arithmetic.
    const GPU_SLOWDOWN: f64 = 8.0;
    let values = slices * coils * rows * columns;
    let operations = values as f64 * (coils * (TERMS + 4 * STEPS) * size_of::<T>() / 4) as f64;
    Estimate {
        job: "espirit",
        cpu_seconds: operations / CPU_OPERATIONS_PER_SECOND,
        device_operations: GPU_SLOWDOWN * operations,
        launches: 2.0 * slices as f64,
        bus_bytes: bytes_of::<Complex<T>>(values),
        ..Estimate::default()
    }
}
