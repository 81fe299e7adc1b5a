//! Times one workload on the GPU and on the CPU.

use std::time::Instant;

use anyhow::{Context, Result};
use bench::workloads;
use ptx_launch::Device;
use serde_json::{Value, json};

use crate::Subject;

const RUNS: usize = 5;

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}

pub fn time(Subject { device, gpu, size }: &Subject, name: &str) -> Result<Value> {
    let workload = workloads().into_iter().find(|workload| workload.name == name);
    let job = (workload.with_context(|| format!("there is no workload `{name}`"))?.prepare)(*size)?;
    job.check_parity(device)?;
    let call = |device: &Device| {
        let started = Instant::now();
        job.run(device).map(|_answer| started.elapsed().as_secs_f64())
    };
    let (mut on_device, mut whole_call) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        let (seconds, between_events) = gpu.time(|| call(device))?;
        whole_call.push(seconds?);
        on_device.extend(between_events.map(|time| time.as_secs_f64()));
    }
    let mut result = json!({"input": job.input, "work": job.work.0, "work_unit": job.work.1, "cpu_seconds": call(&Device::cpu())?});
    // How long a simulator takes says nothing about a GPU.
    if !gpu.is_simulated() {
        result["gpu_device_seconds"] = median(on_device).into();
        result["gpu_call_seconds"] = median(whole_call).into();
    }
    Ok(result)
}
