//! Files large enough for the quick paths: bands of a matrix, and many pieces of plain lines.

use std::collections::BTreeMap;
use std::io::{self, Read};

use formats::{Array, ArrayReader, GraphReader, StoredArray, read_transposed_cfl, write_npz};
use testkit::{assert_fails, scattered};

use crate::arrays::npy;

/// Gives a few bytes at a time, as a pipe may.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.by_ref().take(4099).read(buffer)
    }
}

fn transposed(file: &[u8], is_sized: bool) -> Result<Array, formats::Error> {
    let size = is_sized.then_some(file.len() as u64);
    match ArrayReader::default().read_transposed(Trickle(file), size)? {
        StoredArray::Dense(array) => Ok(array),
        StoredArray::Sparse(_) => panic!("it is sparse"),
    }
}

/// Each value is its own position by rows. They are listed by rows, and by columns.
fn positions(rows: usize, columns: usize) -> [Vec<f64>; 2] {
    let all = || 0..rows * columns;
    [
        all().map(|i| i as f64).collect(),
        all().map(|i| (i % rows * columns + i / rows) as f64).collect(),
    ]
}

#[test]
fn a_matrix_comes_in_either_order_from_either_order() {
    type Encode = fn(&[f64]) -> Vec<u8>;
    let types: [(&str, Encode); 3] = [
        ("<f4", |all| all.iter().flat_map(|&value| (value as f32).to_le_bytes()).collect()),
        (">f8", |all| all.iter().flat_map(|value| value.to_be_bytes()).collect()),
        ("<i4", |all| all.iter().flat_map(|&value| (value as i32).to_le_bytes()).collect()),
    ];
    for (rows, columns) in [(803, 701), (190_001, 3), (9, 17), (1, 5), (0, 4)] {
        let (orders, shape) = (positions(rows, columns), format!("({rows}, {columns})"));
        for (descr, encode) in types {
            for (by_column, stored) in [false, true].into_iter().zip(&orders) {
                let file = npy(descr, by_column, &shape, &encode(stored));
                let array = crate::read_array(&file).unwrap();
                assert!(array.shape() == [rows, columns] && array.to_vec::<f64>() == orders[0]);
                for is_sized in [false, true] {
                    let array = transposed(&file, is_sized).unwrap();
                    assert!(array.shape() == [columns, rows] && array.to_vec::<f64>() == orders[1]);
                }
            }
        }
    }
}

#[test]
fn every_kind_of_file_can_be_transposed() {
    let [by_rows, by_columns] = positions(803, 701);
    let mut archive = Vec::new();
    write_npz(&mut archive, &[("a", &Array::new(&[803, 701], by_rows).unwrap())]).unwrap();
    assert!(transposed(&archive, false).unwrap().into_stored() == Ok(by_columns));

    let text = transposed(b"1 2 3\n4 5 6", true).unwrap();
    assert_eq!(text, Array::new(&[3, 2], vec![1.0, 4.0, 2.0, 5.0, 3.0, 6.0]).unwrap());
    assert_eq!(text.clone().into_stored::<f32>(), Err(text));

    let parts = [1.0f32, 0.0, 2.0, 0.0, 3.0, 0.0, 4.0, 0.0].map(f32::to_le_bytes);
    let array = read_transposed_cfl(&b"# Dimensions\n2 1 2"[..], parts.as_flattened()).unwrap();
    assert_eq!(array.to_vec::<f32>(), [1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn a_matrix_that_is_read_by_bands_must_be_whole() {
    let file = |bytes| npy("<f4", false, "(1000, 1000)", &vec![0; bytes]);
    assert_fails(transposed(&file(3_999_999), true), "4000000 bytes, but the file has 3999999");
    assert_fails(transposed(&file(4_000_001), true), "4000000 bytes, but the file has more");
    assert_fails(transposed(&file(2_000_000), true), "4000000 bytes, but the file has 2000000");
}

/// The least weight of each arc, by the ids of its ends.
type Arcs = BTreeMap<(String, String), f64>;

fn arcs_of(text: &str) -> Arcs {
    let file = GraphReader::default().read(text.as_bytes()).unwrap();
    let id = |vertex| file.ids.get(vertex).unwrap().into_owned();
    let from =
        |from| file.graph.edges_from(from).map(move |(to, weight)| ((id(from), id(to)), weight));
    (0..file.graph.vertex_count() as u32).flat_map(from).collect()
}

#[test]
fn plain_lines_give_what_they_say() {
    // Ids of every length, which fall anywhere in a block of bytes.
    let draws = scattered(3 * 40_000, 1 << 30, 5);
    for (prefix, shortening, separator, line_end, is_weighted) in [
        ("", 0, " ", "\n", false),
        ("", 13, "\t", "\r\n", false),
        ("", 0, ",", "\r\n", true),
        ("", 20, " ", "\n", true),
        ("né", 20, ",", "\n", true),
    ] {
        let id = |draw: u32| format!("{prefix}{}", (draw * 3) >> shortening >> (draw % 29));
        let (mut lines, mut expected) = (Vec::new(), Arcs::new());
        for &[from, to, weight] in draws.as_chunks().0 {
            let weight =
                f64::from(weight >> (weight % 31)) / [1.0, -8.0, 1e3, 1e8][weight as usize % 4];
            let mut fields = vec![id(from), id(to)];
            fields.extend(is_weighted.then(|| weight.to_string()));
            lines.push(fields.join(separator));
            let weight = if is_weighted { weight } else { 1.0 };
            let least = expected.entry((id(from), id(to))).or_insert(weight);
            *least = least.min(weight);
        }
        assert!(arcs_of(&lines.join(line_end)) == expected, "{:?}", &lines[..3]);
    }
}

#[test]
fn one_odd_line_among_plain_ones_is_not_misread() {
    for line_end in ["\n", "\r\n", "\r"] {
        let plain = format!("1 2{line_end}").repeat(70_000);
        let among = |line: &str| format!("{plain}{line}{line_end}1 2{line_end}1 2{line_end}");
        for id in ["07", "4294967296", "1e3", "-1", "+1", "1:", "1/", "12345678x"] {
            let arcs = arcs_of(&among(&format!("3 {id}")));
            assert!(arcs.len() == 2 && arcs.contains_key(&("3".into(), id.into())), "{arcs:?}");
        }
        for line in ["3", "3 ", " 3", "3 4 5", "3 4 5 6", "3\n4", "3\r 4"] {
            assert_fails(GraphReader::default().read(among(line).as_bytes()), "line 70001: ");
        }
    }
}

#[test]
fn any_number_of_threads_finds_the_same_edges_and_the_first_fault() {
    let path: String = (0..200_000).map(|from| format!("{from} {}\n", from + 1)).collect();
    let faulty = format!("{path}7\n{path}8\n\0");
    for threads in [1, 2, 5] {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let graph = GraphReader::default().read(path.as_bytes()).unwrap().graph;
            assert!((0..200_000).all(|from| graph.neighbours(from) == [from + 1]));
            assert_fails(GraphReader::default().read(faulty.as_bytes()), "line 200001: ");
        });
    }
}
