//! `complete` on noisy cells, and `separate`.

use std::fmt::Write;

use compressed_sensing::generate::{LowRankProblem, random_positions, sparse_signal};
use formats::Array;

use crate::{DEVICES, Folder};

const TABLE: &str = "who,tea,\"jam, red\",=oil\nann,1,,3\nZoë,2,4,6\n=cy,3,6,9\n";

/// Standard normal values.
fn normal(len: usize, seed: u64) -> Vec<f64> {
    LowRankProblem::new(len, 1, 1, 0, seed).unwrap().left
}

fn product(rows: usize, columns: usize, rank: usize, seed: u64) -> Vec<f64> {
    let LowRankProblem { left, right, .. } =
        LowRankProblem::<f64>::new(rows, columns, rank, 0, seed).unwrap();
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum();
    left.chunks(rank).flat_map(|a| right.chunks(rank).map(move |b| dot(a, b))).collect()
}

fn root_mean_square(errors: impl Iterator<Item = f64>) -> f64 {
    let (squares, count) =
        errors.fold((0.0, 0.0), |(sum, count), error| (sum + error * error, count + 1.0));
    f64::sqrt(squares / count)
}

/// Writes m.npy, with noise of 0.5. Gives the true matrix, and the noisy one.
fn write_noisy(
    folder: &Folder,
    side: usize,
    rank: usize,
    known: usize,
    seed: u64,
) -> [Vec<f64>; 2] {
    let (whole, mut cells) = (product(side, side, rank, seed), vec![f64::NAN; side * side]);
    let places = random_positions(side * side, known, seed).unwrap();
    places
        .into_iter()
        .zip(normal(known, seed + 99))
        .for_each(|(i, by)| cells[i] = whole[i] + 0.5 * by);
    folder.write_array("m.npy", &Array::new(&[side, side], cells.clone()).unwrap());
    [whole, cells]
}

/// Known cells must come back as they were. Gives the error on the others.
fn error_on_unknown(folder: &Folder, options: &str, [whole, cells]: &[Vec<f64>; 2]) -> f64 {
    folder.run(&format!("complete m.npy {options} -o x.npy --report r.json")).succeeds();
    let found = folder.array("x.npy").to_vec::<f64>();
    assert!(found.iter().zip(cells).all(|(found, known)| known.is_nan() || found == known));
    root_mean_square((0..whole.len()).filter(|&i| cells[i].is_nan()).map(|i| found[i] - whole[i]))
}

#[test]
fn noisy_cells_point_to_cv_which_finds_their_rank() {
    let folder = Folder::with(&[]);
    let matrices = write_noisy(&folder, 40, 2, 900, 1);
    assert!(folder.run("complete m.npy --tolerance 1e-2").stderr.contains("--cv"));
    assert!(error_on_unknown(&folder, "--cv --seed 3", &matrices) < 0.3);
    let report = folder.json("r.json");
    assert!(report["rank"] == 2 && report["stop"] == "settled" && report["lambda"].is_f64());
    assert!((0.5..0.65).contains(&report["cv_error"].as_f64().unwrap()));
    assert!(error_on_unknown(&folder, "--lambda 4", &matrices) < 0.5);
    assert!(folder.json("r.json")["lambda"] == 4.0 && folder.json("r.json")["cv_error"].is_null());
    folder.run("complete m.npy --rank 9").ends(0, "support only rank");
    folder.run("complete m.npy --rank 41").ends(1, "from 1 to 40");
    folder.run("complete m.npy --rank 2 --cv").ends(2, "cannot be used with");
    folder.run("complete m.npy --seed 2").ends(2, "--cv");
}

#[test]
fn labels_are_kept_unless_a_released_script_could_be_reading() {
    let folder = Folder::with(&[("t.csv", TABLE), ("n.csv", "ann,1,2\nbob,2,\ncy,3,6\n")]);
    let bare = folder.run("complete t.csv").ends(0, "--labels yes").stdout;
    assert!(bare.starts_with("1,") && bare.ends_with(",3\n2,4,6\n3,6,9\n"));
    assert!(folder.run("complete t.csv --rank 1 --labels no").succeeds().stdout.starts_with("1,"));
    for options in ["--labels yes", "--rank 1 --device sim"] {
        let text = folder.run(&format!("complete t.csv {options}")).succeeds().stdout;
        assert!(text.starts_with("who,tea,\"jam, red\",'=oil\nann,1,"), "{text}");
        assert!(text.ends_with(",3\nZoë,2,4,6\n'=cy,3,6,9\n"), "{text}");
    }
    assert!(folder.run("complete n.csv --rank 1").stdout.starts_with("ann,1,2\nbob,2,"));
    assert!(
        folder
            .run("complete t.csv --rank 1 --columns 4,2")
            .stdout
            .starts_with("who,'=oil,tea\nann,3,1\n")
    );
    folder.run("complete t.csv --rank 1 -o x.npy").succeeds();
    assert_eq!(folder.array("x.npy").shape(), [3, 3]);
}

