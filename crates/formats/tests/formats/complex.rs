//! Complex arrays, in `.npy` files and in BART's.

use formats::{Array, ArrayReader, Error, read_cfl, write_cfl, write_complex_npy};
use num_complex::Complex;
use testkit::assert_fails;

use crate::arrays::npy;
use crate::properties::{damage, dice, rounds};

/// The matrix [[1 + i, 2], [3i, 4]].
const BY_ROW: [Complex<f32>; 4] = [
    Complex::new(1.0, 1.0),
    Complex::new(2.0, 0.0),
    Complex::new(0.0, 3.0),
    Complex::new(4.0, 0.0),
];
const BY_COLUMN: [f32; 8] = [1.0, 1.0, 0.0, 3.0, 2.0, 0.0, 4.0, 0.0];

fn by_column() -> Vec<u8> {
    BY_COLUMN.map(f32::to_le_bytes).concat()
}

fn read_npy(file: &[u8]) -> Result<Array, Error> {
    ArrayReader::default().complex(true).read(file)
}

fn written(shape: &[usize], data: &[Complex<f32>]) -> (Vec<u8>, Vec<u8>) {
    let (mut header, mut values) = (Vec::new(), Vec::new());
    write_cfl(&mut header, &mut values, shape, data).unwrap();
    (header, values)
}

#[test]
fn a_cfl_file_is_in_column_order() {
    let (header, values) = written(&[2, 2], &BY_ROW);
    assert_eq!(header, b"# Dimensions\n2 2 1 1 1 1 1 1 1 1 1 1 1 1 1 1\n");
    assert_eq!(values, by_column());
}

#[test]
fn a_header_is_read_however_it_is_saved() {
    for header in [
        "# Dimensions\n2 2",
        "# Dimensions\n2 2 1 1 1 1 1 1 1 1 1 1 1 1 1 1 \n# Command\nones 2 2 2 x \n# Files\n >x\n",
        "\u{FEFF}# Dimensions \r\n\r\n 2\t2 1\r\n\r\n# Creator\r\nBART v0.8.00\r\n",
        "# Command\nresize 0 7 a b\n#Dimensions\r2 2 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1\r",
    ] {
        let array = read_cfl(header.as_bytes(), &by_column()[..]).unwrap();
        assert_eq!((array.shape(), array.to_complex()), (&[2, 2][..], BY_ROW.to_vec()));
        assert!(array.is_complex() && array.is_f32());
    }
}

#[test]
fn every_value_of_any_shape_finds_its_place() {
    for shape in [&[1][..], &[5000], &[1, 67, 45, 3], &[3, 1, 50, 2, 31], &[2; 13], &[2, 4099]] {
        let count: usize = shape.iter().product();
        let data: Vec<_> = (0..count).map(|i| Complex::new(i as f32, -0.5)).collect();
        let (header, values) = written(shape, &data);
        for (stored_at, bytes) in values.as_chunks::<4>().0.iter().step_by(2).enumerate() {
            let place = |(rest, position), len| (rest / len, position * len + rest % len);
            let (_, position) = shape.iter().copied().fold((stored_at, 0), place);
            assert_eq!(f32::from_le_bytes(*bytes), position as f32, "{shape:?}");
        }
        let array = read_cfl(&header[..], &values[..]).unwrap();
        assert_eq!((array.shape(), array.to_complex()), (shape, data));
    }
}

#[test]
fn faults_of_a_pair_name_their_cause() {
    for (sizes, message) in [
        ("2 3", "shape [2, 3] needs 48 bytes, but the file has 32"),
        ("3", "needs 24 bytes, but the file has more"),
        ("", "no sizes follow"),
        ("# Command\n2 2", "no sizes follow"),
        ("2 0", "`0` is not a possible size"),
        ("2 -2", "`-2` is not a possible size"),
        ("2,2", "`2,2` is not a possible size"),
        ("2 2\n# Dimensions\n4", "twice"),
        ("1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 4", "it has 17 sizes"),
        ("9999999 9999999", "more memory than is free"),
        ("99999999999 99999999999", "no array can have the shape"),
    ] {
        let header = format!("# Dimensions\n{sizes}");
        assert_fails(read_cfl(header.as_bytes(), &by_column()[..]), message);
    }
    assert_fails(read_cfl("2 2".as_bytes(), &by_column()[..]), "no line `# Dimensions`");
    assert_fails(read_cfl(std::io::repeat(b' '), &by_column()[..]), "longer than 1 MiB");
    assert_fails(read_cfl("# Dimensions\n2".as_bytes(), std::io::repeat(0)), "has more");
}

