//! The simulator's side of `cargo xtask costs`. It prints a Markdown table, a blank line, and then
//! each job's counts kernel by kernel.

use bench::costs::{self, Row};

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

fn main() -> anyhow::Result<()> {
    let mut rows = costs::table()?;
    println!("{}", Row::HEADER);
    rows.iter().for_each(|row| println!("{row}"));
    rows.dedup_by(|a, b| a.job == b.job);
    rows.iter().for_each(print_profile);
    Ok(())
}
