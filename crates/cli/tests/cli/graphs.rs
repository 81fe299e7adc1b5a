use std::fs::File;
use std::process::Stdio;

use approx::assert_abs_diff_eq;
use serde_json::json;

use crate::{DEVICES, Folder, KARATE, Run};

#[test]
fn the_sample_ranks_the_two_leaders_first() {
    for device in DEVICES {
        let folder = Folder::with(&[]);
        let top = folder
            .run(&format!("pagerank KARATE --undirected --top 2 --device {device} --report r.json"))
            .succeeds()
            .column();
        assert_eq!([&top[0].0, &top[1].0], ["34", "1"]);
        assert_abs_diff_eq!([top[0].1, top[1].1][..], [0.100919182, 0.096997285], epsilon = 1e-8);
        let report = folder.json("r.json");
        assert_eq!(
            [&report["vertices"], &report["edges"], &report["converged"]],
            [&json!(34), &json!(78), &json!(true)]
        );
        assert!(report["device"].as_str().unwrap().starts_with(device));
        assert!(
            ["load_seconds", "compute_seconds", "iterations", "residual"].iter().all(|key| report
                [key]
                .as_f64()
                .unwrap()
                > 0.0)
        );
    }
}

#[test]
fn large_ids_come_back_exactly() {
    let folder = Folder::with(&[("g.txt", "7 1000\n1000 9007199254740993\n7 9007199254740993\n")]);
    for device in DEVICES {
        let (ids, scores): (Vec<_>, Vec<_>) = folder
            .run(&format!("pagerank g.txt --device {device}"))
            .succeeds()
            .column()
            .into_iter()
            .unzip();
        assert_eq!(ids, ["7", "1000", "9007199254740993"]);
        assert_abs_diff_eq!(scores[..], [0.197579649, 0.281551000, 0.520869350], epsilon = 1e-8);
    }
}

#[test]
fn a_search_in_each_format() {
    let folder = Folder::with(&[("g.csv", "from,to\n\"Lee, Ann\",bob\nbob,cy\ndee,bob\n")]);
    let search =
        |rest: &str| folder.run(&format!("bfs g.csv --source Lee,~Ann {rest}")).succeeds().stdout;
    for device in DEVICES {
        assert_eq!(
            search(&format!("--device {device}")),
            "vertex,level,parent\n\"Lee, Ann\",0,\nbob,1,\"Lee, Ann\"\ncy,2,bob\ndee,inf,\n"
        );
    }
    assert_eq!(
        search("--source dee --max-depth 1 -o t.npy --report r.json") + &search("-o t.json"),
        ""
    );
    assert_eq!(
        (folder.array("t.npy").to_vec(), &folder.json("r.json")["reached"]),
        (vec![0.0, 1.0, f64::INFINITY, 0.0], &json!(3))
    );
    assert_eq!(folder.json("t.json")[3], json!({"vertex": "dee", "level": null, "parent": null}));
}

#[test]
fn all_pairs_and_a_path() {
    let folder = Folder::with(&[
        ("g.txt", "10 20 2\n10 30 5\n30 20 -4\n"),
        ("cycle.txt", "10 20 2\n30 20 -4\n20 30 3\n"),
    ]);
    for device in DEVICES {
        let path = folder
            .run(&format!("apsp g.txt -o d.npy --path 10 20 --device {device}"))
            .ends(0, "third column is read as a weight");
        assert_eq!(path.stdout, "vertex,distance\n10,0\n30,5\n20,1\n");
        assert_eq!(
            folder.run(&format!("apsp d.npy --device {device}")).succeeds().stdout,
            "0,1,5\ninf,0,inf\ninf,-4,0\n"
        );
        let cycle = folder
            .run(&format!("apsp cycle.txt --device {device}"))
            .ends(1, "0 lies on a cycle of negative length");
        assert!(!cycle.stderr.contains("vertex 10"));
    }
    folder.run("apsp g.txt --path 20 10").ends(0, "no path from 20 to 10");
}