#[test]
fn every_column_of_labels_stays_in_its_place() {
    let table = "id,tea,town,jam,day\n007,1,Ayr,2,2024-01-05\n012,2,,4,2024-01-06\n020,3,Rye,6,\n";
    let run = Folder::with(&[("t.csv", table)]).run("complete t.csv --rank 1");
    assert_eq!(run.ends(0, "is read as labels").stdout, table);
}

#[test]
fn many_ratings_are_not_listed_whole() {
    let text: String = (0..11_000).map(|i| format!("u{i},i{i},1\n")).collect();
    Folder::with(&[("r.csv", &text)])
        .run("complete r.csv --triplets --rank 2")
        .ends(1, "--predict");
}

/// Ratings from 1 to 5, whose counts by user and by item follow power laws. A tenth is predicted,
/// and must beat the global mean with shrunken means of each row and each column.
fn ratings_beat_their_means([users, items, count]: [usize; 3], all_options: &[&str]) {
    let skewed = |len: usize, seed| {
        let points = normal(count, seed).into_iter().zip(normal(count, seed + 10));
        let uniform = points.map(|(x, y)| (-(x * x + y * y) / 2.0).exp());
        uniform.map(move |draw| (len as f64 * draw.powi(3)) as usize)
    };
    let mut pairs = Vec::from_iter(skewed(users, 1).zip(skewed(items, 2)));
    pairs.sort_unstable();
    pairs.dedup();
    let (of_user, of_item) = (normal(4 * users, 3), normal(4 * items, 4));
    let rated = pairs.iter().zip(normal(pairs.len(), 5)).map(|(&(i, j), noise)| {
        let (user, item) = (&of_user[4 * i..][..4], &of_item[4 * j..][..4]);
        let taste: f64 = (1..4).map(|k| user[k] * item[k]).sum();
        (i, j, (3.5 + 0.4 * (user[0] + item[0] + taste) + 0.6 * noise).round().clamp(1.0, 5.0))
    });
    let (held, known): (Vec<_>, Vec<_>) = rated.partition(|&(i, j, _)| (7 * i + 3 * j) % 10 == 0);
    let [known_text, held_text] = [&known, &held].map(|cells| {
        let mut text = String::from("user,item,rating\n");
        cells.iter().for_each(|(i, j, rating)| writeln!(text, "{i},{j},{rating}").unwrap());
        text
    });
    let folder = Folder::with(&[("r.csv", &known_text), ("p.csv", &held_text)]);

    let mean = known.iter().map(|cell| cell.2).sum::<f64>() / known.len() as f64;
    let mut offsets = [vec![0.0; users], vec![0.0; items]];
    for side in [1, 0, 1, 0] {
        let mut sums = vec![(0.0, 5.0); offsets[side].len()];
        for &(i, j, rating) in &known {
            let sum = &mut sums[[i, j][side]];
            *sum = (sum.0 + rating - mean - offsets[1 - side][[j, i][side]], sum.1 + 1.0);
        }
        offsets[side] = sums.into_iter().map(|(sum, weight)| sum / weight).collect();
    }
    for options in all_options {
        let run =
            folder.run(&format!("complete r.csv --triplets --predict p.csv {options}")).succeeds();
        let found = run
            .stdout
            .lines()
            .skip(1)
            .map(|line| line.rsplit(',').next().unwrap().parse::<f64>().unwrap());
        let scored = Vec::from_iter(found.zip(&held).filter(|(found, _)| !found.is_nan()));
        let ours = root_mean_square(scored.iter().map(|(found, cell)| found - cell.2));
        let means = root_mean_square(
            scored
                .iter()
                .map(|&(_, &(i, j, rating))| mean + offsets[0][i] + offsets[1][j] - rating),
        );
        println!(
            "{users}×{items} ratings, {options}: error {ours:.3}, where the means give {means:.3}"
        );
        assert!(ours < means && 10 * scored.len() > 9 * held.len());
    }
}

