//! `cargo xtask hardware`: the records of runs on real GPUs, and the table of architectures.

mod results;
mod steps;
mod targets;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ptx_launch::ptx::Target;
use serde_json::Value;
use xtask::{kernels, workspace};

use crate::assemble::{COMMON_TARGETS, supported_targets};
use crate::generated;

/// The newest version of a record that can be read.
const FORMAT_VERSION: u64 = 1;

struct Record {
    sm: u32,
    json: Value,
}

fn record_path(sm: u32) -> PathBuf {
    workspace().join(format!("docs/records/sm_{sm}.json"))
}

impl Record {
    fn parse(text: &str) -> Result<Self> {
        let json: Value = serde_json::from_str(text)?;
        let version = json["format_version"].as_u64().context("it has no format version")?;
        ensure!(
            version <= FORMAT_VERSION,
            "its format version is {version}, and only {FORMAT_VERSION} is known"
        );
        let on_hardware = json["kind"] == "hardware"
            && json["gpu"].as_str().is_some_and(|gpu| !gpu.contains("simulated"));
        ensure!(on_hardware, "it was not made on a real GPU");
        ensure!(
            json["kernels"].is_object() && json["steps"].is_array(),
            "it lacks its kernels or its steps"
        );
        let sm = json["sm"].as_u64().and_then(|sm| sm.try_into().ok()).context("it has no SM")?;
        Ok(Self { sm: Target::for_sm(sm).sm(), json })
    }

    fn read(path: &Path) -> Result<Self> {
        let parsed =
            fs::read_to_string(path).map_err(Into::into).and_then(|text| Self::parse(&text));
        parsed.with_context(|| format!("cannot use the record {}", path.display()))
    }

    /// The kernels whose text is not what ran, new ones included.
    fn changed_kernels(&self) -> Vec<String> {
        kernels::all()
            .into_iter()
            .filter(|kernel| self.json["kernels"][kernel.name()] != kernels::hash(kernel))
            .map(|kernel| kernel.name())
            .collect()
    }

    fn summary(&self) -> String {
        let text = |key: &str| self.json[key].as_str().unwrap_or("unknown");
        let steps = self.json["steps"].as_array().map_or(&[][..], Vec::as_slice);
        let passed = steps.iter().filter(|step| step["status"] == "passed").count();
        let cut_short = if self.json["finished"] == true { "" } else { ", then it was cut short" };
        let link = format!("[{}](records/sm_{}.json)", text("gpu"), self.sm);
        format!("{link} at {}: {passed} of {} steps passed{cut_short}", text("commit"), steps.len())
    }
}

fn table(records: &[Record]) -> String {
    let mut table = "| Target | PTX version | Assembled | Simulated | Run on hardware |\n|---|---|---|---|---|\n".to_owned();
    for sm in supported_targets() {
        let target = Target::for_sm(sm);
        let version = target.tier().max(target.introduced());
        let assembled = if COMMON_TARGETS.contains(&sm) { "in CI" } else { "in the full sweep" };
        let record =
            records.iter().find(|record| record.sm == sm).map_or("no".to_owned(), Record::summary);
        table += &format!("| {target} | {version} | {assembled} | yes | {record} |\n");
    }
    table
}

pub fn update(import: Option<&Path>, check: bool) -> Result<()> {
    if let Some(source) = import {
        let record = Record::read(source)?;
        fs::create_dir_all(record_path(record.sm).with_file_name(""))?;
        fs::write(record_path(record.sm), format!("{:#}\n", record.json))?;
        print!("{}\n{}\n", results::times(&record.json), results::sweeps(&record.json));
    }
    let paths = supported_targets().map(record_path).filter(|path| path.exists());
    let records = paths.map(|path| Record::read(&path)).collect::<Result<Vec<_>>>()?;
    if records.is_empty() {
        println!("there is no record: no kernel has run on hardware");
    }
    for record in &records {
        let changed = record.changed_kernels();
        println!("sm_{}: {} kernels have changed since the record", record.sm, changed.len());
        changed.iter().for_each(|name| println!("  {name}"));
    }

    let hopper = records.iter().find(|record| record.sm == 90).map(|record| &record.json);
    let tables = [table(&records), results::targets(hopper.unwrap_or(&Value::Null))];
    generated::sync_tables("docs/hardware.md", &tables, check, "hardware")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn record(change: impl FnOnce(&mut Value)) -> Result<Record> {
        let mut json = json!({
            "format_version": 1, "kind": "hardware", "gpu": "Example", "sm": 80, "commit": "abc", "finished": true,
            "kernels": kernels::hashes(), "steps": [{"status": "passed"}, {"status": "failed"}],
        });
        change(&mut json);
        Record::parse(&json.to_string())
    }

    #[test]
    fn a_record_shows_which_kernels_have_changed() {
        assert!(record(|_| {}).unwrap().changed_kernels().is_empty());
        let older = record(|json| {
            json["kernels"]["bfs_pull"] = "0".into();
            json["kernels"].as_object_mut().unwrap().remove("tv_grad");
        });
        assert_eq!(older.unwrap().changed_kernels(), ["bfs_pull", "tv_grad"]);
    }

    #[test]
    fn a_record_counts_only_for_its_own_target() {
        let table = table(&[record(|_| {}).unwrap()]);
        let run: Vec<_> = table.lines().skip(2).filter(|row| !row.ends_with("| no |")).collect();
        assert_eq!(
            run,
            [
                "| sm_80 | 8.0 | in CI | yes | [Example](records/sm_80.json) at abc: 1 of 2 steps passed |"
            ]
        );
    }

    #[test]
    fn simulated_and_future_records_are_refused() {
        assert!(record(|json| json["kind"] = "simulated".into()).is_err());
        assert!(record(|json| json["gpu"] = "simulated GPU".into()).is_err());
        assert!(record(|json| json["format_version"] = 2.into()).is_err());
    }
}
