//! Devices, threads and kernels.

use ptx_launch::ptx::Target;
use ptx_launch::{Device, Error};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::call::{self, Call};
use crate::process::Process;

#[pyfunction]
pub fn cuda_count(py: Python<'_>) -> PyResult<usize> {
    call::run(py, || Ok(Device::cuda_count().unwrap_or(0)))
}

#[pyfunction]
pub fn fallback(call: Call<'_>) -> PyResult<Option<String>> {
    call.run(|job| Ok(job.device.fallback().map(|cause| cause.to_string())))
}

/// The modules compiled, the launches, and the bytes uploaded and downloaded.
#[pyfunction]
pub fn activity(call: Call<'_>) -> PyResult<(u64, u64, u64, u64)> {
    call.run(|job| {
        let done = job.device.gpu().map(|gpu| gpu.activity()).unwrap_or_default();
        Ok((done.modules, done.launches, done.bytes_uploaded, done.bytes_downloaded))
    })
}

#[pyfunction]
pub fn threads(py: Python<'_>) -> PyResult<usize> {
    Ok(Process::current(py)?.pool.current_num_threads())
}

#[pyfunction]
pub fn set_threads(py: Python<'_>, count: usize) -> PyResult<()> {
    Process::with_threads(py, Some(count)).map(drop)
}

#[pyfunction]
pub fn kernels() -> Vec<String> {
    jobs::kernels().iter().map(|kernel| kernel.name()).collect()
}

#[pyfunction]
pub fn ptx(py: Python<'_>, name: String, sm: u32) -> PyResult<String> {
    if sm < Target::OLDEST_SUPPORTED_SM {
        return Err(PyValueError::new_err(Error::OldGpu(sm).to_string()));
    }
    call::run(py, move || match jobs::kernels().iter().find(|kernel| kernel.name() == name) {
        Some(kernel) => Ok(kernel.ptx(sm)),
        None => {
            let complaint = format!("there is no kernel '{name}': see sparsewarp.kernels()");
            Err(PyValueError::new_err(complaint).into())
        }
    })
}
