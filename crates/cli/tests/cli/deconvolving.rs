//! `recover --kernel`

use approx::assert_abs_diff_eq;
use formats::{Array, Picture};

use crate::{DEVICES, Folder};

fn folder() -> Folder {
    Folder::with(&[
        ("column.csv", "tap\n1\n4\n2\n"),
        ("row.csv", "1,4,2\n"),
        ("patch.csv", "0,0.2\n0.8,0.4\n0,0.2\n"),
        ("y.csv", "0\n3\n12\n6\n0\n"),
        ("y_row.csv", "0,3,12,6,0\n"),
        ("two.csv", "0,8\n3,4\n12,0\n6,0\n0,0\n"),
        ("complex.csv", "0\n1i\n4i\n2i\n0\n"),
        ("picture.csv", "0,0,0,0.2\n0,0,0.8,0.4\n0,0,0,0.2\n"),
        ("hole.csv", "0,0,0\n0,0,nan\n"),
    ])
}

fn line(kernel: &str, y: &str, options: &str) -> String {
    format!("recover --kernel {kernel} --measurements {y} --method {options}")
}

#[track_caller]
fn assert_holds(folder: &Folder, shape: &[usize], values: &[f64]) {
    let found = folder.array("x.npy");
    assert_eq!(found.shape(), shape);
    assert_abs_diff_eq!(found.to_vec::<f64>()[..], values[..], epsilon = 1e-4);
}

#[test]
fn a_signal_comes_back_however_it_lies() {
    let (folder, x) = (folder(), [0.0, 0.0, 3.0, 0.0, 0.0]);
    let recover = |kernel, y, method| folder.run(&(line(kernel, y, method) + " -o x.npy"));
    for method in ["htp --sparsity 1", "omp --noise-std 0.01", "bp", "lasso --lambda 1e-4", "vamp"]
    {
        recover("column.csv", "y.csv", method).ends(0, "on signals of length 5");
        assert_holds(&folder, &[5, 1], &x);
    }
    for kernel in ["column.csv", "row.csv"] {
        recover(kernel, "y_row.csv", "omp --sparsity 1").succeeds();
        assert_holds(&folder, &[5], &x);
    }
    recover("column.csv", "two.csv", "omp --sparsity 1").ends(0, "in 2 signals");
    assert_holds(&folder, &[5, 2], &[0.0, 2.0, 0.0, 0.0, 3.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    recover("row.csv", "two.csv", "omp --sparsity 10").ends(0, "it acts along the rows");

    recover("row.csv", "complex.csv", "omp --sparsity 1").succeeds();
    let file = std::fs::File::open(folder.0.path().join("x.npy")).unwrap();
    let found = formats::ArrayReader::default().complex(true).read(file).unwrap();
    let spike = found.to_complex::<f64>()[2];
    assert!(spike.re.hypot(spike.im - 1.0) < 1e-12, "{spike}");
}

#[test]
fn a_picture_comes_back_on_every_device() {
    let (folder, mut x) = (folder(), [0.0; 12]);
    x[6] = 1.0;
    for device in DEVICES {
        let options = format!("omp --sparsity 1 --device {device} -o x.npy");
        folder.run(&line("patch.csv", "picture.csv", &options)).ends(0, "on a 3×4 picture");
        assert_holds(&folder, &[3, 4], &x);
    }
    folder
        .run(&line("patch.csv", "picture.csv", "lasso --lambda 1e-5 --path 2 -o x.npy"))
        .succeeds();
    assert_holds(&folder, &[3, 4, 2], x.map(|x| [0.0, x]).as_flattened());
}

#[test]
fn colours_go_from_one_png_to_another() {
    let folder = folder();
    let write = |name: &str, rows, columns, planes: Vec<Vec<f64>>| {
        let file = std::fs::File::create(folder.0.path().join(name)).unwrap();
        Picture::new(rows, columns, planes).unwrap().write_png(file).unwrap();
    };
    let blurred = folder.array("picture.csv").to_vec::<f64>();
    write("y.png", 3, 4, vec![blurred.clone(), vec![0.0; 12], blurred]);
    write("patch.png", 3, 2, vec![folder.array("patch.csv").to_vec()]);
    folder.run(&line("patch.png", "y.png", "htp --sparsity 1 -o x.png")).ends(0, "2 nonzeros");
    let point = Vec::from_iter((0..12).map(|i| f64::from(i == 6)));
    let found = Picture::read(&folder.bytes("x.png")[..]).unwrap();
    assert_eq!(found.planes(), [point.clone(), vec![0.0; 12], point]);
    folder.run(&line("y.png", "y.png", "bp")).ends(1, "must be a signal or a grey picture");
}

#[test]
fn mistakes_are_named() {
    let folder = folder();
    folder.write_array("volume.npy", &Array::new(&[2, 2, 2], vec![1.0; 8]).unwrap());
    folder.write_array("empty.npy", &Array::new::<f64>(&[0], Vec::new()).unwrap());
    for (kernel, y, options, status, message) in [
        ("patch.csv", "y.csv", "", 1, "is 3×2, but the measurements y.csv are one signal"),
        ("patch.csv", "volume.npy", "", 1, "have the shape [2, 2, 2]"),
        ("row.csv", "empty.npy", "", 1, "have the shape [0]"),
        ("empty.npy", "y.csv", "", 1, "has the shape [0]"),
        ("complex.csv", "y.csv", "", 1, "is complex, but must be real"),
        ("hole.csv", "picture.csv", "", 1, "kernel hole.csv: there is NaN at index [1, 2]"),
        ("patch.csv", "hole.csv", "", 1, "measurements hole.csv: there is NaN at index [1, 2]"),
        ("row.csv", "complex.csv", "-o x.png", 1, "a `.png` cannot hold"),
        ("row.csv", "y.csv", "--path 2 -o x.png", 2, "no --path"),
        ("row.csv", "y.csv", "--matrix row.csv", 2, "cannot be used with"),
        ("row.csv", "y.csv", "-o row.csv", 2, "name the same file"),
    ] {
        folder.run(&line(kernel, y, &format!("lasso --lambda 1 {options}"))).ends(status, message);
    }
    folder.run("recover --measurements y.csv --method bp").ends(2, "--matrix <A>|--kernel <FILE>");
}
