//! Published results, reproduced through the program. Each check prints what it measures.
//! CI runs them small; `cargo xtask targets` runs them in full.

use formats::{Array, read_npz};

use crate::Folder;
use crate::sensing::{SAMPLES, error};

/// δ, the limit ρ, and the threshold α that reaches it.
const THEORY: [[f64; 3]; 9] = [
    [0.1, 0.18943, 1.73567],
    [0.2, 0.24330, 1.40817],
    [0.3, 0.29078, 1.19241],
    [0.4, 0.33733, 1.02278],
    [0.5, 0.38569, 0.87690],
    [0.6, 0.43839, 0.74341],
    [0.7, 0.49884, 0.61427],
    [0.8, 0.57331, 0.48095],
    [0.9, 0.67817, 0.32741],
];

/// The rows of a `phase` table, and the report.
fn phase(options: &str) -> (Vec<serde_json::Value>, serde_json::Value) {
    let folder = Folder::with(&[]);
    folder.run(&format!("phase {options} -o t.json --report r.json")).succeeds();
    (folder.json("t.json").as_array().unwrap().clone(), folder.json("r.json"))
}

fn number(value: &serde_json::Value) -> f64 {
    value.as_f64().unwrap()
}

/// The pooled share of successes at each of three factors.
fn amp_successes(size: &str, factors: &str) -> [f64; 3] {
    let (rows, _) = phase(&format!("--method amp {size} --factors {factors} --max-iterations 500"));
    for (row, [_, rho, alpha]) in rows.iter().step_by(3).zip(THEORY) {
        assert!(
            (number(&row["theory_rho"]) - rho).abs() < 1e-4
                && (number(&row["theory_threshold"]) - alpha).abs() < 1e-4
        );
    }
    let total = |factor: usize, key: &str| {
        rows[factor..].iter().step_by(3).map(|row| number(&row[key])).sum::<f64>()
    };
    let shares = [0, 1, 2].map(|factor| total(factor, "successes") / total(factor, "trials"));
    println!("AMP succeeds in {shares:.3?} of the trials at {factors} times the limit");
    shares
}

/// The first ρ must be easy, and half of the trials must still succeed at `least`.
fn half_point(method: &str, size: &str, delta: f64, rhos: &str, least: f64) {
    let (rows, report) = phase(&format!("--method {method} {size} --deltas {delta} --rhos {rhos}"));
    let (easy, half) = (
        number(&rows[0]["successes"]) / number(&rows[0]["trials"]),
        number(&report["half_points"][0]["rho"]),
    );
    println!(
        "{method} at δ = {delta}: {easy:.2} succeed at ρ = {}, and half at {half:.3}",
        rows[0]["rho"]
    );
    assert!(easy >= 0.9 && half >= least);
}

fn completion(seed: u64) {
    let folder = Folder::with(&[]);
    folder.run(&format!("generate low-rank --rows 1000 --columns 1000 --rank 10 --entries 119400 --seed {seed} --factors f.npz -o m.mtx")).succeeds();
    folder.run("complete m.mtx --tolerance 1e-4 -o m.npy --report r.json").succeeds();
    let [left, right] = ["left", "right"]
        .map(|name| read_npz(&folder.bytes("f.npz")[..]).unwrap()[name].to_vec::<f64>());
    let truth = left
        .chunks(10)
        .flat_map(|a| right.chunks(10).map(move |b| a.iter().zip(b).map(|(a, b)| a * b).sum()));
    let (error, report) =
        (error(&folder.array("m.npy").to_vec(), &truth.collect::<Vec<_>>()), folder.json("r.json"));
    println!(
        "completion: rank {}, error {error:.2e}, {} iterations",
        report["rank"], report["iterations"]
    );
    assert!(report["rank"] == 10 && error <= 2.2e-4 && number(&report["iterations"]) <= 145.0);
}

fn psnr(folder: &Folder, picture: &str, sampling: &str, options: &str) -> f64 {
    folder.run(&format!("sense {picture} {sampling} -o s.npz")).succeeds();
    let run = folder.run(&format!(
        "reconstruct s.npz {options} --reference {picture} -o x.png --report r.json"
    ));
    assert!(matches!(run.status, 0 | 3), "{run:?}");
    let report = folder.json("r.json");
    println!(
        "{} with {sampling} {options}: {:.2} dB after {} iterations",
        picture.rsplit('/').next().unwrap(),
        number(&report["psnr"]),
        report["iterations"]
    );
    number(&report["psnr"])
}

fn phantom(picture: &str, lines: usize, iterations: usize) -> f64 {
    let folder = Folder::with(&[]);
    folder
        .run(&format!(
            "generate radial-mask --rows 256 --columns 256 --lines {lines} -o {lines}-lines.png"
        ))
        .succeeds();
    psnr(
        &folder,
        picture,
        &format!("--fourier-mask {lines}-lines.png"),
        &format!("--max-iterations {iterations}"),
    )
}

