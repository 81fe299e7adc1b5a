//! `denoise`, `sense` and `reconstruct`.

use approx::assert_abs_diff_eq;
use formats::{Array, Picture, read_npz, write_npz};

use crate::sensing::SAMPLES;
use crate::{DEVICES, Folder};

/// A folder with `in.png`: flat patches, different in each plane.
pub fn with_picture(rows: usize, columns: usize, planes: usize) -> Folder {
    let plane = |colour: usize| {
        (0..rows * columns)
            .map(move |i| if i % columns < 3 + 2 * colour && i / columns > 2 { 0.8 } else { 0.2 })
    };
    let (folder, mut file) = (Folder::with(&[]), Vec::new());
    Picture::new(rows, columns, (0..planes).map(|colour| plane(colour).collect()).collect())
        .unwrap()
        .write_png(&mut file)
        .unwrap();
    std::fs::write(folder.0.path().join("in.png"), file).unwrap();
    folder
}

fn pixels(folder: &Folder, name: &str) -> Vec<f64> {
    Picture::read(&folder.bytes(name)[..]).unwrap().planes().concat()
}

#[test]
fn a_colour_picture_of_any_size_comes_back() {
    let folder = with_picture(23, 17, 3);
    folder
        .run("sense in.png --ratio 0.5 --seed 3 -o s.npz")
        .ends(0, "took 196 measurements of 391 pixels");
    let psnr = |prior: &str| {
        folder.run(&format!("reconstruct s.npz --prior {prior} --reference in.png -o out.png --report r.json --plot p.svg")).ends(0, "PSNR");
        folder.json("r.json")["psnr"].as_f64().unwrap()
    };
    assert!(psnr("none") < 15.0 && psnr("haar") > 20.0 && psnr("tv") > 60.0);
    assert_eq!(pixels(&folder, "out.png"), pixels(&folder, "in.png"));
    folder.run("reconstruct s.npz -o out.npy").succeeds();
    assert_eq!(folder.array("out.npy").shape(), [23, 17, 3]);
    let [on_cpu, on_simulator] = DEVICES.map(|device| {
        folder
            .run(&format!("reconstruct s.npz --prior none --device {device} -o out.npy"))
            .succeeds();
        folder.array("out.npy").to_vec::<f64>()
    });
    assert_abs_diff_eq!(on_cpu[..], on_simulator[..], epsilon = 1e-4);
}

#[test]
fn a_mask_may_be_centred_and_a_device_may_do_the_work() {
    let folder = with_picture(8, 16, 1);
    let low = |len: usize, centre: usize, i: usize| (i + len - centre + 2) % len <= 4;
    for (name, [row, column]) in [("corner.npy", [0, 0]), ("centre.npy", [4, 8])] {
        let mask = (0..128).map(|i| f32::from(low(8, row, i / 16) && low(16, column, i % 16)));
        folder.write_array(name, &Array::new(&[8, 16], mask.collect()).unwrap());
    }
    folder.run("sense in.png --fourier-mask centre.npy -o s.npz").ends(1, "add --centred");
    let results = [("corner.npy", "cpu"), ("centre.npy --centred", "sim")].map(|(mask, device)| {
        folder
            .run(&format!("sense in.png --fourier-mask {mask} --device {device} -o s.npz"))
            .ends(0, "took 25");
        folder
            .run(&format!("reconstruct s.npz --max-iterations 16 --device {device} -o x.npy"))
            .ends(3, "iteration limit");
        folder.array("x.npy").to_vec::<f64>()
    });
    assert_abs_diff_eq!(results[0][..], results[1][..], epsilon = 1e-4);
}

#[test]
fn a_file_of_measurements_is_checked() {
    let folder = with_picture(8, 8, 1);
    folder.run("sense in.png --ratio 0.5 -o s.npz").succeeds();
    for (name, values, message) in [
        ("version", vec![3], "its version is [3]"),
        ("version", vec![2], "it has no `noise_std`"),
        ("shape", vec![40_000, 40_000], "claims the shape [40000, 40000] from 32"),
        ("shape", vec![8, 4], "past the 32 coefficients"),
        ("dct_positions", vec![1, 2], "has 32 measurements, but its positions give 2"),
        ("measurements", vec![1], "need one column or three"),
    ] {
        let (mut arrays, mut file) = (read_npz(&folder.bytes("s.npz")[..]).unwrap(), Vec::new());
        arrays.insert(name.to_owned(), Array::from_indices(values));
        write_npz(
            &mut file,
            &arrays.iter().map(|(name, array)| (&name[..], array)).collect::<Vec<_>>(),
        )
        .unwrap();
        std::fs::write(folder.0.path().join("bad.npz"), file).unwrap();
        folder.run("reconstruct bad.npz -o x.png").ends(1, message);
    }
    folder
        .run(&format!("reconstruct s.npz --reference {SAMPLES}/camera.png -o x.png"))
        .ends(1, "the reference is [512, 512]");
    folder.run("sense in.png --ratio 1.5 -o s.npz").ends(1, "at most 1");
    folder.run("sense in.png --ratio 0.5 -o s.png").ends(2, "use .npz");
}

/// A file from the first release, which every later one must open.
#[test]
fn version_1_opens() {
    let folder = Folder::with(&[]);
    folder
        .run(concat!(
            "reconstruct ",
            env!("CARGO_MANIFEST_DIR"),
            "/tests/cli/sensed-1.npz -o x.npy"
        ))
        .succeeds();
    assert_abs_diff_eq!(
        folder.array("x.npy").to_vec::<f64>()[..],
        [0.0, 0.0, 2.0, 2.0].repeat(4)[..],
        epsilon = 1e-2
    );
}

#[test]
fn signals_and_pictures_are_denoised() {
    let folder = with_picture(6, 7, 3);
    std::fs::write(folder.0.path().join("f.csv"), "0,0,1,1\n".repeat(4)).unwrap();
    std::fs::write(folder.0.path().join("line.csv"), "0\n1\n").unwrap();
    for device in DEVICES {
        folder
            .run(&format!(
                "denoise f.csv --lambda 0.2 --tolerance 1e-12 --device {device} -o x.npy"
            ))
            .ends(0, "gap");
        assert_abs_diff_eq!(
            folder.array("x.npy").to_vec::<f64>()[..],
            [0.1, 0.1, 0.9, 0.9].repeat(4)[..],
            epsilon = 1e-6
        );
        folder
            .run(&format!("denoise line.csv --lambda 0.1 --device {device} -o x.npy --plot p.svg"))
            .succeeds();
        assert_abs_diff_eq!(folder.array("x.npy").to_vec::<f64>()[..], [0.1, 0.9], epsilon = 1e-6);
    }
    folder.run("denoise in.png --lambda 99 -o flat.png").succeeds();
    for (flat, given) in
        pixels(&folder, "flat.png").chunks(42).zip(pixels(&folder, "in.png").chunks(42))
    {
        assert_abs_diff_eq!(
            flat,
            &[given.iter().sum::<f64>() / 42.0; 42][..],
            epsilon = 1.0 / 255.0
        );
    }
}
