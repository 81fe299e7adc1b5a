//! Dense products of every shape. One unthresholded IHT step gives x = Aᵀy and the residual of Ax,
//! so both products are seen through the public API.

use approx::assert_relative_eq;
use compressed_sensing::{DenseMatrix, Device, Iht, Operator, Real};
use testkit::assert_fails;

use crate::eighths;

testkit::on_every_device!(both_products_match_plain_loops);

fn check<T: Real>(device: &Device, rows: usize, columns: usize) {
    let (a, mut y) = (eighths::<T>(rows * columns, 1), eighths::<T>(rows, 2));
    y[rows - 1] = T::one();
    let entry = |i: usize, j: usize| a[i * columns + j].widen();
    let step = 0.2 / (rows + columns) as f64;
    let x: Vec<f64> = (0..columns)
        .map(|j| step * (0..rows).map(|i| entry(i, j) * y[i].widen()).sum::<f64>())
        .collect();
    let misfit = |i: usize| y[i].widen() - (0..columns).map(|j| entry(i, j) * x[j]).sum::<f64>();
    let residual = ((0..rows).map(|i| misfit(i).powi(2)).sum::<f64>()
        / y.iter().map(|y| y.widen().powi(2)).sum::<f64>())
    .sqrt();

    let matrix = DenseMatrix::from_rows(rows, columns, &a).unwrap();
    let found = Iht::new(columns).step(step).max_iterations(1).run(device, &matrix, &y).unwrap();
    let (signal, slack) =
        (found.signal.iter().map(|x| x.widen()).collect::<Vec<_>>(), 200.0 * T::epsilon().widen());
    assert_relative_eq!(signal[..], x[..], epsilon = slack, max_relative = slack);
    assert_relative_eq!(found.residual, residual, epsilon = slack);
}

fn both_products_match_plain_loops(device: &Device) {
    for (rows, columns) in [
        (1, 1),
        (3, 33),
        (31, 257),
        (128, 64),
        (129, 65),
        (255, 7),
        (600, 300),
        (2, 3001),
        (3001, 2),
    ] {
        check::<f32>(device, rows, columns);
        check::<f64>(device, rows, columns);
    }
    check::<f64>(device, 70_000, 1);
}

#[test]
fn a_matrix_is_the_same_by_rows_and_by_columns() {
    let by_rows = DenseMatrix::from_rows(2, 3, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]).unwrap();
    let by_columns = DenseMatrix::from_columns(2, 3, &[1.0, 4.0, 2.0, 5.0, 3.0, 6.0]).unwrap();
    assert!((0..4).all(|column| by_rows.column(column) == by_columns.column(column)));
    assert_eq!((by_rows.column(1), by_rows.column(3)), (Some(&[2.0, 5.0][..]), None));
}

#[test]
fn bad_matrices_are_refused() {
    let values = [0.0, 0.0, 0.0, f64::NAN, 0.0, 0.0];
    assert_fails(DenseMatrix::from_rows(2, 3, &values), "NaN at row 1, column 0");
    assert_fails(DenseMatrix::from_columns(2, 3, &values), "NaN at row 1, column 1");
    assert_fails(DenseMatrix::from_rows(2, 2, &values), "should have 4 values, not 6");
    assert_fails(DenseMatrix::<f32>::from_rows(0, 2, &[]), "empty");
    assert_fails(DenseMatrix::<f32>::from_rows(usize::MAX, 2, &[]), "exceeds the limit");
    assert_fails(
        DenseMatrix::from_rows(1, 2, &[1.0, 2.0]).unwrap().apply(&[1.0], &mut [0.0]),
        "x should have 2 values",
    );
}
