//! The version floors, against ptxas itself.

use ptx_launch::ptx::{Block, Emitter, Module, Target, ptx_header};
use rayon::prelude::*;
use xtask::nvidia::Ptxas;

/// Every version of PTX from 4.0 on.
const VERSIONS: &str = "4.0 4.1 4.2 4.3 5.0 6.0 6.1 6.2 6.3 6.4 6.5 7.0 7.1 7.2 7.3 7.4 7.5 7.6 7.7 7.8 \
                        8.0 8.1 8.2 8.3 8.4 8.5 8.6 8.7 8.8 9.0 9.1 9.2 9.3 9.4";

/// ptxas accepts the module at its usual and its lowest version, and rejects the one before that.
fn check_floor(module: &Module) {
    let (sm, floor) = (module.target().sm(), module.lowest_version().to_string());
    let before =
        VERSIONS.split_whitespace().take_while(|version| *version != floor).last().unwrap_or("3.2");
    let too_low = module.lowest_text().replacen(&floor, before, 1);
    assert_ne!(Ptxas::knowing(sm).count(), 0);
    for ptxas in Ptxas::knowing(sm) {
        let context = format!("{} for sm_{sm} with ptxas {ptxas:?}", module.entry());
        ptxas.assemble(&module.text(), sm).expect(&context);
        ptxas.assemble(&module.lowest_text(), sm).expect(&context);
        let complaint = ptxas
            .assemble(&too_low, sm)
            .expect_err(&format!("{context} also takes {before}"))
            .to_string();
        assert!(complaint.contains(".version"), "{context}: {complaint}");
    }
}

type Body = fn(&Emitter);

fn probe(sm: u32, body: Body) -> Module {
    Module::build("probe", sm, Block::new(32, 1), body)
}

#[test]
#[ignore = "needs `cargo xtask tools`"]
fn each_target_was_introduced_when_the_table_says() {
    Target::all().collect::<Vec<_>>().par_iter().for_each(|target| {
        let module = probe(target.sm(), |_| {});
        assert!(
            module.lowest_version() == target.introduced()
                && module.text().starts_with(&ptx_header(target.sm()))
        );
        check_floor(&module);
    });
}

#[test]
#[ignore = "needs `cargo xtask tools`"]
fn each_instruction_raises_the_floor_as_far_as_it_must() {
    // Each with the oldest target that has it, where its own floor shows.
    let instructions: [(u32, Body); 6] = [
        (50, |k| _ = k.lane().shuffle(0)),
        (50, |k| _ = k.ballot(k.lane().eq(0))),
        (50, |k| k.warp_barrier()),
        (70, |k| _ = k.pointer_param::<u32>("p").load_relaxed(0)),
        (70, |k| k.shared::<u32>(1).store_relaxed(0, 1)),
        (70, |k| _ = k.pointer_param::<f32>("p").read_only().streaming().load(0)),
    ];
    instructions.into_par_iter().for_each(|(oldest, body)| {
        [oldest, 75, 86, 90, 121].into_iter().for_each(|sm| check_floor(&probe(sm, body)))
    });
}

#[test]
#[ignore = "needs `cargo xtask tools`"]
fn each_kernel_needs_exactly_the_version_that_it_claims() {
    xtask::kernels::all()
        .par_iter()
        .for_each(|kernel| check_floor(&kernel.module(Target::OLDEST_SUPPORTED_SM)));
}

/// So simulating a kernel for one target covers them all.
#[test]
fn only_the_header_depends_on_the_target() {
    for kernel in xtask::kernels::all() {
        let body = |sm| kernel.ptx(sm).strip_prefix(&ptx_header(sm)).map(str::to_owned);
        assert!(
            body(90).is_some() && Target::all().all(|target| body(target.sm()) == body(90)),
            "{}",
            kernel.name()
        );
    }
}
