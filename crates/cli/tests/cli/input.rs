//! The options for text files, and the limits under a cap on memory.

use crate::Folder;

#[test]
fn options_settle_what_a_file_leaves_open() {
    let folder =
        Folder::with(&[("g.txt", "x:y:minutes\nb:a:2\n"), ("v.csv", "value\n1,5\n2,25\n")]);
    folder.run("sssp g.txt --source a").ends(1, "--delimiter");
    let paths = folder.run("sssp g.txt --source a --delimiter : --columns y,x,minutes");
    assert_eq!(paths.succeeds().stdout, "vertex,distance,parent\na,0,\nb,2,a\n");

    folder.run("threshold v.csv --soft 0").ends(1, "--delimiter ';'");
    assert_eq!(
        folder.run("threshold v.csv --soft 0 --delimiter ;").succeeds().stdout,
        "1.5\n2.25\n"
    );
    let second = folder.run("threshold v.csv --soft 0 --delimiter , --columns 2");
    assert_eq!(second.ends(0, "line 1 is passed over as a title").stdout, "5\n25\n");
    folder
        .run("threshold v.csv --soft 0 --delimiter ; --header no")
        .ends(1, "`value` is not a number");
    folder.run("info g.txt --delimiter ab").ends(2, "one character");
}

#[test]
fn the_measurements_can_have_options_of_their_own() {
    let folder = Folder::with(&[("A.csv", "2,0\n0,4\n"), ("y.csv", "7,8\n0,6\n1,0\n")]);
    let recover = |options: &str| {
        folder.run(&format!("recover --method omp --sparsity 1 --matrix {options}"))
    };
    let own =
        recover("A.csv --measurements y.csv --measurements-header yes --measurements-columns 2");
    assert_eq!(own.ends(0, "a 2×2 matrix, and 2×1 measurements").stdout, "3\n0\n");
    recover("A.csv --measurements A.csv --columns 2").ends(0, "in A.csv, --columns takes 1 of 2");
}

#[cfg(target_os = "linux")]
#[test]
fn what_does_not_fit_in_memory_is_refused() {
    let market = |rest| format!("%%MatrixMarket matrix coordinate pattern general\n{rest}\n1 1\n");
    let folder = Folder::with(&[
        ("vertices.mtx", &market("900000000 900000000 1")),
        ("edges.mtx", &market("9 9 900000000")),
        ("square.mtx", &market("30000 30000 1")),
        ("sparse.mtx", &market("11000000 11000000 1")),
        ("g.gr", "p sp 900000000 0\n"),
        ("g.graph", "900000000 0\n"),
    ]);
    for (job, message) in [
        ("sparsewarp info vertices.mtx", "900000000 vertices and 1 edges would need 72.0 GB"),
        ("sparsewarp info edges.mtx", "more memory than is free"),
        ("sparsewarp triangles sparse.mtx", "more memory than is free"),
        ("(printf PK; yes) | sparsewarp reconstruct -", "more memory than is free"),
        ("sparsewarp info g.gr", "more memory than is free"),
        ("sparsewarp info g.graph", "more memory than is free"),
        ("sparsewarp threshold square.mtx --soft 1", "a 30000×30000 array would need 7.2 GB"),
        ("yes 1 2 | sparsewarp info -", "more memory than is free"),
        ("yes 1 2 3 4 5 6 7 8 | sparsewarp threshold - --soft 1", "more memory than is free"),
        ("yes | tr -d '\\n' | sparsewarp info -", "longer than the limit"),
    ] {
        let script = format!("ulimit -v 500000; {job} --threads 2 --device cpu");
        crate::Run::of(&mut folder.shell(&script)).ends(1, message);
    }
}
