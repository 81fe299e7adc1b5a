//! `cargo xtask costs`: the simulator's counts against their targets.

use anyhow::Result;
use bench::costs::{self, Row};
use xtask::machine_code::inner_loop;

use crate::generated;

/// The least share of adds and mins in Floyd-Warshall's inner loop.
const USEFUL_PERCENT: usize = 80;

fn print_profile(row: &Row) {
    let profile = &row.profile;
    println!(
        "\n{}: {} launches, {} synchronisations, {} bytes filled or copied",
        row.job, profile.launches, profile.synchronisations, profile.bytes_filled_or_copied
    );
    println!(
        "  {:<32}{:>11}{:>10}{:>11}{:>14}{:>14}{:>7}",
        "entry", "sectors", "atomics", "conflicts", "instructions", "busiest warp", "lanes"
    );
    for (entry, counts) in &profile.counts_by_kernel {
        println!(
            "  {entry:<32}{:>11}{:>10}{:>11}{:>14}{:>14}{:>7.1}",
            counts.sectors,
            counts.atomics,
            counts.bank_conflicts,
            counts.warp_instructions,
            counts.busiest_warp,
            counts.active_lanes()
        );
    }
}

/// Floyd-Warshall's inner loops, by the sign of the weights and the minimum that each uses.
const MIN_PLUS_LOOPS: [(&str, &str); 2] =
    [("any weights", "FMNMX"), ("no negative weight", "VIMNMX3")];

/// The adds and mins in the loop that uses this minimum, and all its machine instructions.
fn min_plus_instructions(minimum: &str) -> Result<[usize; 2]> {
    let opcodes = inner_loop(&crate::assemble::find("fw_rest")?.ptx(90), 90, minimum)?;
    let useful = opcodes.iter().filter(|opcode| ["FADD", minimum].contains(&opcode.as_str()));
    Ok([useful.count(), opcodes.len()])
}

pub fn report(profile: bool, check: bool) -> Result<()> {
    let mut rows = costs::table()?;
    let mut table = format!("{}\n", Row::HEADER);
    table.extend(rows.iter().map(|row| format!("{row}\n")));
    for (weights, minimum) in MIN_PLUS_LOOPS {
        let [useful, all] = min_plus_instructions(minimum)?;
        table += &format!(
            "| Floyd-Warshall's inner loop, {weights} | adds and mins | {useful} | {all} machine instructions | {}% | {USEFUL_PERCENT}% |\n",
            100 * useful / all
        );
    }
    print!("{table}");
    if profile {
        rows.dedup_by(|a, b| a.job == b.job);
        rows.iter().for_each(print_profile);
    }
    generated::sync_tables("docs/gpu-costs.md", &[table], check, "costs")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs `cargo xtask tools`"]
    fn floyd_warshall_s_inner_loop_is_nearly_all_adds_and_mins() {
        for (weights, minimum) in MIN_PLUS_LOOPS {
            let [useful, all] = min_plus_instructions(minimum).unwrap();
            assert!(100 * useful >= USEFUL_PERCENT * all, "{weights}: {useful} of {all}");
        }
    }
}
