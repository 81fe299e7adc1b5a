//! The exported functions. Each is documented, with its pointers' requirements, in NVIDIA's driver
//! API manual. An output that C passes by pointer is a `&mut` here.

#![allow(non_snake_case, missing_docs, clippy::missing_safety_doc)]

use std::ffi::{CStr, c_char, c_int};
use std::mem::MaybeUninit;
use std::slice;

use crate::state::*;

type Out<'a, T> = &'a mut MaybeUninit<T>;

const NAME: &str = "simulated GPU behind a stand-in driver";
const CONTEXT: usize = 0xC0;
const POOL: usize = 0xF0;
const RELEASE_THRESHOLD: u32 = 4;
const MULTIPROCESSORS: c_int = 132;
const CUDA_WITH_POOLS: u32 = 11020;

unsafe extern "C" {
    safe fn atexit(callback: extern "C" fn()) -> c_int;
}

fn put<T>(out: Out<'_, T>, value: T) -> Result<(), Status> {
    out.write(value);
    Ok(())
}

/// Copies as much of `text` as fits, and a NUL.
unsafe fn put_text(buffer: *mut u8, capacity: usize, text: &str) {
    let len = text.len().min(capacity - 1);
    // SAFETY: the caller gives `capacity` bytes, and `len` is less.
    unsafe {
        buffer.copy_from(text.as_ptr(), len);
        buffer.add(len).write(0);
    }
}

unsafe fn text<'a>(pointer: *const c_char) -> &'a str {
    // SAFETY: the caller gives a string that ends in NUL.
    unsafe { CStr::from_ptr(pointer) }.to_str().unwrap_or_default()
}

/// Not in the real driver: changes the settings of a running process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stand_in_configure(settings: *const c_char) {
    // SAFETY: the caller gives a C string.
    with_state(|state| state.configure(unsafe { text(settings) }));
}

/// Not in the real driver: the allocations that are live.
#[unsafe(no_mangle)]
pub extern "C" fn stand_in_allocations() -> usize {
    with_state(|state| state.allocations.len())
}