#[test]
fn what_a_cfl_file_cannot_hold_is_refused_unwritten() {
    let one = [Complex::new(1.0, 0.0)];
    for (shape, data, message) in [
        (&[2][..], &one[..], "do not have the shape [2]"),
        (&[0], &[], "at least one value"),
        (&[1; 17], &one, "at most 16 axes"),
        (&[1], &[Complex::new(1.0, -1e300)], "-1e300 overflows"),
    ] {
        let (mut header, mut values) = (Vec::new(), Vec::new());
        assert_fails(write_cfl(&mut header, &mut values, shape, data), message);
        assert!(header.is_empty() && values.is_empty());
    }
}

#[test]
fn one_complex_matrix_however_numpy_saved_it() {
    let by_row = BY_ROW.map(|value| [value.re, value.im]).concat();
    for (fortran, parts) in [(false, &by_row[..]), (true, &BY_COLUMN)] {
        let bytes = |of: fn(f32) -> Vec<u8>| parts.iter().copied().flat_map(of).collect::<Vec<_>>();
        for (descr, data) in [
            ("<c8", bytes(|part| part.to_le_bytes().into())),
            (">c8", bytes(|part| part.to_be_bytes().into())),
            ("<c16", bytes(|part| f64::from(part).to_le_bytes().into())),
            (">c16", bytes(|part| f64::from(part).to_be_bytes().into())),
        ] {
            let file = npy(descr, fortran, "(2, 2)", &data);
            let array = read_npy(&file).unwrap();
            assert_eq!((array.shape(), array.to_complex()), (&[2, 2][..], BY_ROW.to_vec()));
            assert_eq!((array.is_complex(), array.is_f32()), (true, descr.ends_with('8')));
            (1..=data.len()).for_each(|cut| {
                let message = format!("but the file has {}", data.len() - cut);
                assert_fails(read_npy(&file[..file.len() - cut]), &message);
            });
        }
    }
    assert_fails(read_npy(&npy("<c32", false, "(1,)", &[0; 32])), "cannot be read");
}

#[test]
fn a_complex_npy_reads_back_in_its_own_precision() {
    let (mut single, mut double, exact) = (Vec::new(), Vec::new(), [Complex::new(0.1, -1e300)]);
    write_complex_npy(&mut single, &[4], &BY_ROW).unwrap();
    write_complex_npy(&mut double, &[1, 1], &exact).unwrap();
    let (single, double) = (read_npy(&single).unwrap(), read_npy(&double).unwrap());
    assert_eq!((single.is_f32(), single.to_complex()), (true, BY_ROW.to_vec()));
    assert_eq!((double.is_f32(), double.to_complex()), (false, exact.to_vec()));
    assert_fails(write_complex_npy(Vec::new(), &[3], &exact), "do not have the shape [3]");
}

#[test]
fn damaged_complex_files_give_a_sound_result_or_a_printable_error() {
    let (header, values) = written(&[1, 2, 2], &BY_ROW);
    let header = [&header[..], b"# Command\nones 3 1 2 2 x\n"].concat();
    let (whole, mut accepted) = ([header, values, npy(">c8", true, "(2, 2)", &by_column())], 0);
    for seed in rounds() {
        let (mut files, mut below) = (whole.clone(), dice(seed));
        let damaged = below(files.len());
        (0..=below(3)).for_each(|_| damage(&mut files[damaged], &mut below));
        let [header, values, npy] = &files;
        match if damaged < 2 { read_cfl(&header[..], &values[..]) } else { read_npy(npy) } {
            Ok(array) => {
                let count: usize = array.shape().iter().product();
                assert_eq!(array.to_complex::<f32>().len(), count, "seed {seed}");
                assert!(damaged == 2 || 8 * count == values.len(), "seed {seed}");
                accepted += 1;
            }
            Err(error) => assert!(!error.to_string().contains(char::is_control), "seed {seed}"),
        }
    }
    assert!(accepted > rounds().count() / 20, "too few files get past the first checks");
}
