//! Choosing devices, and the guards on buffers and launches.

use ptx_launch::ptx::Emitter;
use ptx_launch::unstable::Tunable;
use ptx_launch::{Buffer, Device, Error, Gpu, Grid, Kernel, Params, Resident, parameters};
use testkit::assert_fails;

parameters! {
    struct Increment<'a> {
        x: &'a mut Buffer<u32>,
        n: u32,
    }
}

impl Kernel for Increment<'_> {
    const NAME: &'static str = "increment";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.grid_range(p.n, |i| p.x.store(i, p.x.load(i) + 1));
    }
}

fn increment(gpu: &Gpu, x: &mut Buffer<u32>) -> Result<(), Error> {
    // SAFETY: the kernel touches `n` elements.
    unsafe { gpu.launch(Grid::strided(x.len()), Increment { n: x.len() as u32, x }) }
}

fn simulated(sm: u32) -> Gpu {
    Device::simulated(sm).gpu().unwrap().clone()
}

#[test]
fn a_kernel_is_compiled_once_and_threads_can_share_a_device() {
    let device = Device::simulated(90);
    let gpu = device.gpu().unwrap();
    std::thread::scope(|scope| {
        for start in 0..4 {
            let (moved, borrowed) = (device.clone(), &device);
            scope.spawn(move || {
                let gpu = if start % 2 == 0 { &moved } else { borrowed }.gpu().unwrap();
                let mut x = gpu.upload(&[start; 5000]).unwrap();
                (0..3).for_each(|_| increment(gpu, &mut x).unwrap());
                assert_eq!(x.download().unwrap(), [start + 3; 5000]);
            });
        }
    });
    assert_eq!(
        (gpu.activity().kernels, gpu.activity().launches),
        (vec!["increment_kernel".to_owned()], 12)
    );
}

#[test]
fn empty_buffers_and_grids_never_reach_the_driver() {
    let gpu = simulated(90);
    let mut x = gpu.zeros(0).unwrap();
    increment(&gpu, &mut x).unwrap();
    assert_eq!((x.download().unwrap(), gpu.activity().launches), (vec![], 0));
}

#[test]
fn misuse_is_an_error() {
    let gpu = simulated(90);
    assert_fails(
        increment(&gpu, &mut simulated(90).zeros(4).unwrap()),
        "increment was given a buffer from another device",
    );
    assert_fails(gpu.allocate::<f64>(usize::MAX), "out of GPU memory");
    assert_fails(increment(&gpu, &mut gpu.allocate(4).unwrap()), "increment_kernel, line");
    let old = simulated(61);
    assert_fails(increment(&old, &mut old.zeros(4).unwrap()), "sm_61 is too old");
}

#[test]
fn a_buffer_is_overwritten_from_the_host_or_from_another_without_waiting() {
    let gpu = simulated(90);
    let (mut x, mut y) = (gpu.upload(&[1u32, 2, 3]).unwrap(), gpu.allocate(3).unwrap());
    x.write(&[7, 8]).unwrap();
    y.copy_from(&x).unwrap();
    x.write(&[]).unwrap();
    assert_eq!((gpu.activity().bytes_uploaded, gpu.activity().synchronisations), (20, 0));
    assert_eq!(y.download().unwrap(), [7, 8, 3]);

    assert_fails(x.write(&[0; 4]), "cannot copy 4 elements to a buffer of 3");
    assert_fails(x.copy_from(&gpu.zeros(2).unwrap()), "cannot copy 2 elements to a buffer of 3");
    assert_fails(x.copy_from(&simulated(90).zeros(3).unwrap()), "from another device");
    x.copy_from(&gpu.allocate(3).unwrap()).unwrap();
    assert_fails(x.download(), "unwritten");
}