#[test]
fn the_other_jobs_write_ids_and_their_own_keys() {
    let folder = Folder::with(&[("g.txt", "zoe al 2\nal bo 1\nbo zoe 4\ncy di 0\n")]);
    for device in DEVICES {
        let run = |job: &str| {
            folder.run(&format!("{job} g.txt --device {device} --report r.json")).succeeds().stdout
        };
        assert_eq!(
            run("sssp --source al"),
            "vertex,distance,parent\nzoe,5,bo\nal,0,\nbo,1,al\ncy,inf,\ndi,inf,\n"
        );
        assert_eq!(
            run("reach --source zoe --source cy --hops 1"),
            "vertex,zoe,cy\nzoe,1,0\nal,1,0\nbo,0,0\ncy,0,1\ndi,0,1\n"
        );
        assert!(
            run("triangles").starts_with("vertex,triangles,clustering\nzoe,1,0.5\n")
                && folder.json("r.json")["triangles"] == 1
        );
        assert_eq!(run("triangles --total"), "triangles\n1\n");
        assert_eq!(run("components"), "vertex,component\nzoe,zoe\nal,zoe\nbo,zoe\ncy,cy\ndi,cy\n");
        assert_eq!(
            run("communities --iterations 1"),
            "vertex,community\nzoe,al\nal,bo\nbo,al\ncy,di\ndi,cy\n"
        );
        assert_eq!(run("communities"), run("components").replace("component", "community"));
        run("triangles -o t.npy");
        assert_eq!(folder.array("t.npy").shape(), [5, 2]);
    }
}

#[test]
fn options_shape_the_graph() {
    let folder = Folder::with(&[("g.txt", "1 2 3\n2 1 8\n2 2 1\n"), ("v.txt", "9\n")]);
    let info =
        |options: &str| folder.run(&format!("info g.txt {options} -o i.json")).succeeds().stderr;
    assert!(
        info("--undirected --duplicates sum --drop-self-loops --vertices v.txt")
            .contains("1 repeated edges were merged")
    );
    let facts = folder.json("i.json");
    assert_eq!(
        json!([facts["vertices"], facts["edges"], facts["directed"], facts["greatest_weight"]]),
        json!([3, 1, false, 11.0])
    );
    assert_eq!(info("--quiet"), "");
    assert!(
        Run::of(folder.command("info -").stdin(File::open(KARATE).unwrap()))
            .succeeds()
            .stdout
            .starts_with("vertices             34\n")
    );
}

#[test]
fn exit_statuses() {
    let folder = Folder::with(&[("negative.txt", "5 6 -1\n"), ("bad.txt", "1 2\n3\n")]);
    assert_eq!(
        folder.run("pagerank KARATE --max-iterations 2").ends(3, "iteration limit").column().len(),
        34
    );
    folder.run("pagerank KARATE --iterations 2").succeeds();
    folder
        .run("pagerank negative.txt --weighted")
        .ends(1, "from 5 to 6 has the negative weight -1");
    folder.run("pagerank bad.txt").ends(1, "cannot read bad.txt: line 2");
    folder.run("pagerank missing.txt").ends(1, "cannot read missing.txt");
    folder.run("bfs KARATE --source 35").ends(1, "no vertex `35`");
    folder.run("bfs KARATE").ends(2, "--source");
    folder.run("bfs KARATE --source 1 --device gpu").ends(2, "not a device");
    folder.run("bfs KARATE --source 1 -o x.png").ends(2, "cannot write `.png`");
    folder.run("pagerank KARATE --iterations 2 --tolerance 1").ends(2, "cannot be used with");
}

#[test]
fn generated_graphs_read_back_and_a_closed_pipe_ends_quietly() {
    let folder = Folder::with(&[]);
    folder.run("generate grid --rows 200 --columns 300 --weighted -o g.csv").succeeds();
    assert_eq!(
        folder.run("bfs g.csv --source 0").succeeds().column().pop(),
        Some(("59999".into(), 498.0))
    );
    let kronecker = |options: &str| {
        folder.run(&format!("generate kronecker --scale 13 {options}")).succeeds().stdout
    };
    assert!(
        kronecker("--threads 1") == kronecker("--threads 3")
            && kronecker("") != kronecker("--seed 1")
    );

    let mut child = folder
        .command("bfs g.csv --source 0 --quiet")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}
