//! The real cudarc code, against the stand-in driver. Every run is also checked for leaks.

use std::ffi::{CString, c_char};
use std::process::Command;
use std::{env, thread};

use compressed_sensing::generate::gaussian_matrix;
use compressed_sensing::{Amp, BasisPursuit, Completion, Htp, Iht, TvDenoise, TvRecover, Vamp};
use graphalg::{
    AllPairs, Bfs, Components, Device, Graph, LabelPropagation, PageRank, Reach, ShortestPaths,
    Triangles,
};

use crate::{Folder, Run};

const RANK: &str = "pagerank KARATE --iterations 3 --device";

/// The run, and the PTX versions that it loaded.
#[track_caller]
fn with_driver(folder: &Folder, settings: &str, mut command: Command) -> (Run, String) {
    let (library, ledger) = (folder.0.path().join("libcuda.so"), folder.0.path().join("ledger"));
    if !library.exists() {
        std::os::unix::fs::symlink(
            env::current_exe().unwrap().with_file_name("libstand_in_driver.so"),
            library,
        )
        .unwrap();
    }
    let run = Run::of(
        command
            .env("LD_LIBRARY_PATH", folder.0.path())
            .env("STAND_IN_CUDA", format!("{settings} ledger={}", ledger.display())),
    );
    let ledger = std::fs::read_to_string(ledger)
        .unwrap_or_else(|_| panic!("the stand-in was not used: {run:#?}"));
    let versions = ledger
        .strip_prefix("held 0\nversions ")
        .unwrap_or_else(|| panic!("`{settings}` leaks: {ledger}\n{run:#?}"));
    (run, versions.trim().to_owned())
}

#[track_caller]
fn run(settings: &str, line: &str) -> Run {
    let folder = Folder::with(&[]);
    with_driver(&folder, settings, folder.command(line)).0
}

#[test]
fn parity_passes_and_the_device_names_itself_as_simulated() {
    let table = run("", "parity --device cuda").succeeds().stdout;
    assert!(
        table.starts_with("cpu against cuda:0 (simulated GPU behind a stand-in driver, sm_90)")
            && table.contains("simulator ms")
    );
    assert!(
        run("devices=2 sm=86", "devices")
            .succeeds()
            .stdout
            .contains("cuda:1  simulated GPU behind a stand-in driver, sm_86, 132 multi")
    );
    run("", &format!("{RANK} auto")).ends(0, "on cuda:0");
}

#[test]
fn parity_fails_when_a_kernel_is_broken() {
    let wrong = run("rewrite=soft_threshold_kernel/sub.rn/add.rn", "parity --only threshold")
        .ends(1, "1 of 6 checks failed");
    assert!(
        wrong
            .stdout
            .lines()
            .any(|line| line.starts_with("soft_threshold f32") && line.ends_with("MISMATCH"))
    );
    // Poisoned outputs show a kernel that writes too little.
    assert!(
        run("rewrite=amp_onsager_kernel/@%p0/", "parity --only amp_onsager")
            .ends(1, "1 of 2")
            .stdout
            .contains("MISMATCH")
    );
}

#[test]
fn without_a_usable_gpu_cuda_explains_and_auto_uses_the_cpu() {
    for (settings, reason) in [
        ("devices=0", "there is no CUDA device 0: the driver finds 0"),
        ("sm=61", "sm_61 is too old"),
        ("cuda=10020", "driver r450 or newer is needed"),
        (
            "cuda=11080 sm=120",
            "needs PTX 8.7, which driver r570 or newer reads; this driver is for CUDA 11.8",
        ),
    ] {
        run(settings, &format!("{RANK} cuda")).ends(1, reason);
        run(settings, &format!("{RANK} auto")).ends(0, "s on cpu");
    }
    run("", &format!("{RANK} cuda:1")).ends(1, "there is no CUDA device 1: the driver finds 1");
}

