//! Products, adjoints and column lengths.

use approx::assert_relative_eq;
use compressed_sensing::complex::{
    Complex, Composed, DenseMatrix, FromReal, Operator, back_project, measure,
};
use compressed_sensing::{Basis, DenseView, Device, Iht, Real, SparseMatrix};
use testkit::assert_fails;

use super::{Plain, Value, error, length, narrowed, values, widened};

testkit::on_every_device!(products_and_adjoints_are_the_plain_ones);

fn inner(a: &[Value], b: &[Value]) -> Value {
    a.iter().zip(b).map(|(a, b)| a.conj() * b).sum()
}

fn check<T: Real>(device: &Device, operator: &dyn Operator<T>, plain: &Plain) {
    let ((rows, columns), accuracy) = (plain.shape(), 16.0 * T::epsilon().widen());
    assert_eq!(operator.shape(), (rows, columns));
    let (x, y) = (values(columns, 5), values(rows, 6));
    let forward = measure(device, operator, &narrowed(&x)).unwrap();
    let backward = back_project(device, operator, &narrowed(&y)).unwrap();
    assert!(error(&forward, &plain.times(&x)) < accuracy);
    assert!(error(&backward, &plain.adjoint_times(&y)) < accuracy);
    let (forward, backward) = (widened(&forward), widened(&backward));
    let mismatch = inner(&y, &forward) - inner(&backward, &x);
    assert!(length(&[mismatch]) < accuracy * length(&y) * length(&forward));
    for (j, norm) in operator.column_norms().unwrap().into_iter().enumerate() {
        assert_relative_eq!(norm, length(&plain.column(j)), max_relative = accuracy);
    }
}

/// The matrix whose columns these are.
fn from_columns(columns: Vec<Vec<Value>>) -> Plain {
    let entry = |i: usize| columns[i % columns.len()][i / columns.len()];
    let entries = (0..columns.len() * columns[0].len()).map(entry).collect();
    Plain { columns: columns.len(), entries }
}

fn products_and_adjoints_are_the_plain_ones(device: &Device) {
    fn in_precision<T: Real>(device: &Device, rows: usize, columns: usize) {
        let plain = Plain::random(rows, columns, 1);
        let by_columns: Vec<_> = (0..columns).flat_map(|j| plain.column(j)).collect();
        let dense = DenseMatrix::<T>::from_columns(rows, columns, &narrowed(&by_columns)).unwrap();
        check(device, &plain.dense::<T>(), &plain);
        check(device, &dense, &plain);

        let reals: Vec<T> = plain.entries.iter().map(|entry| T::of(entry.re)).collect();
        let real = Plain { columns, entries: plain.entries.iter().map(|a| a.re.into()).collect() };
        let listed: Vec<_> =
            reals.iter().enumerate().map(|(i, &a)| (i / columns, i % columns, a)).collect();
        let sparse = SparseMatrix::from_entries(rows, columns, &listed).unwrap();
        check(device, &FromReal::new(&sparse), &real);
        check(device, &FromReal::new(DenseView::from_rows(rows, columns, &reals).unwrap()), &real);

        let haar = Basis::<T>::haar(&[columns], 2).unwrap();
        let atom = |j| {
            let unit: Vec<T> = (0..columns).map(|i| T::of(f64::from(i == j))).collect();
            let atom = compressed_sensing::measure(&Device::cpu(), &haar, &unit).unwrap();
            plain.times(&atom.iter().map(|value| value.widen().into()).collect::<Vec<_>>())
        };
        let product = from_columns((0..columns).map(atom).collect());
        let boxed: Box<dyn Operator<T>> = Box::new(dense);
        check(device, &Composed::new(boxed, FromReal::new(&haar)).unwrap(), &product);
    }
    in_precision::<f32>(device, 13, 36);
    in_precision::<f64>(device, 131, 8);
}

#[test]
fn an_operator_of_ones_own_runs_on_the_cpu_alone() {
    for plain in [Plain::random(5, 9, 2), Plain::random(9, 5, 3)] {
        check(&Device::cpu(), &plain, &plain);
        let x = values(plain.columns, 1);
        assert_fails(measure(&Device::simulated(90), &plain, &x), "this operator");
    }
}

#[test]
fn complaints_count_complex_values() {
    let (cpu, mut entries) = (Device::cpu(), values(6, 1));
    let matrix = DenseMatrix::from_rows(2, 3, &entries).unwrap();
    assert_fails(DenseMatrix::from_rows(2, 2, &entries), "should have 4 values, not 6");
    assert_fails(DenseMatrix::<f64>::from_rows(0, 2, &[]), "0×2, which is empty");
    assert_fails(measure(&cpu, &matrix, &entries), "the signal should have 3 values, not 6");
    assert_fails(matrix.apply(&entries, &mut values(2, 1)), "x should have 3 values, not 6");
    assert_fails(Composed::new(&matrix, &matrix), "takes 3 values, but the inner gives 2");
    let iht = |k, y: &[Value]| Iht::new(k).run_complex(&cpu, &matrix, y);
    assert_fails(iht(4, &entries[..2]), "from 1 to the 3 columns");
    assert_fails(iht(1, &entries), "6 measurements for a matrix of 2 rows");

    entries[4] = Complex::new(1.0, f64::NAN);
    assert_fails(DenseMatrix::from_rows(2, 3, &entries), "1+NaNi at row 1, column 1");
    assert_fails(DenseMatrix::from_columns(2, 3, &entries), "1+NaNi at row 0, column 2");
    assert_fails(back_project(&cpu, &matrix, &entries[3..5]), "at position 1 of the measurements");
    assert_fails(iht(1, &entries[3..5]), "at position 1 of the measurements");
}
