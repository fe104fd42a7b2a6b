//! Mutates our own files. None may cause a panic, and whatever loads must give valid WGSL,
//! and be saved as text that loads as an equal material.
//!
//! Each target takes a few hundred inputs. `MATGRAPH_FUZZ_SECONDS` makes it go on for so long, and
//! `MATGRAPH_FUZZ_SEED` picks other inputs. One that fails is saved.

mod blend;
mod images;
mod mutate;
mod packs;
mod usd;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::LazyLock;
use std::time::Instant;

use fastrand::Rng;
use matgraph::compiler::{Evaluator, PassSource, Planner, Point, Shader, compile};
use matgraph::files::{MemoryResolver, to_materialx};
use matgraph::graph::NodeDef;
use matgraph::{Feature, Loader, Material, Script, ShaderOptions, Texture};
use serde_json::json;

use crate::support::{files, pixel_png};

const QUICK_INPUTS: usize = 200;
/// Inputs that load are mutated further, and so many are kept.
const MOST_KEPT: usize = 200;
const MOST_BYTES: usize = 1 << 15;

/// Every node, port and type.
static WORDS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let defs = NodeDef::builtin_names().filter_map(NodeDef::builtin);
    let names = defs.flat_map(|def| {
        def.ports()
            .iter()
            .map(|port| port.name().to_owned())
            .chain([def.name().to_owned()])
            .collect::<Vec<_>>()
    });
    let types = "float integer boolean string filename color3 color4 vector2 vector3 vector4 matrix33 matrix44 floatarray BSDF EDF surfaceshader multioutput";
    names.chain(types.split(' ').map(String::from)).collect()
});

fn setting(name: &str) -> Option<u64> {
    std::env::var(name)
        .ok()
        .map(|text| text.parse().unwrap_or_else(|error| panic!("{name}: {error}")))
}

/// `check` gives whether an input loads.
fn fuzz(
    name: &str,
    seeds: Vec<Vec<u8>>,
    mutate: impl Fn(&mut Rng, &[u8], &[u8]) -> Vec<u8>,
    check: impl Fn(&[u8]) -> bool,
) {
    let seed = setting("MATGRAPH_FUZZ_SEED").unwrap_or(0);
    let seconds = setting("MATGRAPH_FUZZ_SECONDS");
    let mut rng = Rng::with_seed(seed);
    let start = Instant::now();
    let mut kept = seeds.clone();
    let (mut tried, mut loaded, mut failed) = (0, 0, Vec::new());
    while failed.len() < 20
        && seconds.map_or(tried < QUICK_INPUTS, |most| start.elapsed().as_secs() < most)
    {
        let mut input = rng.choice(&kept).unwrap().clone();
        for _ in 0..=rng.u8(..4).saturating_sub(1) {
            let other = rng.choice(&seeds).unwrap();
            input = mutate(&mut rng, &input, other);
        }
        tried += 1;
        match catch_unwind(AssertUnwindSafe(|| check(&input))) {
            Ok(false) => {}
            Ok(true) => {
                loaded += 1;
                kept.extend((input.len() < MOST_BYTES).then_some(input));
                if kept.len() > seeds.len() + MOST_KEPT {
                    kept.swap_remove(rng.usize(seeds.len()..kept.len()));
                }
            }
            Err(_) => {
                let path = Path::new(env!("CARGO_TARGET_TMPDIR"))
                    .join(format!("fuzz-{seed}-{tried}.{name}"));
                std::fs::write(&path, input).unwrap();
                eprintln!("that was {}", path.display());
                failed.push(path);
            }
        }
    }
    eprintln!("{name}: {tried} inputs, of which {loaded} loaded");
    assert!(failed.is_empty(), "these fail: {failed:#?}");
    assert!(loaded > tried / 50, "too few inputs get past the parser");
}

fn fuzz_text(
    name: &str,
    seeds: impl IntoIterator<Item = impl Into<String>>,
    check: impl Fn(&str) -> bool,
) {
    let words: Vec<&str> = WORDS.iter().map(String::as_str).collect();
    let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
    let seeds = seeds.into_iter().map(|seed| seed.into().into_bytes()).collect();
    fuzz(
        name,
        seeds,
        |rng, input, other| mutate::text(rng, &text(input), &text(other), &words).into(),
        |input| check(&text(input)),
    );
}

/// Takes each material through all that needs no GPU, and gives whether any compiled.
fn check(loader: &Loader, name: &str, bytes: impl AsRef<[u8]>) -> bool {
    let document = loader.load_bytes(name, bytes);
    assert!(document.failed == 0 || document.diagnostics.to_string().contains("error["));
    let checked = document.materials.iter().take(3);
    checked.filter(|material| check_material(loader, name, material)).count() > 0
}

