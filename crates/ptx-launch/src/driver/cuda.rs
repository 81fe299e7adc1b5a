//! The NVIDIA driver, through cudarc.
//!
//! This uses cudarc's `result` layer: we need one stream and untyped memory, and no event per
//! buffer. cudarc panics on a missing library or symbol, so both are checked for before use.

use std::ffi::{CStr, CString, c_void};
use std::ptr;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use cudarc::driver::result::{self, DriverError, ctx, device, module, primary_ctx, stream};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUjit_option, CUresult};
use ptx_header::Target;

use super::pool::Pool;
use super::stopwatch::Stopwatch;
use super::{Driver, Function, Identity, lock};
use crate::{Counts, Error};

/// The first CUDA release with stream-ordered allocation.
const MEMORY_POOLS: u32 = 11020;
/// The first CUDA release with `cuDevicePrimaryCtxRelease_v2`, the newest symbol we always need.
const OLDEST_DRIVER: u32 = 11000;
const JIT_LOG_BYTES: usize = 16 << 10;

struct Loaded {
    entry: String,
    module: sys::CUmodule,
    function: sys::CUfunction,
}

#[derive(Default)]
struct State {
    loaded: Vec<Loaded>,
    stopwatch: Option<Stopwatch>,
}

pub(crate) struct Cuda {
    identity: Identity,
    device: sys::CUdevice,
    context: sys::CUcontext,
    stream: sys::CUstream,
    pool: Option<Pool>,
    state: Mutex<State>,
}

// SAFETY: the driver's handles may be used from any thread on which their context is current,
// and every method makes it so.
unsafe impl Send for Cuda {}
// SAFETY: as above; the driver API is thread-safe.
unsafe impl Sync for Cuda {}

/// Names the status itself: formatting a `DriverError` would call the driver again.
fn failed(action: &str) -> impl Fn(DriverError) -> Error {
    move |error| Error::Driver { action: action.to_owned(), status: format!("{:?}", error.0) }
}

fn cuda_version() -> Result<u32, Error> {
    let mut version = 0;
    // SAFETY: the pointer is to a local.
    unsafe { sys::cuDriverGetVersion(&mut version) }
        .result()
        .map_err(failed("report its version"))?;
    match version as u32 {
        version @ OLDEST_DRIVER.. => Ok(version),
        version => Err(Error::Driver {
            action: "start".to_owned(),
            status: format!(
                "it is for CUDA {}.{}, and driver r450 or newer is needed",
                version / 1000,
                version % 1000 / 10
            ),
        }),
    }
}

impl Cuda {
    pub fn count() -> Result<usize, Error> {
        // SAFETY: this loads the driver's library, whose initialisers are sound.
        if !unsafe { sys::is_culib_present() } {
            return Err(Error::NoDriver);
        }
        match result::init().and_then(|()| device::get_count()) {
            Err(DriverError(CUresult::CUDA_ERROR_NO_DEVICE)) => Ok(0),
            count => Ok(count.map_err(failed("start"))? as usize),
        }
    }

    pub fn open(ordinal: usize) -> Result<Self, Error> {
        let count = Self::count()?;
        if ordinal >= count {
            return Err(Error::NoGpu { ordinal, count });
        }
        let cuda_version = cuda_version()?;
        let describe = failed("describe the GPU");
        let device = device::get(ordinal as i32).map_err(&describe)?;
        let attribute = |which| {
            // SAFETY: the handle comes from the driver.
            unsafe { device::get_attribute(device, which) }.map(|n| n as u32).map_err(&describe)
        };
        let sm = 10 * attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
            + attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        if sm < Target::OLDEST_SUPPORTED_SM {
            return Err(Error::OldGpu(sm));
        }
        let mut cuda = Self {
            identity: Identity {
                address: format!("cuda:{ordinal}"),
                name: device::get_name(device).map_err(&describe)?,
                sm,
                multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?
                    .max(1),
                cuda_version: Some(cuda_version),
            },
            pool: None,
            device,
            // SAFETY: the handle comes from the driver, and `drop` releases the context.
            context: unsafe { primary_ctx::retain(device) }.map_err(failed("create a context"))?,
            stream: stream::null(),
            state: Mutex::default(),
        };
        drop(cuda.enter()?);
        cuda.stream =
            stream::create(stream::StreamKind::NonBlocking).map_err(failed("create a stream"))?;
        if cuda_version >= MEMORY_POOLS
            && attribute(Attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? != 0
        {
            cuda.pool = Some(Pool::open(device).map_err(failed("set up its memory pool"))?);
        }
        Ok(cuda)
    }

    /// Makes our context current on this thread.
    fn enter(&self) -> Result<MutexGuard<'_, State>, Error> {
        // SAFETY: the context is retained until `drop`.
        unsafe { ctx::set_current(self.context) }.map_err(failed("enter its context"))?;
        Ok(lock(&self.state))
    }

