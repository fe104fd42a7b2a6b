//! The WGSL by which a shader reads its pipeline's assumptions.

use std::sync::LazyLock;

use super::{
    Assumptions, IN_FACTS, Is, LIKELY, LIKELY_COAT, NO_BORDERS_OR_TILES, NO_DECODING, STATEMENTS,
    Statement,
};
use crate::program::surface::Field::{self, *};

/// The names that the WGSL library has for sets of assumptions.
pub(crate) static WGSL_CONSTANTS: LazyLock<String> = LazyLock::new(|| {
    let sets = [
        ("KNOWN_FRESNEL", Assumptions::of_fields(&[SpecularFresnel])),
        ("PLAIN_METAL", Assumptions::of_fields(&[MetalFresnel, MetalEdgeColor, MetalF90])),
        ("LIKELY_COAT", LIKELY_COAT),
        ("NO_BORDERS_OR_TILES", NO_BORDERS_OR_TILES),
        ("NO_DECODING", NO_DECODING),
    ];
    let hints = ["LIKELY_FILM", "LIKELY_FUZZ", "LIKELY_ANISOTROPY"].into_iter().zip(&LIKELY[1..]);
    let sets = sets.into_iter().map(|(name, set)| (name, set.facts()));
    sets.chain(hints.map(|(name, (_, hint))| (name, hint.more_facts())))
        .map(|(name, bits)| format!("const MG_{name} = {bits:#x}u;\n"))
        .collect()
});

/// `mg_with_assumptions`, which applies the pipeline's assumptions to a surface.
pub(crate) static WGSL: LazyLock<String> = LazyLock::new(|| {
    let assignment = |&(field, is): &(Field, Is)| {
        let info = field.info();
        let value = match is {
            Is::Default if info.width == 3 => format!("vec3f({})", info.default[0]),
            Is::Default => info.default[0].to_string(),
            Is::Number(number) => number.to_string(),
            Is::Grey => format!("s.{}.xxx", info.name),
            Is::Like(other) => format!("s.{}", other.info().name),
            Is::Flat => "mg_seen_normal(p)".into(),
        };
        format!("s.{} = {value}; ", info.name)
    };
    let line = |(index, Statement { claims, .. }): (usize, &Statement)| {
        let assignments: String = claims.iter().map(assignment).collect();
        let (constant, bit) = match index.checked_sub(IN_FACTS) {
            Some(bit) => ("mg_more_facts", bit),
            None => ("mg_facts", index),
        };
        format!("    if ({constant} & {:#x}u) != 0u {{ {assignments}}}\n", 1u32 << bit)
    };
    let lines: String = STATEMENTS.iter().enumerate().map(line).collect();
    format!(
        "\nfn mg_with_assumptions(surface: MgSurface, p: MgPoint) -> MgSurface {{\n    var s = surface;\n{lines}    return s;\n}}\n"
    )
});