fn check_material(loader: &Loader, name: &str, material: &Material) -> bool {
    let Ok(compiled) = compile(material).map_err(|faults| faults.to_string()) else {
        return false;
    };
    let options = ShaderOptions::default();
    let own = Shader::from(compiled.program().clone());
    let merged = Planner::new(&options, Some(1)).assign(&[&compiled]).remove(0);
    for shader in
        [&own].into_iter().chain(Some(&**merged.shader()).filter(|merged| **merged != own))
    {
        shader.validate(None, &options).unwrap_or_else(|faults| panic!("{faults}"));
    }
    if let Ok(evaluator) = Evaluator::new(material, &MemoryResolver::default()) {
        let [surface, ..] = evaluator.shade_quad(&[(); 4].map(|()| Point::default()));
        assert!(surface.iter().flat_map(|field| field.1).all(|x| x.is_finite()));
    }
    let text = material.to_toml("saved.mat.toml");
    // A pack holds its WGSL and its composites itself, so saved text has no file to name for them.
    let has_wgsl = text.contains("[custom]") || material.graph().shader().is_some();
    let has_composite = material.textures().any(Texture::is_composite);
    let is_pack = name.ends_with(".mglib");
    if !(is_pack && (has_wgsl || has_composite)) {
        let saved = loader.load_bytes("saved.mat.toml", &text).into_material();
        let saved = saved.unwrap_or_else(|errors| panic!("{errors}\n{text}"));
        // An instance in a pack or a stage has no parent file, so its values are saved as the
        // graph's defaults.
        let is_flattened =
            (is_pack || name.ends_with(".usd")) && saved.to_toml("saved.mat.toml") == text;
        assert!(saved == *material || is_flattened, "{text}");
    }
    true
}

fn examples() -> Vec<Material> {
    let loader = Loader::default();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/materials");
    loader.find(&[folder]).iter().flat_map(|file| loader.load(&file.path).materials).collect()
}

#[test]
fn expressions() {
    fuzz_text("expression", include_str!("expressions.txt").lines(), |expression| {
        let file = json!({
            "format": 1,
            "parameters": {
                "k": 0.5, "tint": "#ff8000", "map": { "type": "texture" }, "grid": { "type": "matrix33" },
                "ramp": { "type": "color3array", "default": [[1, 0, 0], [0, 1, 0]] },
            },
            "switches": { "on": true, "style": { "choices": ["dim", "bright"], "default": "dim" } },
            "globals": { "wind": [1, 0, 0], "scene": { "type": "texture" } },
            "object": { "team": 1.0 },
            "outputs": { "out": expression },
        });
        check(&files().loader(), "a.mat.json", file.to_string())
    });
}

#[test]
fn native_files() {
    let seeds = examples().into_iter().map(|material| material.to_toml("a.mat.toml"));
    let files = files().with("halved.wgsl", include_str!("../../../format1/halved.wgsl"));
    fuzz_text(
        "mat.toml",
        seeds.chain([include_str!("../../../format1/base.mat.toml").into()]),
        |text| check(&files.loader(), "a.mat.toml", text),
    );
}

#[test]
fn preprocessor() {
    let mut options = ShaderOptions::default();
    options.features = vec![Feature::flag("on"), Feature::choice("mode", &["warm", "cold"])];
    fuzz_text("wgsl", include_str!("scripts.txt").split("\n\n"), |text| {
        drop(
            PassSource::new(&Script::new("pass.wgsl", text), &options, &[], None)
                .map_err(|faults| faults.to_string()),
        );
        let files = files().with("f.wgsl", text).with("inner.wgsl", "const GAIN = 2.0;");
        check(
            &files.loader(),
            "a.mat.toml",
            "format = 1\ncustom.f = 'f.wgsl'\noutputs.out = 'f(x = uv.x)'",
        )
    });
}

#[test]
fn materialx() {
    let exported = examples().into_iter().flat_map(|material| to_materialx(&[material], "a.mtlx"));
    let seeds = exported
        .filter(|text| text.len() < 6000)
        .chain(include_str!("documents.txt").split("\n\n").map(String::from));
    fuzz_text("mtlx", seeds, |text| check(&files().loader(), "a.mtlx", text));
}

#[test]
fn gltf() {
    let files = files().with("images.bin", pixel_png([9; 4]));
    let seeds = include_str!("models.txt").split("\n\n");
    fuzz_text("gltf", seeds, |text| check(&files.loader(), "a.gltf", text));
}