    /// The same, for work that a running stopwatch must count.
    fn enter_for_work(&self) -> Result<MutexGuard<'_, State>, Error> {
        let mut state = self.enter()?;
        if let Some(stopwatch) = &mut state.stopwatch {
            stopwatch.before_work(self.stream).map_err(failed("record an event"))?;
        }
        Ok(state)
    }

    /// Waits for queued frees, and hands their memory back to the system.
    fn release_spare_memory(&self) -> Result<(), Error> {
        self.wait()?;
        self.pool.as_ref().map_or(Ok(()), Pool::trim).map_err(failed("release memory"))
    }

    fn wait(&self) -> Result<(), Error> {
        // SAFETY: the stream is live until `drop`.
        unsafe { stream::synchronize(self.stream) }.map_err(failed("finish its queued work"))
    }
}

/// Loads a refused module again, this time with somewhere for the JIT to write its complaints.
fn jit_log(text: &CStr) -> String {
    let mut log = vec![0; JIT_LOG_BYTES];
    let mut options =
        [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(JIT_LOG_BYTES - 1)];
    let mut handle = ptr::null_mut();
    // SAFETY: the text ends in NUL, there are two options and two values, and the log is as long
    // as the second says.
    unsafe {
        let status = sys::cuModuleLoadDataEx(
            &mut handle,
            text.as_ptr().cast(),
            2,
            options.as_mut_ptr(),
            values.as_mut_ptr(),
        );
        if status == CUresult::CUDA_SUCCESS {
            let _ = module::unload(handle);
        }
    }
    CStr::from_bytes_until_nul(&log).map_or(String::new(), |log| log.to_string_lossy().into_owned())
}

impl Driver for Cuda {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn free_bytes(&self) -> Result<usize, Error> {
        let _state = self.enter()?;
        self.release_spare_memory()?;
        Ok(result::mem_get_info().map_err(failed("report its free memory"))?.0)
    }

    fn allocate(&self, bytes: usize) -> Result<Option<u64>, Error> {
        if bytes > isize::MAX as usize {
            return Ok(None);
        }
        let _state = self.enter()?;
        // SAFETY: the stream is live, and any bit pattern is a valid element.
        let address = unsafe {
            if self.pool.is_some() {
                result::malloc_async(self.stream, bytes)
            } else {
                result::malloc_sync(bytes)
            }
        };
        match address {
            Err(DriverError(CUresult::CUDA_ERROR_OUT_OF_MEMORY)) => Ok(None),
            address => address.map(Some).map_err(failed("allocate memory")),
        }
    }

    unsafe fn free(&self, address: u64) {
        // A failure here means a broken context, which the next call reports.
        let Ok(_state) = self.enter() else { return };
        // SAFETY: the caller gives up the allocation, and it is freed after the work queued on it.
        let _ = unsafe {
            if self.pool.is_some() {
                result::free_async(address, self.stream)
            } else {
                let _ = self.wait();
                result::free_sync(address)
            }
        };
    }