#[test]
fn the_version_is_the_tier_unless_the_driver_is_older() {
    let folder = Folder::with(&[("A.csv", "1,0\n0,1"), ("y.csv", "1\n2")]);
    let recover = || {
        folder.command(
            "recover --matrix A.csv --measurements y.csv --method iht --sparsity 2 --device cuda",
        )
    };
    for (settings, expected) in [
        ("sm=90", "8.4"),
        ("sm=121", "8.8"),
        ("sm=130", "8.8"),
        ("sm=90 cuda=12000", "7.8"),
        ("sm=80 cuda=11040", "7.0 7.4"),
    ] {
        let (run, versions) = with_driver(&folder, settings, recover());
        assert_eq!((run.succeeds().stdout.lines().count(), versions.as_str()), (2, expected));
    }
    // This driver also has no memory pools. It reads the graph kernels, but not a cache hint.
    run("sm=75 cuda=11000", &format!("{RANK} cuda")).succeeds();
    with_driver(&folder, "sm=75 cuda=11000", recover())
        .0
        .ends(1, "needs PTX 7.4, which driver r470 or newer reads");
}

#[test]
fn a_failed_load_shows_the_log() {
    let broken = "rewrite=pagerank_pull_f64_kernel/fma.rn/fmb.rn";
    let failed = run(broken, &format!("{RANK} cuda"))
        .ends(1, "pagerank_pull_f64_kernel did not load: CUDA_ERROR_INVALID_PTX");
    failed.ends(1, "unknown instruction `fmb.rn.f64`");
    run(broken, &format!("{RANK} auto")).ends(0, "the CPU was used instead");
}

#[test]
fn a_transform_of_an_odd_size_goes_to_the_cpu_and_says_so() {
    let folder = Folder::with(&[("x.csv", "1,2,3\n4,5,6\n")]);
    for line in ["sense x.csv --ratio 1 -o s.npz", "reconstruct s.npz --prior haar"] {
        with_driver(&folder, "", folder.command(line)).0.ends(0, "size 2×3, not a power of two");
    }
}

#[test]
fn a_failed_launch_and_a_faulting_kernel_are_errors() {
    run("fail=cuLaunchKernel:2", &format!("{RANK} cuda"))
        .ends(1, "launch pagerank_pull_f64_kernel: CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES");
    run("rewrite=pagerank_pull_f64_kernel/setp.lt/setp.le", &format!("{RANK} auto"))
        .ends(1, "CUDA_ERROR_ILLEGAL_ADDRESS");
}

#[test]
fn any_other_call_may_fail() {
    let calls = "cuInit cuDriverGetVersion cuDeviceGetCount cuDeviceGet cuDeviceGetName cuDeviceGetAttribute cuDevicePrimaryCtxRetain \
                 cuCtxSetCurrent cuStreamCreate cuStreamSynchronize cuMemsetD8Async cuMemcpyHtoDAsync cuMemcpyDtoHAsync cuModuleLoadData cuModuleGetFunction";
    for call in calls.split_whitespace() {
        assert_eq!(
            run(&format!("fail={call}:1"), &format!("{RANK} cuda")).ends(1, "CUDA_ERROR_").stdout,
            ""
        );
    }
}

#[test]
fn auto_uses_the_cpu_for_a_job_that_does_not_fit() {
    let fallen_back = run("fail=cuMemAllocAsync:3", &format!("{RANK} auto"))
        .ends(0, "out of GPU memory")
        .ends(0, "s on cpu");
    assert_eq!(fallen_back.stdout, Folder::with(&[]).run(&format!("{RANK} cpu")).stdout);
}

/// Runs `body` in a child process, which can find the stand-in. It gets a way to change settings,
/// and one to count allocations.
fn in_child(body: impl FnOnce(&dyn Fn(&str), &dyn Fn() -> usize)) {
    if env::var_os("STAND_IN_CUDA").is_none() {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--exact", thread::current().name().unwrap()]);
        return assert!(
            with_driver(&Folder::with(&[]), "", command).0.succeeds().stdout.contains("1 passed")
        );
    }
    // SAFETY: the library is the stand-in, and these are its signatures.
    unsafe {
        let library = libloading::Library::new("libcuda.so").unwrap();
        let configure =
            library.get::<unsafe extern "C" fn(*const c_char)>("stand_in_configure").unwrap();
        let allocations = library.get::<extern "C" fn() -> usize>("stand_in_allocations").unwrap();
        body(&|settings| configure(CString::new(settings).unwrap().as_ptr()), &|| allocations());
    }
}

