//! Complex arrays as text, as Matrix Market and in `.npz` archives.

use formats::{Array, ArrayReader, Error, write_complex_npy, write_npz};
use num_complex::Complex;
use testkit::assert_fails;

fn read(file: impl AsRef<[u8]>) -> Result<Array, Error> {
    ArrayReader::default().complex(true).read(file.as_ref())
}

#[track_caller]
fn check(file: impl AsRef<[u8]>, parts: [(f64, f64); 4]) {
    let array = read(file).unwrap();
    assert!(array.is_complex() && array.shape() == [2, 2], "{array:?}");
    assert_eq!(array.to_complex::<f64>(), parts.map(|(re, im)| Complex::new(re, im)));
}

#[test]
fn each_programs_spelling_is_read() {
    for text in [
        " (1.0e+00+2.0e+00j)  (-5.0e-01-3.0e-02j)\n (0.0e+00+4.0e+00j)  (7.0e+00+0.0e+00j)\n",
        "(1+2j),(-0.5+-0.03j)\n4j,7",
        "1+2i,-0.5-0.03i\r\n0+4i,7\r\n",
        "a,b\n1 + 2im,-.5 - 3E-2im\n4im,7",
        ",0,1\n0,(1+2j),(-0.5-0.03j)\n1,4j,(7+0j)",
        "x;y\n1+2i;−0,5−0,03i\n4i;7",
    ] {
        check(text, [(1.0, 2.0), (-0.5, -0.03), (0.0, 4.0), (7.0, 0.0)]);
    }
    assert!(!read("i,j\n1,2").unwrap().is_complex());
    let failed = read("(NaN+NaNj),1\n(nan-infj),2").unwrap().to_complex::<f64>();
    assert!(failed[0].im.is_nan() && failed[2].im == f64::NEG_INFINITY);
}

#[test]
fn an_imaginary_part_far_down_keeps_its_place() {
    let text = "1.5,2.5\n".repeat(200_000) + "3,4-1i\n5,6\n";
    let values = read(text).unwrap().to_complex::<f64>();
    let imaginary: Vec<_> = (0..values.len()).filter(|&i| values[i].im != 0.0).collect();
    assert_eq!((values.len(), imaginary), (400_004, vec![400_001]));
}

#[test]
fn doubtful_text_is_refused() {
    assert_fails(read("1.0 + 2.0i\n3.0 - 4.0i"), "complex number with spaces");
    assert_fails(read("1.0 +2.0i\n3.0 -4.0i"), "complex number with spaces");
    assert_fails(read("1+2i\n1+2+3i"), "`1+2+3i` is not of the form 1+2j");
}

#[test]
fn matrix_market_has_every_symmetry() {
    let file = |kind: &str, body: &str| format!("%%MatrixMarket matrix {kind}\n{body}");
    let (zero, value) = ((0.0, 0.0), (1.0, 2.0));
    let listed = |symmetry| file(&format!("coordinate complex {symmetry}"), "2 2 1\n2 1 1 2");
    check(listed("general"), [zero, zero, value, zero]);
    check(listed("symmetric"), [zero, value, value, zero]);
    check(listed("skew-symmetric"), [zero, (-1.0, -2.0), value, zero]);
    let whole = file("array complex hermitian", "2 2\n3 0\n1 2\n4 0");
    check(&whole, [(3.0, 0.0), (1.0, -2.0), value, (4.0, 0.0)]);
    assert_fails(read(&whole[..whole.len() - 4]), "ends after 2 of its 3 entries");
    assert_fails(read(&whole[..whole.len() - 2]), "line 5: a number is missing");
    assert_fails(ArrayReader::default().read(whole.as_bytes()), "`complex` matrices");
}

#[test]
fn an_archive_keeps_its_imaginary_parts() {
    let parts = [(1.0, 2.0), (0.0, 0.0), (3.0, -4.0), (5.0, 0.5)];
    let (mut npy, mut npz) = (Vec::new(), Vec::new());
    write_complex_npy(&mut npy, &[2, 2], &parts.map(|(re, im)| Complex::new(re, im))).unwrap();
    write_npz(&mut npz, &[("a", &read(npy).unwrap())]).unwrap();
    check(&npz, parts);
    assert_fails(ArrayReader::default().read(&npz[..]), "is complex");
}
