//! Which side `auto` picks, and what it does when the GPU lets it down.

use ptx_launch::unstable::{Estimate, faster};
use ptx_launch::{Device, Error};

use super::{in_child, run_in, with_driver};
use crate::Folder;

/// One CPU thread needs seconds for this, and a GPU milliseconds.
const LARGE: &str = "apsp pairs.txt --method floyd-warshall --threads 1 -o distances.npy";

/// Separate edges, so that the CPU has little to do after all.
fn with_pairs() -> Folder {
    let edges: String = (0..1500).map(|pair| format!("{} {}\n", 2 * pair, 2 * pair + 1)).collect();
    Folder::with(&[("pairs.txt", &edges)])
}

#[test]
fn a_small_job_never_starts_the_driver() {
    let samples: String = (0..2000).map(|i| format!("{}\n", i * i % 17)).collect();
    let folder = Folder::with(&[
        ("x.csv", &samples),
        ("A.csv", "1,0,1\n0,1,1"),
        ("y.csv", "1\n1"),
        ("M.csv", "1,2,3\n2,4,6\n3,6,\n4,8,12"),
        ("P.csv", "1,2,3,4\n5,6,7,8"),
    ]);
    let graphs = ["bfs --source 1", "sssp --source 1", "reach --source 1", "pagerank", "apsp"]
        .into_iter()
        .chain(["triangles", "components", "communities", "spanning"])
        .chain(["centrality --measure harmonic", "centrality --measure katz", "hits", "degrees"])
        .map(|command| format!("{command} KARATE"));
    let methods = ["lasso --lambda 0.1", "bp", "amp", "vamp", "iht -k 1", "htp -k 1", "omp -k 1"]
        .map(|method| format!("recover --matrix A.csv --measurements y.csv --method {method}"))
        .map(|line| line.replace("-k", "--sparsity"));
    let others = [
        "denoise x.csv --lambda 1",
        "denoise P.csv --lambda 1",
        "threshold x.csv --soft 1",
        "threshold x.csv --hard 1",
        "complete M.csv",
        "complete M.csv --cv",
        "separate P.csv --sparse S.csv",
        "sense P.csv --ratio 1 -o s.npz",
        "reconstruct s.npz",
        "reconstruct s.npz --prior haar",
        "reconstruct s.npz --prior none",
    ];
    for line in graphs.chain(methods).chain(others.map(str::to_owned)) {
        let (run, ledger) = with_driver(&folder, "", folder.command(&line));
        assert!(run.stderr.contains("s on cpu") && !run.stderr.contains("instead"), "{run:#?}");
        assert_eq!(ledger, None, "{line}");
    }
}

#[test]
fn a_large_job_goes_to_the_gpu() {
    run_in(&with_pairs(), "kernels=idle", LARGE).ends(0, "s on cuda:0");
}

#[test]
fn a_large_file_opens_the_gpu_as_it_loads() {
    let padded = "# padding\n".repeat(4 << 20) + "0 1\n";
    run_in(&Folder::with(&[("padded.txt", &padded)]), "", "components padded.txt")
        .ends(0, "s on cpu");
}

#[test]
fn without_a_usable_gpu_the_cpu_does_the_job() {
    let folder = with_pairs();
    for settings in ["devices=0", "sm=61", "cuda=10020", "fail=cuInit:1:36"] {
        run_in(&folder, settings, LARGE).ends(0, "s on cpu");
    }
}

#[test]
fn the_cpu_takes_over_a_job_that_the_gpu_cannot_take() {
    let folder = with_pairs();
    folder.run(&format!("{LARGE} --device cpu")).succeeds();
    let expected = folder.bytes("distances.npy");
    for (settings, reason) in [
        ("fail=cuMemAllocAsync:1", "out of GPU memory"),
        ("fail=cuLaunchKernel:2:2", "out of GPU memory"),
        ("fail=cuModuleLoadData:1:2", "out of GPU memory"),
        ("cuda=11080 sm=120", "needs PTX 8.7"),
    ] {
        run_in(&folder, &format!("kernels=idle {settings}"), LARGE)
            .ends(0, "note: the CPU was used instead of cuda:0")
            .ends(0, reason)
            .ends(0, "s on cpu");
        assert!(folder.bytes("distances.npy") == expected, "{settings}");
    }
}

#[test]
fn a_fault_is_an_error_and_no_reason_to_use_the_cpu() {
    run_in(&with_pairs(), "kernels=idle fault=fw_rest_f64_kernel:1", LARGE)
        .ends(1, "fw_rest_f64_kernel failed on the GPU");
}

#[test]
fn gpu_and_dispatch_use_the_gpu_whatever_the_size() {
    in_child("", |_| {
        let device = Device::auto();
        let used_gpu = |device: &Device| device.dispatch::<_, Error>(|_| Ok(true), || Ok(false));
        assert_eq!(used_gpu(faster(&device, &Estimate::default())), Ok(false));
        assert_eq!(device.fallback(), Some(Error::CpuIsFaster));
        assert_eq!((used_gpu(&device), device.fallback()), (Ok(true), None));
        assert!(Device::auto().gpu().is_some() && Device::auto().fallback().is_none());
    });
}

#[test]
fn repeated_calls_move_to_the_gpu_and_stay_there() {
    in_child("", |_| {
        let device = Device::auto();
        let estimate = Estimate { job: "test", serial_cpu_seconds: 0.05, ..Estimate::default() };
        let on_gpu = [(); 20].map(|()| faster(&device, &estimate).gpu().is_some());
        assert!(!on_gpu[0] && on_gpu[19] && on_gpu.is_sorted(), "{on_gpu:?}");
    });
}