#[test]
fn ratings_are_predicted() {
    ratings_beat_their_means([2000, 300, 20_000], &["--rank 6", ""]);
}

#[test]
fn an_id_whose_values_are_all_missing_gets_no_prediction() {
    let folder =
        Folder::with(&[("r.csv", "a,x,1\na,y,2\nb,x,2\nc,x,NA\n"), ("p.csv", "a,y\nc,y\n")]);
    let run = folder.run("complete r.csv --triplets --rank 1 --predict p.csv");
    assert!(run.stdout.ends_with("c,y,NaN\n"), "{run:?}");
    folder.run("complete r.csv --triplets --rank 1 --seed 3").ends(2, "--seed");
}

#[test]
fn both_parts_keep_their_labels() {
    let row = |i: usize| format!("r{i},{}\n", if i == 2 { "1,1,9,1,1,1" } else { "1,1,1,1,1,1" });
    let table = format!("name,a,b,c,d,e,f\n{}", String::from_iter((0..8).map(row)));
    let folder = Folder::with(&[("m.csv", &table), ("gap.csv", "1,2\n3,nan\n")]);
    for device in DEVICES {
        let line =
            format!("separate m.csv --low-rank l.csv --sparse - --report r.json --device {device}");
        let sparse = folder.run(&line).ends(0, "rank 1").stdout;
        assert!(sparse.starts_with("name,a,b,c,d,e,f\nr0,0,0,0,0,0,0\n"), "{sparse}");
        assert!(folder.bytes("l.csv").starts_with(b"name,a,b,c,d,e,f\nr0,"));
        assert!(folder.array("l.csv").values().all(|value| (value - 1.0).abs() < 1e-5));
        let report = folder.json("r.json");
        assert!(report["rank"] == 1 && report["nonzeros"] == 1);
        assert!((report["lambda"].as_f64().unwrap() - 0.125f64.sqrt()).abs() < 1e-12);
    }
    folder.run("separate m.csv --low-rank f.npz --lambda 2").ends(0, "rank 2, and 0 nonzeros");
    assert_eq!(formats::read_npz(&folder.bytes("f.npz")[..]).unwrap()["left"].shape(), [8, 2]);
    folder.run("separate m.csv").ends(2, "--low-rank");
    folder.run("separate m.csv --sparse s.csv -o x.csv").ends(2, "not -o");
    folder.run("separate m.csv --low-rank x.csv --sparse x.csv").ends(2, "the same file");
    folder.run("separate gap.csv --sparse s.csv").ends(1, "NaN at index [1, 1]");
}

mod in_full {
    use super::*;

    #[test]
    #[ignore = "slow: cargo xtask targets"]
    fn noisy_completion_is_as_good_as_least_squares() {
        let folder = Folder::with(&[]);
        for seed in 0..3 {
            let matrices = write_noisy(&folder, 300, 5, 27_000, seed);
            for options in ["--rank 5", "--cv"] {
                let error = error_on_unknown(&folder, options, &matrices);
                println!("noisy completion, {options}: error {error:.3}");
                assert!(error <= 1.1 * 0.177 && folder.json("r.json")["rank"] == 5);
            }
        }
    }

    #[test]
    #[ignore = "slow: cargo xtask targets"]
    fn a_million_ratings_are_predicted() {
        ratings_beat_their_means([6000, 4000, 1_400_000], &["--cv"]);
        ratings_beat_their_means([200_000, 20_000, 1_150_000], &["--rank 6"]);
    }

    #[test]
    #[ignore = "slow: cargo xtask targets"]
    fn gross_errors_are_separated_from_rank_25() {
        let (folder, whole) = (Folder::with(&[]), product(500, 500, 25, 1));
        let signs = sparse_signal::<f64>(whole.len(), whole.len() / 20, 1).unwrap();
        let values = whole.iter().zip(signs).map(|(value, sign)| value + 50.0 * sign);
        folder.write_array("m.npy", &Array::new(&[500, 500], values.collect()).unwrap());
        folder
            .run("separate m.npy --low-rank l.npy --sparse s.npy")
            .ends(0, "rank 25, and 12500 nonzeros");
        let found = folder.array("l.npy");
        let error = root_mean_square(found.values().zip(&whole).map(|(a, b)| a - b))
            / root_mean_square(whole.iter().copied());
        println!("robust PCA: error {error:.1e}");
        assert!(error <= 1e-5);
    }
}
