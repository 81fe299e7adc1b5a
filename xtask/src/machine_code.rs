//! Reads loops out of the machine code that ptxas makes.

use anyhow::{Context, Result};

use crate::nvidia::Ptxas;

/// The opcode of a line such as `/*01a0*/ @!P0 LDS.128 R4, [R0] ;`, without its modifiers.
fn opcode(line: &str) -> Option<&str> {
    let (_address, instruction) = line.trim().strip_prefix("/*")?.split_once("*/")?;
    instruction.split_whitespace().find(|word| !word.starts_with('@'))?.split(['.', ';']).next()
}

/// The label that a branch goes to.
fn target(line: &str) -> Option<&str> {
    Some(line.split_once("`(")?.1.split_once(')')?.0).filter(|_| opcode(line) == Some("BRA"))
}

fn shortest_loop(listing: &str, wanted: &str) -> Option<Vec<String>> {
    let lines: Vec<&str> = listing.lines().map(str::trim).collect();
    let loops = lines.iter().enumerate().filter_map(|(end, line)| {
        let label = format!("{}:", target(line)?);
        let start = lines[..end].iter().position(|line| *line == label)?;
        Some(lines[start..=end].iter().filter_map(|line| opcode(line)).map(str::to_owned).collect())
    });
    loops.filter(|body: &Vec<_>| body.iter().any(|opcode| opcode == wanted)).min_by_key(Vec::len)
}

/// The opcodes of a kernel's shortest loop that uses the opcode `wanted`.
pub fn inner_loop(ptx: &str, sm: u32, wanted: &str) -> Result<Vec<String>> {
    let listing = Ptxas::V13_5.disassemble(ptx, sm)?;
    shortest_loop(&listing, wanted).with_context(|| format!("no loop uses {wanted}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_inner_of_two_nested_loops_is_found() {
        let listing = "
        .L_x_0:
            /*0000*/ MOV R1, 0x10 ;
            /*0010*/ @P1 BRA `(.L_x_2) ;
        .L_x_1:
            /*0020*/ LDS.128 R4, [R0] ;
            /*0030*/ FADD R2, R4, R5 ;
            /*0040*/ @!P0 BRA `(.L_x_1) ;
        .L_x_2:
            /*0050*/ BRA.U UP0, `(.L_x_0) ;";
        assert_eq!(shortest_loop(listing, "FADD").unwrap(), ["LDS", "FADD", "BRA"]);
        assert_eq!(shortest_loop(listing, "MOV").unwrap().len(), 6);
        assert_eq!(shortest_loop(listing, "FMUL"), None);
    }
}