    unsafe fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        let _state = self.enter()?;
        // SAFETY: the caller vouches for the range, and we wait before `bytes` can go away.
        unsafe { result::memcpy_htod_async(address, bytes, self.stream) }
            .map_err(failed("copy to the GPU"))?;
        self.wait()
    }

    unsafe fn fill(&self, address: u64, len: usize, byte: u8) -> Result<(), Error> {
        let _state = self.enter_for_work()?;
        // SAFETY: the caller vouches for the range.
        unsafe { result::memset_d8_async(address, byte, len, self.stream) }
            .map_err(failed("fill memory"))
    }

    unsafe fn copy(&self, to: u64, from: u64, len: usize) -> Result<(), Error> {
        let _state = self.enter_for_work()?;
        // SAFETY: the caller vouches for both ranges.
        unsafe { result::memcpy_dtod_async(to, from, len, self.stream) }
            .map_err(failed("copy within the GPU"))
    }

    unsafe fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        let mut state = self.enter()?;
        if let Some(stopwatch) = &mut state.stopwatch {
            stopwatch.before_download(self.stream).map_err(failed("record an event"))?;
        }
        // SAFETY: the caller vouches for the range, and we wait before `bytes` can be read.
        unsafe { result::memcpy_dtoh_async(bytes, address, self.stream) }
            .map_err(failed("fetch the results of its kernels"))?;
        self.wait()
    }

    fn load(&self, entry: &str, text: &str) -> Result<Function, Error> {
        let mut state = self.enter()?;
        let refused =
            |log: String| Error::Load { kernel: entry.to_owned(), log: log.trim().to_owned() };
        let terminated = |text| CString::new(text).map_err(|error| refused(error.to_string()));
        let (name, text) = (terminated(entry)?, terminated(text)?);
        // SAFETY: the text ends in NUL.
        let module = unsafe { module::load_data(text.as_ptr().cast()) }
            .map_err(|error| refused(format!("{:?}\n{}", error.0, jit_log(&text))))?;
        // SAFETY: the module is live, and after a failure nothing else refers to it.
        let function = unsafe {
            module::get_function(module, name).inspect_err(|_| {
                let _ = module::unload(module);
            })
        };
        let function = function.map_err(|error| refused(format!("{:?}", error.0)))?;
        state.loaded.push(Loaded { entry: entry.to_owned(), module, function });
        Ok(state.loaded.len() - 1)
    }

    unsafe fn launch(
        &self,
        function: Function,
        grid: [u32; 2],
        block: [u32; 2],
        arguments: &[u64],
    ) -> Result<Option<Counts>, Error> {
        let state = self.enter_for_work()?;
        let Loaded { entry, function, .. } = &state.loaded[function];
        let mut pointers: Vec<*mut c_void> =
            arguments.iter().map(|slot| ptr::from_ref(slot).cast_mut().cast()).collect();
        let (grid, block) = ((grid[0], grid[1], 1), (block[0], block[1], 1));
        // SAFETY: the caller vouches for the arguments, which the driver only reads, and before
        // it returns.
        unsafe { result::launch_kernel(*function, grid, block, 0, self.stream, &mut pointers) }
            .map_err(|error| failed(&format!("launch {entry}"))(error))?;
        Ok(None)
    }

    fn synchronise(&self) -> Result<(), Error> {
        let _state = self.enter()?;
        self.wait()
    }

    fn start_timing(&self) -> Result<(), Error> {
        self.enter()?.stopwatch = Some(Stopwatch::default());
        Ok(())
    }

    fn finish_timing(&self) -> Result<Option<Duration>, Error> {
        let stopwatch = self.enter()?.stopwatch.take().unwrap_or_default();
        stopwatch.finish(self.stream).map_err(failed("time its kernels"))
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        // SAFETY: every buffer holds this driver alive, so no handle is in use once queued work is
        // done. Failures cannot be reported from here, and releasing the context ends them.
        unsafe {
            if let Ok(mut state) = self.enter() {
                let _ = self.release_spare_memory();
                state.stopwatch = None;
                for loaded in state.loaded.drain(..) {
                    let _ = module::unload(loaded.module);
                }
                if !self.stream.is_null() {
                    let _ = stream::destroy(self.stream);
                }
            }
            let _ = primary_ctx::release(self.device);
        }
    }
}
