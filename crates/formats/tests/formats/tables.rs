//! Tables with named columns, svmlight files, and lists of a value for each name.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use formats::{ArrayReader, Error, StoredArray, Table, write_npy};
use testkit::assert_fails;

fn read(text: &str) -> Result<Table, Error> {
    ArrayReader::default().read_table(text.as_bytes(), &["y"], true)
}

/// Its names and its values, row by row.
fn contents(table: &Table) -> (String, Vec<f64>) {
    let (columns, values) = match &table.values {
        StoredArray::Dense(array) => (array.shape()[1], array.to_vec()),
        StoredArray::Sparse(matrix) => {
            let mut values = vec![0.0; matrix.rows * matrix.columns];
            matrix.entries.iter().for_each(|&(i, j, value)| values[i * matrix.columns + j] = value);
            (matrix.columns, values)
        }
    };
    (Vec::from_iter((0..columns).map(|j| table.name(j))).join(" "), values)
}

#[test]
fn every_column_of_numbers_is_read_but_an_unnamed_index() {
    for (text, names, note) in [
        ("id,y\n1,2.5\n3,4", "id y", ""),
        ("index,y\n1,2.5\n3,4", "index y", ""),
        ("0,y\n1,2.5\n3,4", "0 y", ""),
        ("Trial 7\n\nt;y\n1;2,5\n3;4", "t y", "is passed over as a title"),
        (",a,y\n0,1,2.5\n1,3,4", "a y", "column 1 has no name"),
        ("Unnamed: 0,a,y\n0,1,2.5\n1,3,4", "a y", "column 1 has no name"),
        ("\"a\" \"y\"\n\"1\" 1 2.5\n\"2\" 3 4", "a y", "column 1 has no name"),
        ("a,town,y\n1,\"Bath, Avon\",2.5\n3,,4", "a y", "the column `town` is text"),
        ("day,a,y\n2024-01-05,1,2.5\n2024-01-06,3,4", "a y", "the column `day` is text"),
    ] {
        let table = read(text).unwrap();
        assert_eq!(contents(&table), (names.to_owned(), vec![1.0, 2.5, 3.0, 4.0]), "{text}");
        let notes = table.notes.join("\n");
        assert!(
            table.has_header && notes.contains(note) && notes.is_empty() == note.is_empty(),
            "{notes}"
        );
    }
}

#[test]
fn columns_can_be_chosen_and_are_numbered_without_a_header() {
    let (reader, text) = (ArrayReader::default(), "a,b,y\n1,,2\n3,?,4".as_bytes());
    let expected = ("a y".to_owned(), vec![1.0, 2.0, 3.0, 4.0]);
    assert_eq!(contents(&reader.read_table(text, &["y", "a"], false).unwrap()), expected);
    assert_eq!(
        contents(&reader.clone().columns(["a"]).read_table(text, &["y"], true).unwrap()),
        expected
    );
    let mut npy = Vec::new();
    write_npy(&mut npy, &[2, 2], &expected.1).unwrap();
    for file in [&npy[..], b"1 2\n3 4"] {
        let table = reader.read_table(file, &["2"], true).unwrap();
        assert_eq!(
            (contents(&table), table.has_header),
            (("1 2".to_owned(), expected.1.clone()), false)
        );
    }
}

#[test]
fn a_fault_in_a_table_is_placed() {
    for (text, complaint) in [
        ("a,y\n1,2\n,4", "line 3: column 1 (`a`): the value is missing"),
        ("a,y\n1,2\n3,NA", "line 3: column 2 (`y`): the value is missing"),
        ("a,y\n1,2\n3", "line 3: column 2 (`y`): the value is missing"),
        ("a,y\n1,2\nnan,4", "line 3: column 1 (`a`): the value is missing"),
        ("a,y\n1,2\ninf,4", "`inf` is infinite"),
        ("a,y\n1,2\n2,3\nl,4", "line 4: column 1 (`a`): `l` is not a number"),
        ("a,y\n1,yes\n3,no", "line 2: column 2 (`y`): `yes` is not a number"),
        ("a,y\n1,2\n3,4,5", "line 3: there are 3 fields"),
        ("a,y\n1,2\nTotal,2", "a row of totals"),
        ("a,a,y\n1,2,3", "columns 1 and 2 are both named `a`"),
        ("a,Y\n1,2", "no column is named `y`, but one is named `Y`"),
        ("1.5,2\n3,4", "with no header they are 1 to 2"),
        ("a,y\n", "no rows"),
        ("", "no rows"),
    ] {
        assert_fails(read(text), complaint);
    }
}

