//! Arrays of text as people save them.

use formats::ArrayReader;
use testkit::assert_fails;

use crate::read_array;

/// The rows, between semicolons.
fn rows(reader: &ArrayReader, text: &str) -> String {
    let array = reader.read(text.as_bytes()).unwrap_or_else(|error| panic!("{text:?}: {error}"));
    let values: Vec<String> = array.to_vec::<f64>().iter().map(f64::to_string).collect();
    values.chunks(array.shape()[1]).map(|row| row.join(" ")).collect::<Vec<_>>().join("; ")
}

#[test]
fn one_matrix_however_it_is_saved() {
    for text in [
        "1.5,2,3\n4,5,6\n",
        "# note\r\n 1.5  2\t3\r\n\r\n4 5 6e0",
        "1,5;2;3\n4;5;6,0;\n",
        "1,5 2 3\n4 5,0 6\n",
        "1.5;2;3\n4;5;6",
        "1.5\t2\t3\n4 5\t6",
        "x,y,z\n0.15D1,2,3\n,,\n4,5,6",
        ",0,1,2\n0,1.5,2,3\n1,4,5,6",
        "Unnamed: 0,a,b,c\n0,1.5,2,3\n1,4,5,6",
        "name,a,b,c,day\nann,1.5,2,3,2024-01-02\nbob,4,5,6,2024-01-03",
        ",Unnamed: 0,a,b,c\n0,0,1.5,2,3\n1,1,4,5,6",
        "id,a,b,c,Time (s)\n7,1.5,2,3,0.1\n9,4,5,6,0.2",
        "sep=;\n1,5;2;3\n4;5;6",
        "Report of 2024,,\n,,\n1.5,2,3\n4,5,6",
        "My matrix; version 2\nx,y,z\n(m),(m),(kg)\n1.5,2,3\n4,5,6",
        "2024 results\n1.5,2,3\n4,5,6",
        ",1.5,2,3\n,4,5,6",
    ] {
        assert_eq!(rows(&ArrayReader::default(), text), "1.5 2 3; 4 5 6", "{text:?}");
    }
    let spellings = "inf,-Inf,+Infinity,1.#INF,−∞\nNaN,nan,-nan,1.#QNAN,-nan(ind)";
    assert_eq!(
        rows(&ArrayReader::default(), spellings),
        "inf -inf inf inf -inf; NaN NaN NaN NaN NaN"
    );
}

#[test]
fn one_column_of_decimal_commas_is_never_silently_two() {
    let default = ArrayReader::default;
    assert_eq!(rows(&default(), "1,5\n2,05\n3"), "1.5; 2.05; 3");
    assert_eq!(rows(&default(), "\"1,5\"\n\"2,25\""), "1.5; 2.25");
    assert_eq!(rows(&default(), "x,y\n1,5\n2,25"), "1 5; 2 25");
    assert!(read_array(&b"1,5\n2,25"[..]).unwrap().notes()[0].contains("--delimiter ';'"));
    for (text, one_column) in [("value\n1,5\n2,25", "1.5; 2.25"), ("1,5\n3", "1.5; 3")] {
        assert_fails(
            read_array(text.as_bytes()),
            "`1,5` may be one number or two: give --delimiter",
        );
        assert_eq!(rows(&default().delimiter(Some(';')), text), one_column);
    }
}

#[test]
fn doubts_name_the_option_that_settles_them() {
    let default = ArrayReader::default;
    for (text, message, reader, expected) in [
        ("0,1,2\n.5,1,1", "--header yes", default().header(Some(true)), "0.5 1 1"),
        ("0,1,2\n.5,1,1", "--header no", default().header(Some(false)), "0 1 2; 0.5 1 1"),
        ("x,2020\n1.5,2", "--header yes", default().header(Some(true)), "1.5 2"),
        (",2019,2020\nx,2,3", "--header yes", default().header(Some(true)), "2 3"),
        ("name,1,2\nx,2.5,3", "--header yes", default().header(Some(true)), "2.5 3"),
        ("a b\n0 5 6\n1 7 8", "--columns 2-3", default().columns(["2-3"]), "5 6; 7 8"),
        ("t,v\n1,2\n-,3", "--columns", default().columns(["V"]), "2; 3"),
    ] {
        assert_fails(read_array(text.as_bytes()), message);
        assert_eq!(rows(&reader, text), expected);
    }
    for text in ["x,y\n1,2\nTotal,2", "name,x\nann,1\nTotal,1"] {
        assert_fails(read_array(text.as_bytes()), "line 3: `Total` starts a row of totals");
    }
}

#[test]
fn numbers_that_may_be_labels_are_never_silently_data() {
    for (text, note) in [
        ("name,2019,2020\nx,2,3\ny,4,5", "line 1 is read as data: give --header yes"),
        ("0,5\n1,6\n2,5", "column 1 is read as data: --columns can leave it out"),
    ] {
        let array = read_array(text.as_bytes()).unwrap();
        assert!(array.notes().iter().any(|found| found.starts_with(note)), "{array:?}");
    }
    let (pivot, holes) = (",101,102\n1,,5\n7,4,", ArrayReader::default().missing_as_nan(true));
    assert_fails(holes.read(pivot.as_bytes()), "line 1: this row may be data, or a header");
    assert_eq!(rows(&holes.header(Some(true)), pivot), "NaN 5; 4 NaN");
    assert_eq!(rows(&ArrayReader::default(), "s,t\n1,9\n2,8"), "1 9; 2 8");
    assert_fails(read_array(b"y\n-\n2\n3"), "line 2: column 1: `-` is not a number");
}

#[test]
fn empty_cells_can_be_nan() {
    let reader = ArrayReader::default().missing_as_nan(true);
    for text in [
        ",2,3\n,,\n4,5,",
        "\t2\t3\n\t\t\n4\t5\t",
        "?,2,3,\nNA,,nan,\n4,5,,",
        "a;b;c\n;2;3\n;;\n4;5;",
        "? 2 3\n? ? ?\n4 5 #N/A",
    ] {
        assert_eq!(rows(&reader, text), "NaN 2 3; NaN NaN NaN; 4 5 NaN", "{text:?}");
    }
    assert_eq!(
        rows(&reader, "%%MatrixMarket matrix coordinate real general\n1 2 1\n1 2 0"),
        "NaN 0"
    );
    assert_eq!(rows(&reader, ",0,\n1,,1\n0,1,1"), "NaN 0 NaN; 1 NaN 1; 0 1 1");
    assert_eq!(rows(&reader, ",0,1\n1,,1\n1,1,0"), "NaN 0 1; 1 NaN 1; 1 1 0");
    assert_fails(reader.read(&b"1,2,3\n4,5"[..]), "line 2: there are 2 values");
}