/// The photograph at half its size.
fn small_photograph() {
    let (folder, file) =
        (Folder::with(&[]), std::fs::read(format!("{SAMPLES}/camera.png")).unwrap());
    let whole = formats::Picture::read(&file[..]).unwrap().planes()[0].clone();
    let means = (0..256 * 256).map(|i| {
        [0, 1, 512, 513]
            .map(|offset| whole[i / 256 * 1024 + i % 256 * 2 + offset])
            .iter()
            .sum::<f64>() as f32
            / 4.0
    });
    folder.write_array("camera256.npy", &Array::new(&[256, 256], means.collect()).unwrap());
    assert!(psnr(&folder, "camera256.npy", "--ratio 0.25", "--max-iterations 200") >= 31.5);
    assert!(psnr(&folder, "camera256.npy", "--ratio 0.25", "--prior haar") >= 26.0);
}

fn where_amp_fails(seed: u64) {
    for matrix in ["--mean 0.2", "--condition 100"] {
        let (folder, files) = (Folder::with(&[]), "--matrix A.npy --measurements y.npy");
        folder.run(&format!("generate sparse-problem --rows 500 --columns 1000 --sparsity 50 {matrix} --seed {seed} {files} --signal x.npy")).succeeds();
        folder.run(&format!("recover {files} --method amp")).ends(1, "AMP diverged");
        for (method, most) in
            [("vamp --tolerance 1e-5", 30), ("fista --lambda-ratio 1e-6 --tolerance 1e-4", 1000)]
        {
            folder.run(&format!("recover {files} --method {method} --max-iterations {most} -o found.npy --report r.json")).succeeds();
            let error = error(&folder.array("found.npy").to_vec(), &folder.array("x.npy").to_vec());
            println!(
                "{method} with {matrix}: error {error:.1e} after {} iterations",
                folder.json("r.json")["iterations"]
            );
            assert!(error < 1e-3);
        }
    }
}

/// Against the PSNR of plain NumPy solvers, run to their end on the same measurements.
fn noisy_photograph(options: &str, plain: f64) {
    let (folder, picture) = (Folder::with(&[]), format!("{SAMPLES}/camera.png"));
    assert!(psnr(&folder, &picture, "--ratio 0.25 --noise-std 0.1", options) >= plain - 0.2);
    assert!(folder.json("r.json")["converged"] == true || options.contains("--tolerance 0"));
}

#[test]
fn phase_transitions_are_near_their_theory() {
    let [easy, _, hard] = amp_successes("--columns 400 --trials 5", "0.6,1,1.3");
    assert!(easy >= 0.8 && hard <= 0.1);
    for method in ["iht", "htp"] {
        half_point(method, "--columns 400 --trials 20", 0.5, "0.16,0.22,0.26,0.3,0.34,0.4", 0.23);
    }
}

#[test]
fn a_matrix_of_rank_10_is_completed() {
    completion(0);
}

#[test]
fn pictures_are_recovered() {
    assert!(phantom(&format!("{SAMPLES}/phantom.png"), 22, 500) >= 50.0);
    small_photograph();
}

#[test]
fn vamp_and_fista_succeed_where_amp_fails() {
    where_amp_fails(0);
}

mod in_full {
    use super::*;

    const SIZE: &str = "--columns 2000 --trials 40";

    #[test]
    #[ignore = "slow: cargo xtask targets"]
    fn amp_phase_transition() {
        let [easy, near, hard] = amp_successes(SIZE, "0.8,0.9,1.15");
        assert!(easy >= 0.9 && near >= 0.7 && hard <= 0.05);
    }

    #[test]
    #[ignore = "slow: cargo xtask targets"]
    fn iht_and_htp_half_points() {
        for (method, limit, [at_a_quarter, at_a_half]) in
            [("iht", 300, [0.216, 0.280]), ("htp", 100, [0.229, 0.294])]
        {
            let size = format!("{SIZE} --max-iterations {limit}");
            half_point(
                method,
                &size,
                0.25,
                "0.16,0.18,0.2,0.22,0.24,0.26,0.28",
                at_a_quarter - 0.015,
            );
            half_point(method, &size, 0.5, "0.24,0.26,0.28,0.3,0.32,0.34", at_a_half - 0.015);
        }
    }

    #[test]
    #[ignore = "slow: cargo xtask targets"]
    fn completion_and_vamp_on_five_seeds() {
        (0..5).for_each(completion);
        (0..5).for_each(where_amp_fails);
    }

    #[test]
    #[ignore = "slow: cargo xtask targets"]
    fn noisy_pictures() {
        noisy_photograph("", 26.04);
        noisy_photograph("--tolerance 0 --max-iterations 2000", 26.04);
        noisy_photograph("--lambda 0.05", 26.19);
        noisy_photograph("--prior wavelet --shifts 1", 22.85);
        noisy_photograph("--prior haar --lambda 0.1", 23.03);
    }

    #[test]
    #[ignore = "slow: cargo xtask targets"]
    fn pictures() {
        let picture = &format!("{SAMPLES}/phantom.png");
        assert!(
            phantom(picture, 22, 500) >= 50.0
                && phantom(picture, 22, 2000) >= 60.0
                && phantom(picture, 8, 2000) < 25.0
        );
        small_photograph();
        assert!(
            psnr(
                &Folder::with(&[]),
                &format!("{SAMPLES}/camera.png"),
                "--ratio 0.25",
                "--max-iterations 200"
            ) >= 31.0
        );
    }
}
