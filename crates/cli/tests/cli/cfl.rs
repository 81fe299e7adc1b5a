//! BART's pairs of files.

use std::fs::File;

use compressed_sensing::complex::Complex;

use crate::Folder;

impl Folder {
    /// Writes `NAME.hdr` and `NAME.cfl`.
    pub fn write_cfl(&self, name: &str, shape: &[usize], values: &[Complex<f32>]) {
        let create = |end| File::create(self.0.path().join(format!("{name}.{end}"))).unwrap();
        formats::write_cfl(create("hdr"), create("cfl"), shape, values).unwrap();
    }

    pub fn cfl(&self, name: &str) -> formats::Array {
        let [header, values] = ["hdr", "cfl"].map(|end| self.bytes(&format!("{name}.{end}")));
        formats::read_cfl(&header[..], &values[..]).unwrap()
    }
}

fn folder_with_pair() -> Folder {
    let folder = Folder::with(&[("graph.txt", "1 2")]);
    folder.write_cfl("x", &[2], &[Complex::new(3.0, 4.0); 2]);
    folder
}

#[test]
fn a_job_on_real_values_refuses_a_pair_by_any_of_its_names() {
    let folder = folder_with_pair();
    for line in ["denoise x.cfl --lambda 1", "complete x.hdr", "info x"] {
        folder.run(line).ends(1, "BART's complex arrays, which this job cannot take");
    }
    folder.run("pagerank graph.txt -o y.cfl").ends(2, "cannot write `.cfl`");
    folder.run("generate grid --rows 2 --columns 2 -o y.cfl").ends(2, "written as `.cfl`");
}

#[test]
fn no_output_destroys_either_file_of_a_pair() {
    let folder = folder_with_pair();
    for input in ["x", "x.cfl", "./x.hdr"] {
        for output in ["-o x.cfl", "-o x.hdr", "--report x.hdr", "--report ./x.cfl"] {
            folder.run(&format!("threshold {input} --soft 1 {output}")).ends(2, "destroy");
        }
    }
    folder.run("threshold x --soft 1 -o y.cfl --report y.hdr").ends(2, "replace the other");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("graph.txt", folder.0.path().join("y.hdr")).unwrap();
        folder.run("threshold graph.txt --soft 1 -o y.cfl").ends(2, "destroy the input");
    }
    assert_eq!(folder.cfl("x").to_complex::<f32>(), [Complex::new(3.0, 4.0); 2]);
}
