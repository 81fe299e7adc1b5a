//! `recover` with a bound on the noise.

use std::f64::consts::PI;

use formats::{Array, Picture};

use crate::sensing::SAMPLES;
use crate::{DEVICES, Folder};

#[test]
fn omp_stops_each_signal_at_the_noise() {
    let folder = Folder::with(&[
        ("A.csv", "1,0,0,0\n0,1,0,0\n0,0,1,0\n0,0,0,1\n"),
        ("y.csv", "8,1,0\n4,1,8\n2,1,0\n2,1,0\n"),
    ]);
    let recover = |options: &str| {
        folder.run(&format!("recover --matrix A.csv --measurements y.csv --header no {options}"))
    };
    let kept = |options: &str| {
        recover(&format!("--method omp {options} -o x.npy")).succeeds();
        folder.array("x.npy").values().map(|x| x.round() as u8).collect::<Vec<_>>()
    };
    for device in DEVICES {
        for bound in ["--noise 3", "--noise-std 1.5"] {
            let x = kept(&format!("{bound} --device {device}"));
            assert_eq!(x, [8, 0, 0, 4, 0, 8, 0, 0, 0, 0, 0, 0]);
        }
    }
    recover("--method omp --noise 3 --sparsity 1").ends(0, "1 of 3 signals ran out of columns");
    let by_bp = |bound: &str| recover(&format!("--method bp {bound}")).succeeds().stdout;
    assert_eq!(by_bp("--noise 3"), by_bp("--noise-std 1.5"));

    recover("--method omp").ends(2, "needs --sparsity, --noise or --noise-std");
    recover("--method omp --noise 1 --noise-std 1").ends(2, "cannot be used with");
    recover("--method omp --noise-std -1").ends(1, "--noise-std is -1");
    recover("--method amp --noise-std 1").ends(2, "only for --method bp, omp");
}

const PATCH: usize = 8;
const FREQUENCIES: usize = 16;

/// Products of cosines, twice as many each way as a patch has pixels. All but the first have mean 0.
fn dictionary() -> Vec<f64> {
    let cosine = |i: usize, k: usize| (PI * (i * k) as f64 / FREQUENCIES as f64).cos();
    let mean = |k: usize| (0..PATCH).map(|i| cosine(i, k)).sum::<f64>() / PATCH as f64;
    let wave = |i: usize, k: usize| cosine(i, k) - if k > 0 { mean(k) } else { 0.0 };
    let entry = |pixel: usize, atom: usize| {
        wave(pixel / PATCH, atom / FREQUENCIES) * wave(pixel % PATCH, atom % FREQUENCIES)
    };
    let atoms = FREQUENCIES.pow(2);
    (0..PATCH * PATCH * atoms).map(|i| entry(i / atoms, i % atoms)).collect()
}

/// The PSNR of the photograph, with noise of 20 levels in 255, once its patches are coded and
/// averaged. A patch starts at every `step` pixels, and is coded without its mean.
fn denoised_psnr(step: usize, options: &str) -> f64 {
    let file = std::fs::File::open(format!("{SAMPLES}/camera.png")).unwrap();
    let clean = Picture::read(file).unwrap().planes()[0].clone();
    let side = clean.len().isqrt();
    // The columns of a Gaussian matrix have about length 1.
    let noise =
        compressed_sensing::generate::gaussian_matrix::<f64>(clean.len(), 1, 0.0, 1).unwrap();
    let noise = noise.column(0).unwrap().iter().map(|value| 20.0 / 255.0 * side as f64 * value);
    let noisy: Vec<f64> = clean.iter().zip(noise).map(|(clean, noise)| clean + noise).collect();

    let starts = || (0..=side - PATCH).step_by(step);
    let corners: Vec<_> =
        starts().flat_map(|top| starts().map(move |left| top * side + left)).collect();
    let (pixels, atoms, count) = (PATCH * PATCH, FREQUENCIES.pow(2), corners.len());
    let place = |patch: usize, pixel: usize| corners[patch] + pixel / PATCH * side + pixel % PATCH;
    let mean = |patch| (0..pixels).map(|i| noisy[place(patch, i)]).sum::<f64>() / pixels as f64;
    let means: Vec<f64> = (0..count).map(mean).collect();
    let centred = |i: usize| noisy[place(i % count, i / count)] - means[i % count];

    let (folder, dictionary) = (Folder::with(&[]), dictionary());
    let patches = (0..pixels * count).map(centred).collect();
    folder.write_array("D.npy", &Array::new(&[pixels, atoms], dictionary.clone()).unwrap());
    folder.write_array("Y.npy", &Array::new(&[pixels, count], patches).unwrap());
    let command = "recover --matrix D.npy --measurements Y.npy --method omp -o X.npy";
    folder.run(&format!("{command} {options}")).succeeds();

    let (mut sums, mut shares) = (vec![0.0; clean.len()], vec![0.0; clean.len()]);
    for (i, x) in folder.array("X.npy").values().enumerate().filter(|code| code.1 != 0.0) {
        (0..pixels)
            .for_each(|p| sums[place(i % count, p)] += x * dictionary[p * atoms + i / count]);
    }
    for (patch, pixel) in (0..pixels * count).map(|i| (i / pixels, i % pixels)) {
        sums[place(patch, pixel)] += means[patch];
        shares[place(patch, pixel)] += 1.0;
    }
    let squares: f64 = (0..clean.len()).map(|i| (sums[i] / shares[i] - clean[i]).powi(2)).sum();
    let psnr = -10.0 * (squares / clean.len() as f64).log10();
    println!("{count} patches with {options}: {psnr:.2} dB");
    psnr
}

#[test]
fn a_bound_denoises_patches_better_than_a_sparsity() {
    assert!(denoised_psnr(8, "--noise-std 0.09") > denoised_psnr(8, "--sparsity 3") + 1.0);
}

mod in_full {
    #[test]
    #[ignore = "slow: cargo xtask targets"]
    fn omp_denoises_a_photograph() {
        // That of scikit-learn's `orthogonal_mp_gram` on the same patches.
        assert!((super::denoised_psnr(4, "--noise-std 0.09") - 29.287).abs() < 0.01);
    }
}