#[unsafe(no_mangle)]
pub extern "C" fn cuInit(flags: u32) -> Status {
    extern "C" fn write_ledger() {
        with_state(|state| state.write_ledger());
    }
    atexit(write_ledger);
    call("cuInit", Needs::Nothing, |state| {
        require(flags == 0, INVALID_VALUE)?;
        state.initialised = state.devices > 0;
        require(state.initialised, NO_DEVICE)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuDriverGetVersion(version: Out<u32>) -> Status {
    call("cuDriverGetVersion", Needs::Nothing, |state| put(version, state.cuda))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuDeviceGetCount(count: Out<u32>) -> Status {
    call("cuDeviceGetCount", Needs::Init, |state| put(count, state.devices))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuDeviceGet(device: Out<u32>, ordinal: u32) -> Status {
    call("cuDeviceGet", Needs::Init, |state| {
        require(ordinal < state.devices, INVALID_DEVICE).and(put(device, ordinal))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDeviceGetName(name: *mut u8, capacity: c_int, _device: u32) -> Status {
    call("cuDeviceGetName", Needs::Init, |_| {
        // SAFETY: the caller gives `capacity` bytes.
        require(capacity > 0, INVALID_VALUE)
            .map(|()| unsafe { put_text(name, capacity as usize, NAME) })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuDeviceGetAttribute(value: Out<c_int>, attribute: u32, _device: u32) -> Status {
    call("cuDeviceGetAttribute", Needs::Init, |state| match attribute {
        16 => put(value, MULTIPROCESSORS),
        75 => put(value, state.sm as c_int / 10),
        76 => put(value, state.sm as c_int % 10),
        115 if state.cuda >= CUDA_WITH_POOLS => put(value, 1),
        _ => Err(INVALID_VALUE),
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuDevicePrimaryCtxRetain(context: Out<usize>, _device: u32) -> Status {
    call("cuDevicePrimaryCtxRetain", Needs::Init, |state| {
        state.contexts += 1;
        put(context, CONTEXT)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuDevicePrimaryCtxRelease_v2(_device: u32) -> Status {
    call("cuDevicePrimaryCtxRelease", Needs::Init, |state| {
        require(state.contexts > 0, INVALID_CONTEXT).map(|()| state.contexts -= 1)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuCtxSetCurrent(context: usize) -> Status {
    call("cuCtxSetCurrent", Needs::Init, |_| {
        require(context == 0 || context == CONTEXT, INVALID_CONTEXT)
            .map(|()| HAS_CONTEXT.set(context != 0))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuStreamCreate(stream: Out<usize>, _flags: u32) -> Status {
    call("cuStreamCreate", Needs::SoundContext, |state| put(stream, state.create(Resource::Stream)))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuStreamDestroy_v2(stream: usize) -> Status {
    call("cuStreamDestroy", Needs::Context, |state| {
        state.destroy(stream, |found| matches!(found, Resource::Stream))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuStreamSynchronize(stream: usize) -> Status {
    call("cuStreamSynchronize", Needs::SoundContext, |state| {
        state.check_stream(stream).and(state.wait())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuMemGetInfo_v2(free: Out<usize>, total: Out<usize>) -> Status {
    call("cuMemGetInfo", Needs::SoundContext, |state| {
        put(free, state.simulator.free_bytes()).and(put(total, 1 << 30))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuDeviceGetMemPool(pool: Out<usize>, _device: u32) -> Status {
    call("cuDeviceGetMemPool", Needs::Init, |state| {
        require(state.cuda >= CUDA_WITH_POOLS, NOT_SUPPORTED).and(put(pool, POOL))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuMemPoolGetAttribute(pool: usize, attribute: u32, value: Out<u64>) -> Status {
    call("cuMemPoolGetAttribute", Needs::Init, |state| {
        require(pool == POOL && attribute == RELEASE_THRESHOLD, INVALID_VALUE)?;
        put(value, state.release_threshold)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuMemPoolSetAttribute(pool: usize, attribute: u32, value: &u64) -> Status {
    call("cuMemPoolSetAttribute", Needs::Init, |state| {
        require(pool == POOL && attribute == RELEASE_THRESHOLD, INVALID_VALUE)
            .map(|()| state.release_threshold = *value)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuMemPoolTrimTo(pool: usize, _kept_bytes: usize) -> Status {
    call("cuMemPoolTrimTo", Needs::Init, |_| require(pool == POOL, INVALID_VALUE))
}

fn allocate(state: &mut State, out: Out<u64>, bytes: usize) -> Result<(), Status> {
    require(bytes > 0, INVALID_VALUE)?;
    let address = state.simulator.allocate(bytes).or(Err(OUT_OF_MEMORY))?;
    state.allocations.insert(address);
    put(out, address)
}

fn free(state: &mut State, address: u64) -> Result<(), Status> {
    state.allocations.remove(&address);
    state.simulator.free(address).or(Err(INVALID_VALUE))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuMemAlloc_v2(address: Out<u64>, bytes: usize) -> Status {
    call("cuMemAlloc", Needs::SoundContext, |state| allocate(state, address, bytes))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuMemFree_v2(address: u64) -> Status {
    call("cuMemFree", Needs::Context, |state| free(state, address))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuMemAllocAsync(address: Out<u64>, bytes: usize, stream: usize) -> Status {
    call("cuMemAllocAsync", Needs::SoundContext, |state| {
        require(state.cuda >= CUDA_WITH_POOLS, NOT_SUPPORTED).and(state.check_stream(stream))?;
        allocate(state, address, bytes)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuMemFreeAsync(address: u64, stream: usize) -> Status {
    call("cuMemFreeAsync", Needs::Context, |state| {
        require(state.cuda >= CUDA_WITH_POOLS, NOT_SUPPORTED).and(state.check_stream(stream))?;
        free(state, address)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuMemsetD8Async(address: u64, byte: u8, len: usize, stream: usize) -> Status {
    call("cuMemsetD8Async", Needs::SoundContext, |state| {
        state.check_stream(stream)?;
        state.simulator.fill(address, len, byte).or(Err(INVALID_VALUE))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuMemcpyHtoDAsync_v2(
    to: u64,
    from: *const u8,
    len: usize,
    stream: usize,
) -> Status {
    call("cuMemcpyHtoDAsync", Needs::SoundContext, |state| {
        state.check_stream(stream)?;
        // SAFETY: the caller gives `len` bytes.
        state
            .simulator
            .write(to, unsafe { slice::from_raw_parts(from, len) })
            .or(Err(INVALID_VALUE))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuMemcpyDtoDAsync_v2(to: u64, from: u64, len: usize, stream: usize) -> Status {
    call("cuMemcpyDtoDAsync", Needs::SoundContext, |state| {
        state.check_stream(stream)?;
        state.simulator.copy(to, from, len).or(Err(INVALID_VALUE))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuMemcpyDtoHAsync_v2(
    to: *mut u8,
    from: u64,
    len: usize,
    stream: usize,
) -> Status {
    call("cuMemcpyDtoHAsync", Needs::SoundContext, |state| {
        // A copy to pageable memory waits for the stream.
        state.check_stream(stream).and(state.wait())?;
        // SAFETY: the caller gives `len` bytes.
        state
            .simulator
            .read(from, unsafe { slice::from_raw_parts_mut(to, len) })
            .or(Err(INVALID_VALUE))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuModuleLoadData(module: Out<usize>, image: *const c_char) -> Status {
    call("cuModuleLoadData", Needs::SoundContext, |state| {
        // SAFETY: the caller gives a C string.
        put(module, state.load(unsafe { text(image) }).map_err(|(status, _)| status)?)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuModuleLoadDataEx(
    module: Out<usize>,
    image: *const c_char,
    count: u32,
    options: *const u32,
    values: *mut *mut u8,
) -> Status {
    const ERROR_LOG_BUFFER: u32 = 5;
    const ERROR_LOG_BUFFER_SIZE_BYTES: u32 = 6;
    // SAFETY: the caller gives a C string, `count` options with their values, and a log buffer of
    // the size that it states.
    call("cuModuleLoadDataEx", Needs::SoundContext, |state| unsafe {
        let value = |option| {
            (0..count as usize).find(|&i| *options.add(i) == option).map(|i| *values.add(i))
        };
        let handle = state.load(text(image)).map_err(|(status, log)| {
            if let (Some(buffer), Some(size)) =
                (value(ERROR_LOG_BUFFER), value(ERROR_LOG_BUFFER_SIZE_BYTES))
            {
                put_text(buffer, size.addr(), &log);
            }
            status
        })?;
        put(module, handle)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuModuleGetFunction(
    function: Out<usize>,
    module: usize,
    name: *const c_char,
) -> Status {
    call("cuModuleGetFunction", Needs::SoundContext, |state| {
        let Some(Resource::Module(parsed)) = state.resources.get(&module) else {
            return Err(INVALID_HANDLE);
        };
        // SAFETY: the caller gives a C string.
        let kernel = parsed.kernel(unsafe { text(name) }).or(Err(NOT_FOUND))?.clone();
        let handle = state.new_handle();
        state.functions.insert(handle, (module, kernel));
        put(function, handle)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuModuleUnload(module: usize) -> Status {
    call("cuModuleUnload", Needs::Context, |state| {
        state.destroy(module, |found| matches!(found, Resource::Module(_)))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuLaunchKernel(
    function: usize,
    grid_x: u32,
    grid_y: u32,
    grid_z: u32,
    block_x: u32,
    block_y: u32,
    block_z: u32,
    dynamic_shared_bytes: u32,
    stream: usize,
    arguments: *const *const u8,
    extra: usize,
) -> Status {
    call("cuLaunchKernel", Needs::SoundContext, |state| {
        state
            .check_stream(stream)
            .and(require(dynamic_shared_bytes == 0 && extra == 0, NOT_SUPPORTED))?;
        let (_, kernel) = state.functions.get(&function).ok_or(INVALID_HANDLE)?;
        let slots = kernel.parameter_sizes().iter().enumerate().map(|(i, &size)| {
            let mut slot = [0; 8];
            // SAFETY: the caller gives a pointer to a value for each parameter.
            slot[..size].copy_from_slice(unsafe { slice::from_raw_parts(*arguments.add(i), size) });
            u64::from_le_bytes(slot)
        });
        let (grid, block) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
        match state.simulator.launch(kernel, grid, block, &slots.collect::<Vec<_>>()) {
            Ok(_) => {}
            Err(ptx_sim::Error::Launch { .. }) => return Err(INVALID_VALUE),
            Err(_) => state.fault = Some(false),
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuEventCreate(event: Out<usize>, _flags: u32) -> Status {
    call("cuEventCreate", Needs::SoundContext, |state| {
        put(event, state.create(Resource::Event { recorded: false }))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuEventRecord(event: usize, stream: usize) -> Status {
    call("cuEventRecord", Needs::SoundContext, |state| {
        state.check_stream(stream)?;
        let Some(Resource::Event { recorded }) = state.resources.get_mut(&event) else {
            return Err(INVALID_HANDLE);
        };
        *recorded = true;
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuEventSynchronize(event: usize) -> Status {
    call("cuEventSynchronize", Needs::SoundContext, |state| {
        require(state.resources.contains_key(&event), INVALID_HANDLE).and(state.wait())
    })
}

/// Simulated work has no duration, so this is always 0.
#[unsafe(no_mangle)]
pub extern "C" fn cuEventElapsedTime(milliseconds: Out<f32>, start: usize, end: usize) -> Status {
    call("cuEventElapsedTime", Needs::SoundContext, |state| {
        let recorded =
            |event| matches!(state.resources.get(&event), Some(Resource::Event { recorded: true }));
        require(recorded(start) && recorded(end), INVALID_HANDLE).and(put(milliseconds, 0.0))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuEventDestroy_v2(event: usize) -> Status {
    call("cuEventDestroy", Needs::Context, |state| {
        state.destroy(event, |found| matches!(found, Resource::Event { .. }))
    })
}