#[test]
fn svmlight_keeps_its_own_numbers() {
    let from_one = "# made by hand\n-1\n+2.5 qid:7 3:4 1:2 # a: b\r\n\n0 2:1e1\n";
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(from_one.as_bytes()).unwrap();
    let (packed, from_zero) = (packed.finish().unwrap(), "-1 2:0\n2.5 0:2 2:4\n0\t1:10");
    for (file, names) in
        [(from_one.as_bytes(), "1 2 3"), (&packed, "1 2 3"), (from_zero.as_bytes(), "0 1 2")]
    {
        let table = ArrayReader::default().read_table(file, &[], true).unwrap();
        assert_eq!(contents(&table), (names.to_owned(), vec![0., 0., 0., 2., 0., 4., 0., 10., 0.]));
        assert_eq!(table.targets, Some(vec![-1.0, 2.5, 0.0]));
    }
    let long = read(&Vec::from_iter((0..60_000).map(|i| format!("{i} 1:{i}\n"))).concat()).unwrap();
    assert_eq!(Some(contents(&long).1), long.targets);
    for (text, complaint) in [
        ("1 1:2\n2 1:3 1:4", "line 2: feature 1 is given twice"),
        ("1 1:2\n2 1:", "line 2: feature 1: a number is missing"),
        ("1 1:nan", "line 1: feature 1: `nan` is not finite"),
        ("1 -1:2", "`-1:2` is not index:value"),
        ("1 1:2\n1:3", "line 2: the target"),
        ("1,2 1:2", "several labels"),
    ] {
        assert_fails(read(text), complaint);
    }
}

#[test]
fn a_list_goes_by_order_or_by_name() {
    let (reader, names) = (ArrayReader::default(), ["a", "b c", "7"]);
    let mut npy = Vec::new();
    write_npy(&mut npy, &[3], &[0.0, 1.5, 2.0]).unwrap();
    assert_eq!(reader.read_numbers_for(&npy[..], &names).unwrap(), [0.0, 1.5, 2.0]);
    for text in [
        "0\n1.5\n2",
        "weight\n0\n1.5\n2\n",
        "0 1.5 2",
        "7,2\na,0\nb c,1.5",
        "feature;weight\n7;2\na;0\nb c;1,5",
        "b c,7,a\n1.5,2,0",
        ",0\n0,0\n1,1.5\n2,2",
        ",feature,weight\n0,7,2\n1,a,0\n2,b c,1.5",
    ] {
        assert_eq!(
            reader.read_numbers_for(text.as_bytes(), &names).unwrap(),
            [0.0, 1.5, 2.0],
            "{text}"
        );
    }
    for text in ["u\nv\nu", "group\nu\nv\nu", "b c,v\na,u\n7,u"] {
        assert_eq!(reader.read_labels_for(text.as_bytes(), &names).unwrap(), ["u", "v", "u"]);
    }
    for text in ["t,u,v,u", "t\nu\nv\nu"] {
        assert_fails(reader.read_labels_for(text.as_bytes(), &names), "if `t` is a header");
    }
    for (text, complaint) in [
        ("", "there are 0 values, but 3 are needed"),
        ("1\n2\n3\n4", "there are 4 values"),
        ("1\nx\n3", "line 2: `x` is not a number"),
        ("a,1\n7,2", "no value for `b c`"),
        ("a,1\nd,2\n7,2", "line 2: nothing is named `d`"),
        ("a,1\n7,2\na,2", "line 3: `a` is given twice"),
    ] {
        assert_fails(reader.read_numbers_for(text.as_bytes(), &names), complaint);
    }
}
