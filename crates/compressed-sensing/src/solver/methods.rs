//! The public methods that solvers have in common, so that they cannot drift apart.

/// Setters for a struct's `limits`. The documentation given is that of its tolerance.
macro_rules! limit_options {
    ($(#[$tolerance:meta])* iterations: $iterations:literal) => {
        $(#[$tolerance])*
        pub fn tolerance(mut self, tolerance: f64) -> Self {
            self.limits.tolerance = Some(tolerance);
            self
        }

        #[doc = concat!("Gives up after this many iterations. The default is ", $iterations, ".")]
        pub fn max_iterations(mut self, max_iterations: usize) -> Self {
            self.limits.max_iterations = max_iterations;
            self
        }

        /// Calls `callback` as iterations finish. It cancels the solve by returning `Break`.
        pub fn on_progress(
            mut self,
            callback: impl Fn($crate::Progress) -> std::ops::ControlFlow<()> + Send + Sync + 'static,
        ) -> Self {
            self.limits.observer = ptx_launch::Observer::new(callback);
            self
        }
    };
    (iterations for an exact fit: $iterations:literal) => {
        limit_options! {
            /// Stops once ‖y − Ax‖ / ‖y‖ is at most this, or x has settled to within it.
            /// The default is 1e-10 in `f64` and 1e-6 in `f32`.
            iterations: $iterations
        }
    };
}

/// `run` and `run_batch`, for a struct with `limits`, `demand::<T>()` and
/// `solve(device, operator, batch)`.
macro_rules! run_methods {
    () => {
        /// Recovers a signal from the measurements `y`.
        pub fn run<T: $crate::Real>(
            &self,
            device: &$crate::Device,
            operator: &dyn $crate::Operator<T>,
            y: &[T],
        ) -> Result<$crate::Recovery<T>> {
            self.run_batch(device, operator, &[y])?.remove(0)
        }

        /// Recovers a signal from each set of measurements. They share their passes over the
        /// matrix, but each stops, or fails, on its own.
        pub fn run_batch<T: $crate::Real>(
            &self,
            device: &$crate::Device,
            operator: &dyn $crate::Operator<T>,
            batch: &[impl AsRef<[T]>],
        ) -> Result<Vec<Result<$crate::Recovery<T>>>> {
            let batch: Vec<&[T]> = batch.iter().map(AsRef::as_ref).collect();
            let solve = |device: &$crate::Device| self.solve(device, operator, &batch);
            self.limits.run(device, operator, &batch, self.demand::<T>(), &solve)
        }
    };
}

/// `run_complex` and `run_complex_batch`, for a struct with `limits`, `complex_demand::<T>()` and
/// a `solve` that heeds its operator's width.
macro_rules! run_complex_methods {
    () => {
        /// Recovers a complex signal from the measurements `y`. An entry counts once, and its size
        /// is its modulus.
        pub fn run_complex<T: $crate::Real>(
            &self,
            device: &$crate::Device,
            operator: &dyn $crate::complex::Operator<T>,
            y: &[$crate::complex::Complex<T>],
        ) -> Result<$crate::Recovery<$crate::complex::Complex<T>>> {
            self.run_complex_batch(device, operator, &[y])?.remove(0)
        }

        /// Recovers a complex signal from each set of measurements, as
        /// [`run_batch`](Self::run_batch) does real ones.
        pub fn run_complex_batch<T: $crate::Real>(
            &self,
            device: &$crate::Device,
            operator: &dyn $crate::complex::Operator<T>,
            batch: &[impl AsRef<[$crate::complex::Complex<T>]>],
        ) -> Result<Vec<Result<$crate::Recovery<$crate::complex::Complex<T>>>>> {
            let batch: Vec<_> = batch.iter().map(AsRef::as_ref).collect();
            $crate::complex::solve_interleaved(operator, &batch, &|operator, batch| {
                let solve = |device: &$crate::Device| self.solve(device, operator, batch);
                self.limits.run(device, operator, batch, self.complex_demand::<T>(), &solve)
            })
        }
    };
}

pub(crate) use {limit_options, run_complex_methods, run_methods};
