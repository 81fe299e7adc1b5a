//! Regenerates files in the checkout, or checks that they are up to date.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use xtask::workspace;

/// `files` are paths with what they should hold, or `None` for one that should not exist.
pub fn sync(files: Vec<(PathBuf, Option<String>)>, check: bool, task: &str) -> Result<()> {
    let mut stale = Vec::new();
    for (path, wanted) in files {
        let found = fs::read_to_string(&path).ok();
        if found == wanted {
            continue;
        }
        let same = found
            .iter()
            .zip(&wanted)
            .flat_map(|(a, b)| a.lines().zip(b.lines()))
            .take_while(|(a, b)| a == b);
        stale.push(format!(
            "{}, from line {}",
            path.strip_prefix(workspace())?.display(),
            same.count() + 1
        ));
        match wanted {
            _ if check => {}
            Some(text) => fs::write(&path, text)?,
            None => fs::remove_file(&path)?,
        }
    }
    let list = stale.join("\n  ");
    ensure!(
        !check || stale.is_empty(),
        "out of date:\n  {list}\nrun `cargo xtask {task}`, then review and commit the difference"
    );
    stale.iter().for_each(|file| println!("updated {file}"));
    Ok(())
}
