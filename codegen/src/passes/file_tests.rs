//! Tests each pass on files of IR in `tests/`, whose names start with that of the pass.
//!
//! A file has code, a line `---`, and what the pass makes of it. Lines such as `opacity = v3` name the outputs.

use std::fmt::{self, Write};
use std::path::Path;

use matgraph_graph::Script;
use rustc_hash::FxHashMap;

use super::{Goal, PASSES};
use crate::ir::{Code, Inst, Location, ValueId, compact, live, text, verify};
use crate::program::surface::Field;
use crate::{PassSource, ShaderOptions};

/// A pass that gives the neighbouring points itself.
const WITHOUT_QUADS: &str = "@fragment fn fragment() -> @location(0) vec4f {
    return vec4f(mg_surface_gradient(0u, mg_point(), mg_point(), mg_point()).emission, 1.0);
}
@vertex fn vertex() -> @builtin(position) vec4f { return vec4f(); }";

fn read(source: &str) -> (Vec<Inst>, Vec<(Field, ValueId)>) {
    let output = |line: &str| {
        let (name, id) = line.split_once(" = ")?;
        Field::from_name(name).zip(text::read_id(id))
    };
    let values: Vec<&str> = source.lines().filter(|line| output(line).is_none()).collect();
    let insts = text::read(&values.join("\n")).unwrap();
    assert_eq!(verify(&insts), Ok(()));
    (insts, source.lines().filter_map(output).collect())
}

fn print(insts: &[Inst], outputs: &[(Field, ValueId)]) -> String {
    let (insts, ids) = compact(insts, &live(insts, outputs.iter().map(|&(_, id)| id)));
    let mut printed = fmt::from_fn(|f| text::write(&insts, f)).to_string();
    for &(field, id) in outputs {
        writeln!(printed, "{} = v{}", field.info().name, ids[id].0).unwrap();
    }
    printed
}

#[test]
fn each_pass_makes_what_its_files_say() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/passes/tests");
    let files: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    let zeros = FxHashMap::from_iter([(
        Location { segment: 0, word: 0 },
        super::Known::Constant([0.0; 4]),
    )]);
    let script = Script::new("test.wgsl", WITHOUT_QUADS);
    let without_quads = PassSource::new(&script, &ShaderOptions::default(), &[], None).unwrap();
    for &(name, pass) in PASSES {
        let goal = match name {
            "fix_slots" => Goal::Rows(&zeros),
            "settle_inputs" | "neighbours" => Goal::Pass(Some(&without_quads)),
            "lone_vertices" => Goal::Cpu,
            _ => Goal::Material,
        };
        let is_own = |path: &&std::path::PathBuf| {
            path.file_name().unwrap().to_string_lossy().starts_with(name)
        };
        assert!(files.iter().any(|path| is_own(&path)), "`{name}` has no file");
        for path in files.iter().filter(is_own) {
            let file = std::fs::read_to_string(path).unwrap();
            let (before, after) = file.split_once("---").unwrap();
            let (insts, mut named) = read(before);
            let mut outputs = vec![named[0].1; Field::COUNT];
            named.iter().for_each(|&(field, id)| outputs[field.index()] = id);
            let leaves = vec![[0.0; 4]; insts.len()];
            let code = Code { insts: &insts, leaves: &leaves, outputs: &outputs };
            let made = pass(code, goal);
            let made = made.as_ref().map_or(code, |made| made.code());
            assert_eq!(verify(made.insts), Ok(()), "{}", path.display());
            named.iter_mut().for_each(|(field, id)| *id = made.outputs[field.index()]);
            let (made, (expected, outputs)) = (print(made.insts, &named), read(after));
            assert!(made == print(&expected, &outputs), "{} gives:\n{made}", path.display());
        }
    }
}

#[test]
fn the_verifier_refuses_operands_of_the_wrong_type() {
    let leaves = "v0: vec4 = input.tangent\nv1: vec2 = input.uv0\nv2: int = [1]\n\
                  v3: float = [1.0]\nv4: sampler = sampler_slot[0 0 0]\n";
    for (line, is_valid) in [
        ("vec4 = sample v4, v1", true),
        ("vec4 = sample v0, v1", false),
        ("vec4 = add v4, v0", false),
        ("float = add v2, v3", false),
        ("int = bit_xor v2, v2", true),
        ("float = bit_xor v3, v3", false),
        ("int = if_greater v3, v3, v2, v2", true),
        ("int = if_greater v3, v3, v2, v3", false),
        ("int = slot[0 0]", false),
        ("float = element v3, v3", false),
        ("float = carried[0] v3, v3", false),
        ("float = abs v5", false),
    ] {
        let insts = text::read(&format!("{leaves}v5: {line}")).unwrap();
        assert_eq!(verify(&insts).is_ok(), is_valid, "{line}");
    }
}
