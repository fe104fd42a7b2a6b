//! Snapshots of all that the compiler makes, so that a change to it can be read as a diff.
//!
//! They show change, and prove nothing right: the tests with pixels do that. To accept new ones,
//! run with `INSTA_UPDATE=always`, and read what changed.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use matgraph::compiler::{Assignment, Compiled, Planner, Shader, compile_for};
use matgraph::files::DirectoryResolver;
use matgraph::{Diagnostics, Loader, ShaderOptions, Tier};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const FOLDERS: [&str; 4] =
    ["examples/materials", "examples/gallery", "examples/post", "tests/api/snapshots/inputs"];

/// One file, with those of its materials that compile.
struct Subject {
    name: String,
    messages: Diagnostics,
    materials: Vec<(String, Compiled)>,
}

static OPTIONS: LazyLock<ShaderOptions> =
    LazyLock::new(|| matgraph_render::shader_options(ShaderOptions::default()));

static SUBJECTS: LazyLock<Vec<Subject>> = LazyLock::new(|| {
    let loader = Loader::new(Arc::new(DirectoryResolver::new(ROOT)));
    let paths = FOLDERS.into_iter().flat_map(files_in).filter(|path| loader.recognizes(path));
    paths.map(|path| Subject::load(&loader, &path)).collect()
});

/// The library's WGSL, which snapshots leave out: its own files show its changes.
static LIBRARY: LazyLock<String> = LazyLock::new(|| {
    let read = |path: PathBuf| std::fs::read_to_string(Path::new(ROOT).join(path)).unwrap();
    ["codegen/src/script/library", "codegen/src/script/library/software"]
        .into_iter()
        .flat_map(files_in)
        .map(read)
        .collect::<String>()
        .replace('\r', "")
});

/// In order, and relative to the project, so that no message has a path of one machine.
fn files_in(folder: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(Path::new(ROOT).join(folder)).unwrap().map(Result::unwrap);
    let mut paths: Vec<PathBuf> = entries
        .filter(|entry| entry.path().is_file())
        .map(|entry| format!("{folder}/{}", entry.file_name().display()).into())
        .collect();
    paths.sort();
    paths
}

impl Subject {
    fn load(loader: &Loader, path: &Path) -> Subject {
        let document = loader.load(path);
        let mut messages = document.diagnostics;
        let mut materials = Vec::new();
        for material in document.materials {
            match compile_for(&material, &OPTIONS) {
                Ok(compiled) => {
                    messages.extend(compiled.warnings().iter().cloned());
                    materials.push((material.name().to_owned(), compiled));
                }
                Err(errors) => messages.extend(errors),
            }
        }
        messages.tidy();
        let name = path.file_name().unwrap().to_str().unwrap().split('.').next().unwrap();
        Subject { name: name.to_owned(), messages, materials }
    }
}

fn all_materials() -> impl Iterator<Item = &'static (String, Compiled)> {
    SUBJECTS.iter().flat_map(|subject| &subject.materials)
}

fn plan(budget: Option<usize>) -> Vec<Assignment> {
    let compiled: Vec<&Compiled> = all_materials().map(|(_, compiled)| compiled).collect();
    Planner::new(&OPTIONS, budget).assign(&compiled)
}

/// The paragraphs of a shader that are generated for it.
fn generated_wgsl(shader: &Shader, options: &ShaderOptions) -> String {
    let wgsl = shader.wgsl(None, options).unwrap();
    let is_common = |paragraph: &str| {
        LIBRARY.contains(paragraph.trim())
            || ["struct MgPoint", "struct MgSurface", "MgTarget_"]
                .iter()
                .any(|common| paragraph.contains(common))
    };
    wgsl.split_inclusive("\n\n").filter(|paragraph| !is_common(paragraph)).collect()
}

fn assert_snapshot(name: &str, text: &str) {
    insta::with_settings!({ snapshot_path => "expected", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

#[test]
fn each_material_has_its_messages_ir_bytecode_and_wgsl() {
    assert!(all_materials().count() >= 25);
    for subject in SUBJECTS.iter() {
        let mut text = format!("== Messages\n{}\n", subject.messages);
        for (name, compiled) in &subject.materials {
            let alone = Planner::new(&OPTIONS, None).supersets(false).assign(&[compiled]).remove(0);
            let bytecode = match alone.bytecode(&OPTIONS) {
                (bytecode, None) => bytecode.to_string(),
                (_, Some(refusal)) => format!("None, as {refusal}\n"),
            };
            for (part, listing) in [
                ("preshader", compiled.preshader_listing()),
                ("program", compiled.program().to_string()),
                ("bytecode", bytecode),
                ("WGSL", generated_wgsl(alone.shader(), &OPTIONS)),
            ] {
                writeln!(text, "== {name}: {part}\n{listing}").unwrap();
            }
        }
        assert_snapshot(&subject.name, &text);
    }
}

#[test]
fn the_materials_have_their_plan_with_and_without_a_budget() {
    let mut text = String::new();
    for budget in [None, Some(8), Some(2)] {
        writeln!(text, "== Budget: {budget:?}").unwrap();
        // Shaders get numbers, since any change to a program changes its key.
        let mut shaders = Vec::new();
        for ((name, _), assignment) in all_materials().zip(plan(budget)) {
            let key = assignment.shader().key();
            if !shaders.contains(&key) {
                shaders.push(key);
            }
            let number = shaders.iter().position(|&known| known == key).unwrap();
            let pipeline =
                assignment.specialization().map_or("general".into(), |bits| format!("{bits:#x}"));
            writeln!(text, "{name}: shader {number}, {pipeline}: {}", assignment.explanation())
                .unwrap();
        }
    }
    assert_snapshot("plans", &text);
}

#[test]
fn shared_shaders_have_their_wgsl() {
    let shader_of = |wanted: &str, budget| {
        let at = all_materials().position(|(name, _)| name == wanted).unwrap();
        plan(budget)[at].shader().clone()
    };
    let superset = shader_of("Textured", None);
    for tier in [Tier::Bindless, Tier::Portable, Tier::Downlevel] {
        let mut options = OPTIONS.clone();
        options.tier = tier;
        assert_snapshot(
            &format!("superset_{tier:?}").to_lowercase(),
            &generated_wgsl(&superset, &options),
        );
    }
    let few: Vec<&Compiled> = all_materials().map(|(_, compiled)| compiled).take(3).collect();
    let switch = Planner::new(&OPTIONS, Some(1)).supersets(false).assign(&few).remove(0);
    assert!(switch.explanation().contains("a switch"));
    assert_snapshot("switch", &generated_wgsl(switch.shader(), &OPTIONS));
    assert_snapshot("interpreter", &generated_wgsl(&Shader::interpreter(), &OPTIONS));
}
