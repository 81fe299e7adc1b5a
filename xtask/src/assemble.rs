//! `cargo xtask assemble` and `cargo xtask inspect`

use anyhow::{Context, Result, ensure};
use ptx_launch::ptx::{Module, Target};
use rayon::prelude::*;
use xtask::kernels;
use xtask::nvidia::{Ptxas, Resources};

/// The targets that CI assembles for. Only the older ptxas, which is stricter in places, knows sm_70.
pub const COMMON_TARGETS: [u32; 8] = [70, 75, 80, 86, 89, 90, 100, 120];

pub fn supported_targets() -> impl Iterator<Item = u32> {
    Target::all().map(Target::sm).filter(|&sm| sm >= Target::OLDEST_SUPPORTED_SM)
}

pub fn every_kernel(all: bool) -> Result<()> {
    let targets: Vec<u32> =
        supported_targets().filter(|sm| all || COMMON_TARGETS.contains(sm)).collect();
    let mut jobs = Vec::new();
    for (kernel, &sm) in
        kernels::all().into_iter().flat_map(|kernel| targets.iter().map(move |sm| (kernel, sm)))
    {
        let module = kernel.module(sm);
        for (i, ptxas) in Ptxas::knowing(sm).take(if all { 2 } else { 1 }).enumerate() {
            jobs.push((kernel.name(), sm, ptxas, module.text()));
            jobs.extend((all && i == 0).then(|| (kernel.name(), sm, ptxas, module.lowest_text())));
        }
    }
    let failures = jobs.par_iter().filter_map(|(name, sm, ptxas, text)| {
        let fault = match ptxas.assemble(text, *sm) {
            Ok(Resources { spilled_bytes: 0, .. }) => return None,
            Ok(Resources { spilled_bytes, .. }) => format!("spills {spilled_bytes} bytes"),
            Err(error) => format!("{error:#}"),
        };
        Some(format!("{name} for sm_{sm} with ptxas {ptxas:?}: {fault}"))
    });
    let failures: Vec<String> = failures.collect();
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    println!("{} modules assemble without spills, for the SMs {targets:?}", jobs.len());
    Ok(())
}

fn resources(module: &Module) -> Result<Resources> {
    let sm = module.target().sm();
    Ptxas::knowing(sm).next().context("no ptxas knows this target")?.assemble(&module.text(), sm)
}

pub fn list(name: &str, sm: u32) -> Result<()> {
    let module = kernels::find(name)?.module(sm);
    let sm = module.target().sm();
    let ptxas = Ptxas::knowing(sm).next().context("no ptxas knows this target")?;
    print!("{}", ptxas.disassemble(&module.text(), sm)?);
    Ok(())
}

pub fn inspect(name: Option<&str>, sm: u32) -> Result<()> {
    let Some(name) = name else {
        println!(
            "{:<36}{:>8}{:>8}{:>8}{:>7}{:>8}{:>11}{:>8}",
            "entry", "version", "target", "params", "block", "shared", "registers", "spills"
        );
        let modules: Vec<Module> = kernels::all().iter().map(|kernel| kernel.module(sm)).collect();
        for (module, used) in
            modules.iter().zip(modules.par_iter().map(resources).collect::<Result<Vec<_>>>()?)
        {
            let (version, target) = (module.version().to_string(), module.target().to_string());
            let (parameters, threads) = (module.parameters().count(), module.block().threads());
            let (entry, shared, Resources { registers, spilled_bytes }) =
                (module.entry(), module.shared_bytes(), used);
            println!(
                "{entry:<36}{version:>8}{target:>8}{parameters:>8}{threads:>7}{shared:>8}{registers:>11}{spilled_bytes:>8}"
            );
        }
        return Ok(());
    };
    let module = kernels::find(name)?.module(sm);
    let parameters: Vec<_> =
        module.parameters().map(|(name, ty)| format!("{name}: {ty}")).collect();
    let ([x, y], Resources { registers, spilled_bytes }) =
        (module.block().shape(), resources(&module)?);
    println!("entry       {}", module.entry());
    println!("version     {} (at least {})", module.version(), module.lowest_version());
    println!("target      {}", module.target());
    println!("parameters  {}", parameters.join(", "));
    println!("block       {x}×{y}");
    println!("shared      {} bytes", module.shared_bytes());
    println!("registers   {registers}");
    println!("spills      {spilled_bytes} bytes");
    Ok(())
}