type Job = fn(&Device) -> anyhow::Result<String>;

/// Each job makes its own input, so that uploads are among its allocations.
fn jobs() -> [Job; 16] {
    fn graph() -> Graph {
        Graph::builder()
            .weighted_edges(&[(0, 1), (1, 2), (2, 0), (2, 3)], &[1.0, 2.0, 3.0, 4.0])
            .unwrap()
    }
    macro_rules! job {
        ($options:expr, $($input:expr),+) => {
            |device| Ok(format!("{:?}", $options.run(device, $($input),+)?))
        };
    }
    macro_rules! recover {
        ($solver:expr) => {
            job!($solver.max_iterations(2), &gaussian_matrix(4, 16, 0.0, 1)?, &[1.0f32; 4])
        };
    }
    [
        job!(Bfs::from_source(0), &graph()),
        job!(PageRank::default().weighted(true).personalize([(0, 1.0)]).iterations(2), &graph()),
        job!(ShortestPaths::from_source(0), &graph()),
        job!(Reach::from_sources([0]), &graph()),
        job!(Components::default(), &graph()),
        job!(Triangles::default(), &graph()),
        job!(LabelPropagation::default(), &graph()),
        job!(AllPairs::default(), &graph()),
        recover!(Iht::new(2)),
        recover!(Htp::new(1)),
        recover!(Amp::default()),
        recover!(Vamp::default()),
        recover!(BasisPursuit::default()),
        recover!(TvRecover::new(&[4, 4])),
        job!(TvDenoise::new(0.1).max_iterations(2), &[2, 2], &[0.0f32, 1.0, 2.0, 0.0]),
        job!(Completion::default().max_iterations(1), 2, 2, &[(0, 0, 1.0f32), (1, 1, 2.0)]),
    ]
}

#[test]
fn a_job_of_many_solves_says_that_it_left_the_gpu() {
    let folder = Folder::with(&[("A.csv", "1,0,1\n0,1,1"), ("y.csv", "1\n1")]);
    let recover = folder.command("recover --matrix A.csv --measurements y.csv --method bp");
    with_driver(&folder, "fail=cuMemAllocAsync:6", recover).0.ends(0, "the CPU was used instead");
}

#[test]
fn the_device_survives_running_out_of_memory_at_each_allocation() {
    in_child(|configure, allocations| {
        let device = Device::cuda(0).unwrap();
        for job in jobs() {
            let expected = job(&device).unwrap();
            let failures = (1..).map_while(|nth| {
                configure(&format!("fail=cuMemAllocAsync:{nth}"));
                let error = job(&device).err()?;
                assert!(error.to_string().starts_with("out of GPU memory: "), "{error}");
                assert_eq!((allocations(), job(&device).unwrap()), (0, expected.clone()));
                Some(nth)
            });
            assert!(failures.count() >= 4);
            configure("fail=none");
        }
    });
}

#[test]
fn any_thread_can_use_time_and_drop_a_device() {
    in_child(|_, _| {
        let device = Device::cuda(0).unwrap();
        let gpu = device.gpu().unwrap().clone();
        assert_eq!(gpu.time(|| ()).unwrap().1, None);
        let (expected, time) = gpu.time(|| jobs()[1](&device).unwrap()).unwrap();
        assert!(time.is_some() && gpu.is_simulated());
        let devices = [device.clone(), device];
        drop(gpu);
        let threads = devices.map(|device| thread::spawn(move || jobs()[1](&device).unwrap()));
        assert!(threads.into_iter().all(|thread| thread.join().unwrap() == expected));
    });
}
