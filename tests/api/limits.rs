//! Each limit takes what is at it and refuses what is past it, and large graphs fit a small stack.

use matgraph::files::Limits;
use matgraph::packing::Packer;
use matgraph::{Code, Document, GraphBuilder, Material, ShaderOptions};

use crate::support::{Files, files, png, shader, toml};

type Set = fn(&mut Limits, usize);

/// Checks that `needed` is the least value of a limit under which a file loads.
#[track_caller]
fn assert_needs(files: &Files, name: &str, set: Set, needed: usize) {
    let load = |most| files.clone().limited(|limits| set(limits, most)).loader().load(name);
    load(needed).into_material().unwrap_or_else(|faults| panic!("{name}: {faults}"));
    assert_refused(&load(needed - 1));
}

#[track_caller]
pub fn assert_refused(document: &Document) {
    let fault = document.diagnostics.first().expect("it is refused");
    assert!(
        fault.code() == Code::Limit && fault.file().is_some() && fault.help().is_some(),
        "{fault}"
    );
    assert!(document.materials.is_empty());
}

pub fn packed(material: Material) -> Vec<u8> {
    Packer::default().pack(&[("a".into(), material)], None).unwrap().0
}

const MTLX: &str = "<materialx><gltf_pbr name='s' type='surfaceshader'/></materialx>";
const GLTF: &str = r#"{"asset": {"version": "2.0"}, "materials": [{}]}"#;

#[test]
fn the_size_and_the_punctuation_of_a_file_are_limited() {
    for (name, text, marks) in [
        ("a.mat.toml", "format = 1\n[outputs]\nout = 'uv + 1'", 4),
        ("a.mat.json", r#"{"format": 1, "surface": {}}"#, 3),
        ("a.mtlx", MTLX, 3),
        ("a.gltf", GLTF, 2),
    ] {
        let files = files().with(name, text);
        assert_needs(&files, name, |limits, most| limits.file_bytes = most as u64, text.len());
        assert_needs(&files, name, |limits, most| limits.punctuation = most, marks);
    }
    assert_refused(
        &files().toml_document(&format!("[outputs]\nout = '{}1'", "1+".repeat(500_000))),
    );
}

#[test]
fn nodes_and_arrays_are_limited_in_files_and_in_packs() {
    let body = "[parameters]\nramp = { type = 'floatarray', default = [1, 2, 3, 4, 5] }
        [subgraphs.f]\ninputs = { x = 0.0 }\noutputs = { out = 'sin(cos(x))' }
        [outputs]\nout = 'f(x = f(x = element(in = ramp)))'";
    let files = files()
        .with("a.mat.toml", format!("format = 1\n{body}"))
        .with("a.mglib", packed(toml(body)));
    for name in ["a.mat.toml", "a.mglib"] {
        assert_needs(&files, name, |limits, most| limits.nodes = most, 7);
        assert_needs(&files, name, |limits, most| limits.array_length = most, 5);
    }
    assert_refused(&files.toml_document(&body.replace("1, 2,", &"1,".repeat(4094))));
}

#[test]
fn subgraphs_that_double_at_each_level_are_refused_without_being_expanded() {
    let level = |n: usize| {
        let out =
            if n == 0 { "sin(x)".to_owned() } else { format!("f{0}(x = f{0}(x = x))", n - 1) };
        format!("[subgraphs.f{n}]\ninputs = {{ x = 0.0 }}\noutputs = {{ out = '{out}' }}\n")
    };
    let levels: String = (0..60).map(level).collect();
    assert_refused(&files().toml_document(&format!("{levels}[outputs]\nout = 'f59(x = uv.x)'")));
}

#[test]
fn every_kind_of_nesting_is_limited() {
    let mut files = files()
        .with("expression.mat.toml", "format = 1\noutputs.out = '((((((1))))))'")
        .with("tables.mat.json", r#"{"format": 1, "outputs": {"out": {"op": "sin", "in": {"op": "sin", "in": {"op": "sin", "in": {"op": "sin"}}}}}}"#)
        .with("values.gltf", GLTF.replace("[{}]", r#"[{"extras": [[[1]]]}]"#))
        .with("elements.mtlx", MTLX.replace("/>", "/><look><a><b><c><d/></c></b></a></look>"))
        .with("0.mat.toml", "format = 1\n[surface]")
        .with("0.mtlx", MTLX)
        .with("0.wgsl", "fn g() {}")
        .with("top.wgsl", "#include \"5.wgsl\"\nfn f() -> f32 { return 1.0; }")
        .with("custom.mat.toml", "format = 1\ncustom.f = 'top.wgsl'\noutputs.out = 'f()'");
    let mut subgraphs =
        "format = 1\noutputs.out = 'f6()'\nsubgraphs.f1.outputs.out = 'uv'\n".to_owned();
    for (n, below) in (1..=6).zip(0..) {
        files = files
            .with(&format!("{n}.mat.toml"), format!("format = 1\nparent = '{below}.mat.toml'"))
            .with(
                &format!("{n}.mtlx"),
                format!("<materialx><xi:include href='{below}.mtlx'/></materialx>"),
            )
            .with(&format!("{n}.wgsl"), format!("#include \"{below}.wgsl\""));
        subgraphs.extend((n > 1).then(|| format!("subgraphs.f{n}.outputs.out = 'f{below}()'\n")));
    }
    let files = files.with("subgraphs.mat.toml", subgraphs);
    for name in "expression.mat.toml tables.mat.json values.gltf elements.mtlx 6.mat.toml 6.mtlx custom.mat.toml subgraphs.mat.toml".split(' ') {
        assert_needs(&files, name, |limits, most| limits.nesting = most, 6);
    }
}

#[test]
fn a_flood_of_faults_is_cut_short() {
    let keys: String = (0..700).map(|n| format!("key{n} = 1\n")).collect();
    let faults = files().toml_document(&format!("{keys}[surface]")).diagnostics;
    assert_eq!((faults.len(), faults[500].message()), (501, "200 more faults are not listed"));
}

#[test]
fn an_image_past_its_limit_gives_a_warning_and_the_default() {
    let files = files().with("red.png", png(64, &[[255, 0, 0, 255]; 64 * 64]));
    let material =
        files.toml("[outputs]\nout = \"image(file = 'red.png', type = 'float', default = 0.5)\"");
    for (most, shown, warnings) in [(1 << 20, 1.0, 0), (64 * 64 * 4 - 1, 0.5, 1)] {
        let files = files.clone().limited(|limits| limits.image_bytes = most);
        let mut renderer = files.renderer();
        let template = renderer.library.add(&material).unwrap();
        assert_eq!(
            renderer.draw_rig(template, matgraph_render::Rig::Square, 1).unwrap().pixel(0, 0)[0],
            shown
        );
        assert_eq!(
            [renderer.library.take_warnings().len(), files.evaluator(&material).warnings().len()],
            [warnings; 2]
        );
    }
}

#[test]
fn fifty_thousand_nodes_over_stacked_diamonds_compile_on_a_small_stack() {
    let run = || {
        let g = GraphBuilder::new("deep");
        let diamonds = (0..64).fold(g.uv().x(), |n, _| 0.5 * (n + n));
        g.output("out", (0..50_000).fold(diamonds, |n, _| n + 1.0 / 1024.0));
        let material = Material::from(g.finish().unwrap());
        shader(&material).validate(None, &ShaderOptions::default()).unwrap();
        matgraph_render::bake_on_cpu(&files().evaluator(&material), 1).pixel(0, 0)[0]
    };
    assert_eq!(crate::support::on_small_stack(run), 0.5 + 50_000.0 / 1024.0);
}
