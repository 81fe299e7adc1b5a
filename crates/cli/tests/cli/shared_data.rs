//! Real graphs, against values from NetworkX, igraph and SciPy.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::Value;

use crate::{Folder, Run};

const GRAPHS: [&str; 6] = [
    "wiki-Vote.txt",
    "facebook_combined.txt",
    "netscience.mtx",
    "chesapeake.mtx",
    "zenios.mtx",
    "marvel-unimodal-edges.csv",
];

fn text(id: &Value) -> String {
    id.as_str().map_or(id.to_string(), str::to_owned)
}

fn check(device: &str, most_vertices_for_all_pairs: u64) {
    let data =
        std::env::var("SPARSEWARP_TEST_DATA").expect("SPARSEWARP_TEST_DATA names the folder");
    let data = std::path::absolute(data).unwrap().join("graphs");
    let expected: Value =
        serde_json::from_slice(&std::fs::read(data.join("expected.json")).unwrap()).unwrap();
    for name in GRAPHS {
        let (expected, folder) = (&expected["graphs"][name], Folder::with(&[]));
        let (direction, source) = (
            if expected["directed"] == true { "" } else { "--undirected" },
            text(&expected["source"]).replace(' ', "~"),
        );
        let run = |job: &str| {
            let line =
                format!("{job} {direction} --drop-self-loops --device {device} --report r.json");
            Run::of(folder.command(&line).arg(data.join(name))).succeeds()
        };

        let levels = run(&format!("bfs --source {source}")).column();
        let sizes = (0..)
            .map(|level| levels.iter().filter(|row| row.1 == f64::from(level)).count())
            .take_while(|&size| size > 0);
        assert_eq!(Value::from_iter(sizes), expected["bfs"]["level_sizes"], "{name}");
        let report = folder.json("r.json");
        assert_eq!(
            [&report["vertices"], &report["edges"], &report["reached"]],
            [&expected["vertices"], &expected["edges"], &expected["bfs"]["reached"]]
        );

        for (key, options) in [
            ("top10", String::new()),
            ("personalised_top10", format!("--personalize {source}")),
            ("weighted_top10", "--weighted".into()),
        ] {
            let Some(top) = expected["pagerank"][key].as_array() else { continue };
            let scores = run(&format!("pagerank {options}")).column();
            for entry in top {
                assert_abs_diff_eq!(
                    scores.iter().find(|row| row.0 == text(&entry[0])).unwrap().1,
                    entry[1].as_f64().unwrap(),
                    epsilon = 1e-9
                );
            }
            assert!(
                scores.iter().filter(|row| row.1 > top[9][1].as_f64().unwrap() + 1e-9).count() < 10
            );
        }

        if expected["vertices"].as_u64().unwrap() <= most_vertices_for_all_pairs {
            run("apsp -o d.npy");
            let (distances, expected) =
                (folder.array("d.npy").to_vec::<f64>(), &expected["all_pairs"]);
            let finite = || distances.iter().copied().filter(|distance| distance.is_finite());
            assert_eq!(finite().count(), expected["finite_pairs"]);
            assert_relative_eq!(
                finite().sum::<f64>(),
                expected["sum"].as_f64().unwrap(),
                max_relative = 1e-6
            );
            assert_relative_eq!(
                finite().fold(0.0, f64::max),
                expected["max"].as_f64().unwrap(),
                max_relative = 1e-6
            );
        }
    }
}

#[test]
#[ignore = "needs SPARSEWARP_TEST_DATA"]
fn on_the_cpu() {
    check("cpu", 4100);
}

#[test]
#[ignore = "needs SPARSEWARP_TEST_DATA"]
fn on_the_simulator() {
    check("sim", 400);
}