#[test]
fn a_job_s_activity_adds_up_its_launches() {
    let gpu = simulated(90);
    increment(&gpu, &mut gpu.zeros(64).unwrap()).unwrap();
    let once = gpu.take_activity();
    assert_eq!((once.counts().sectors, once.bytes_filled_or_copied), (2 * 64 / 8, 256));

    let mut x = gpu.upload(&[0; 64]).unwrap();
    (0..2).for_each(|_| increment(&gpu, &mut x).unwrap());
    x.download().unwrap();
    let twice = gpu.activity();
    assert_eq!(twice.counts_by_kernel["increment_kernel"], once.counts() + once.counts());
    assert_eq!((twice.launches, twice.synchronisations, twice.kernels.len()), (2, 1, 0));
}

#[test]
fn a_sweep_changes_a_constant_on_one_gpu_and_then_restores_it() {
    const WIDTH: Tunable = Tunable::new("width", 8, &[4, 16]);
    let (gpu, other) = (simulated(90), simulated(90));
    assert_eq!(Tunable::used_on(&gpu), []);
    assert_eq!(
        WIDTH.sweep(&gpu, |_| (WIDTH.on(&gpu), WIDTH.on(&other))),
        [(8, 8), (4, 8), (16, 8)]
    );
    assert_eq!((WIDTH.on(&gpu), Tunable::used_on(&gpu)), (8, vec![WIDTH]));
}

#[test]
fn running_out_of_memory_says_how_much_is_needed_and_free() {
    let gpu = simulated(90);
    drop(gpu.allocate::<u32>(1000).unwrap());
    let _held = gpu.allocate::<u32>(5_000_000).unwrap();
    assert_fails(
        gpu.allocate::<f64>(1_000_000_000),
        "at least 8.02 GB is needed, of which 20.00 MB is allocated, and only 1.05 GB more is free",
    );
}

#[test]
fn a_body_cannot_add_a_parameter() {
    parameters! {
        struct Greedy<'a> {
            x: &'a mut Buffer<u32>,
        }
    }
    impl Kernel for Greedy<'_> {
        const NAME: &'static str = "greedy";

        fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
            p.x.store(0, k.param::<u32>("extra"));
        }
    }
    let gpu = simulated(90);
    // SAFETY: it would write the buffer's one element.
    let launched =
        unsafe { gpu.launch(Grid::threads(1), Greedy { x: &mut gpu.zeros(1).unwrap() }) };
    assert_fails(launched, "declares a parameter that its struct lacks");
}

#[test]
fn an_upload_can_be_overtaken_by_another() {
    let (resident, gpu) = (Resident::default(), simulated(90));
    let slower = resident.get_or_upload(&gpu, || {
        resident.get_or_upload(&gpu, || gpu.upload(&[1u32]))?;
        gpu.upload(&[2u32])
    });
    assert_eq!(slower.unwrap().download().unwrap(), [1]);
}

#[test]
fn dropping_a_buffer_frees_it() {
    let gpu = simulated(90);
    let (free, buffer) = (gpu.free_bytes().unwrap(), gpu.zeros::<u64>(100).unwrap());
    assert_eq!(gpu.free_bytes().unwrap(), free - 800);
    drop(buffer);
    assert_eq!(gpu.free_bytes().unwrap(), free);
}

#[test]
fn resident_data_is_uploaded_once_for_each_gpu() {
    let (resident, first, second) = (Resident::default(), simulated(90), simulated(90));
    for gpu in [&first, &second, &first] {
        resident.get_or_upload(gpu, || gpu.upload(&[1u32, 2])).unwrap();
    }
    assert_eq!([first, second].map(|gpu| gpu.activity().bytes_uploaded), [8, 8]);
}

#[test]
fn devices_are_named_as_on_the_command_line() {
    assert_eq!("cpu".parse::<Device>().unwrap().to_string(), "cpu");
    assert_eq!("sim".parse::<Device>().unwrap().to_string(), "sim:90 (simulated GPU, sm_90)");
    assert_fails("sim:61".parse::<Device>(), "too old");
    for text in ["gpu", "", "cuda:", "cuda:-1", "cpu:2", "sim:x"] {
        assert_fails(text.parse::<Device>(), "is not a device");
    }
    assert!(Device::auto().gpu().is_none_or(|gpu| !gpu.is_simulated()));
}
