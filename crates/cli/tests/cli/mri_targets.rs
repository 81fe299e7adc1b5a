//! MRI at full size: a generated phantom, a real brain, and BART's phantom.

use compressed_sensing::complex::Complex;

use crate::Folder;

mod in_full {
    use super::*;

    #[test]
    #[ignore = "run by `cargo xtask targets`"]
    fn a_phantom_comes_back_from_a_quarter_of_its_samples() {
        let folder = Folder::with(&[]);
        folder.run("generate scan --size 256 --image truth.npy -o k.npy").succeeds();
        let error = |prior: &str| {
            let options = "--reference truth.npy --report r.json -o x.npy --device cpu";
            folder.run(&format!("mri k.npy --prior {prior} {options}")).succeeds();
            folder.json("r.json")["magnitude_nrmse"].as_f64().unwrap()
        };
        let [wavelet, tv, none] = ["wavelet", "tv", "none"].map(error);
        assert!(wavelet.max(tv) <= 0.0425 && none > 0.2, "{wavelet}, {tv} and {none}");
    }
}

mod shared_data {
    use super::*;

    /// No reference exists, so the picture is judged by samples that it was not given.
    #[test]
    #[ignore = "needs SPARSEWARP_TEST_DATA"]
    fn the_default_lambda_suits_a_brain() {
        let data = std::env::var("SPARSEWARP_TEST_DATA").expect("the variable names the folder");
        let folder = Folder::with(&[]);
        let brain = std::path::Path::new(&data).join("mri/brain_kspace.npy");
        std::fs::copy(brain, folder.0.path().join("all.npy")).unwrap();
        folder.run("mri all.npy --save-maps maps.npy --report r.json -o x.png").succeeds();
        let default = folder.json("r.json")["lambda"].as_f64().unwrap();

        let ((shape, all), (_, maps)) = (folder.image("all.npy"), folder.image("maps.npy"));
        let (rows, columns) = (shape[1], shape[2]);
        let from_centre = |i: usize, len: usize| (i % len) as f32 - (len / 2) as f32;
        let place = |i: usize| [from_centre(i / columns, rows), from_centre(i, columns)];
        let is_outer = |i: usize| place(i).iter().any(|offset| offset.abs() > 12.0);
        let taken = (0..rows * columns).filter(|&i| all[i] != Complex::ZERO && is_outer(i));
        let held_out = Vec::from_iter(taken.step_by(23));
        let mut given = all.clone();
        for coil in given.chunks_mut(rows * columns) {
            held_out.iter().for_each(|&i| coil[i] = Complex::ZERO);
        }
        folder.write_scan("given.npy", &shape, &given);

        let miss = |factor: f64| {
            let line =
                format!("mri given.npy --maps maps.npy --lambda {} -o x.npy", factor * default);
            folder.run(&line).succeeds();
            let (image, mut squares) = (folder.image("x.npy").1, 0.0);
            for &sample in &held_out {
                let [down, across] = place(sample);
                let turns = |[y, x]: [f32; 2]| down * y / rows as f32 + across * x / columns as f32;
                let wave = |i| Complex::cis(-std::f32::consts::TAU * turns(place(i)));
                let waved = Vec::from_iter(image.iter().enumerate().map(|(i, x)| x * wave(i)));
                for (map, coil) in maps.chunks(waved.len()).zip(all.chunks(waved.len())) {
                    let sum: Complex<f32> = map.iter().zip(&waved).map(|(a, b)| a * b).sum();
                    squares += (sum / (waved.len() as f32).sqrt() - coil[sample]).norm_sqr();
                }
            }
            squares.sqrt()
        };
        let misses = [0.25, 0.5, 1.0, 2.0].map(miss);
        assert!(misses.iter().all(|other| misses[2] < 1.03 * other), "{misses:?}");
    }
}

#[cfg(unix)]
mod with_bart {
    use crate::{Folder, Run};

    const PHANTOM: &str = "set -e
        bart phantom -x 256 -s 8 -k upright; bart transpose 0 2 upright full
        bart poisson -Y 256 -Z 256 -y 2 -z 2 -C 24 -s 1 mask; bart fmac full mask scan
        bart ecalib -m1 -r 24 scan maps; bart fft -iu 6 full coils; bart fmac -C -s 8 coils maps truth";
    /// What `bart pics` reaches in 100 iterations, at its best λ.
    const BARTS_NRMSE: f64 = 0.0425;

    /// Each program reads what the other wrote, and BART is the judge.
    #[test]
    #[ignore = "needs the program bart"]
    fn its_phantom_comes_back_as_well_as_it_does_from_bart() {
        let folder = Folder::with(&[]);
        let shell = |script: &str| Run::of(&mut folder.shell(script)).succeeds().stdout;
        let number = |script: &str| shell(script).trim().parse::<f64>().unwrap();
        shell(PHANTOM);

        folder.run("mri scan --maps maps --reference truth --report r.json -o x.cfl").succeeds();
        let nrmse = number("bart nrmse truth x");
        let reported = folder.json("r.json")["nrmse"].as_f64().unwrap();
        assert!(nrmse <= BARTS_NRMSE && (nrmse - reported).abs() < 1e-5, "{nrmse}, {reported}");

        folder.run("mri scan -o x.cfl").succeeds();
        let of_magnitude = number("bart cabs truth a; bart cabs x b; bart nrmse a b");
        assert!(of_magnitude <= 1.1 * BARTS_NRMSE, "{of_magnitude}");
    }
}
