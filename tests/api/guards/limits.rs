//! Each limit takes what is at it and refuses what is past it, and large graphs fit a small stack.

use matgraph::files::{Limits, to_materialx};
use matgraph::{Code, Document, GraphBuilder, Material, Script, ShaderOptions};

use crate::support::{Files, files, on_small_stack, packed, png, shader, toml};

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

const MTLX: &str = "<materialx><gltf_pbr name='s' type='surfaceshader'/></materialx>";
const GLTF: &str = r#"{"asset": {"version": "2.0"}, "materials": [{}]}"#;

#[test]
fn the_size_and_the_punctuation_of_a_file_are_limited() {
    for (name, text, marks) in [
        ("a.mat.toml", "format = 1\n[outputs]\nout = 'uv + 1'", 4),
        ("a.mat.json", r#"{"format": 1, "surface": {}}"#, 3),
        (
            "a.mtlx",
            "<materialx><time name='t'/><output name='o' type='float' nodename='t'/></materialx>",
            4,
        ),
        ("a.gltf", &GLTF.replace("{}", &format!(r#"{{"extras": [{}0]}}"#, "0,".repeat(35))), 11),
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

/// `f0` and so on, of which each uses the one before it twice.
fn doubling_subgraphs(count: usize) -> String {
    let level = |n: usize| {
        let out =
            if n == 0 { "sin(x)".to_owned() } else { format!("f{0}(x = f{0}(x = x))", n - 1) };
        format!("[subgraphs.f{n}]\ninputs = {{ x = 0.0 }}\noutputs = {{ out = '{out}' }}\n")
    };
    (0..count).map(level).collect()
}

#[test]
fn subgraphs_that_double_at_each_level_are_refused_without_being_expanded() {
    let levels = doubling_subgraphs(60);
    assert_refused(&files().toml_document(&format!("{levels}[outputs]\nout = 'f59(x = uv.x)'")));
}

#[test]
fn nodes_and_arrays_can_be_raised_to_their_ceilings() {
    // A use of `fN` expands to 3 × 2^N - 1 nodes.
    let body = format!("{}[outputs]\nout = 'f18(x = 1)'", doubling_subgraphs(19));
    let doubling = files().with("a.mat.toml", format!("format = 1\n{body}"));
    assert_refused(&doubling.loader().load("a.mat.toml"));
    assert_needs(&doubling, "a.mat.toml", |limits, most| limits.nodes = most, (3 << 18) - 1);

    let numbers: Vec<String> = (0..32_768).map(|n| (n % 1000).to_string()).collect();
    let body = format!(
        "[parameters]\nramp = {{ type = 'floatarray', default = [{}] }}
         [outputs]\nout = 'element(in = ramp, index = 32000 + floor(uv.x * 1024))'",
        numbers.join(",")
    );
    assert_refused(&files().toml_document(&body));
    let raised = files().limited(|limits| limits.array_length = 32_768);
    raised.assert_bakes(&raised.toml(&body), |u, _| [(u * 1024.0).min(767.0)]);
}

#[test]
fn a_limit_above_its_ceiling_is_an_error() {
    let ceilings: [(Set, usize); 4] = [
        (|limits, most| limits.file_bytes = most as u64, u32::MAX as usize),
        (|limits, most| limits.nodes = most, 1_000_000),
        (|limits, most| limits.nesting = most, 128),
        (|limits, most| limits.array_length = most, 32_768),
    ];
    for (set, ceiling) in ceilings {
        let loader =
            |most| files().with("a.mtlx", MTLX).limited(|limits| set(limits, most)).loader();
        assert_eq!(loader(ceiling).load("a.mtlx").materials.len(), 1);
        let over = loader(ceiling + 1);
        assert_refused(&over.load("a.mtlx"));
        let help = Some(format!("set it to at most {ceiling}"));
        assert_eq!(over.load_bytes("a.mtlx", MTLX).diagnostics[0].help(), help.as_deref());
        let script = Script::load("a.mtlx", over.resolver().as_ref());
        assert_eq!(script.unwrap_err()[0].help(), help.as_deref());
    }
}

#[test]
fn the_materials_of_a_file_are_limited_together() {
    let shaders: String =
        (0..10).map(|n| format!("<gltf_pbr name='s{n}' type='surfaceshader'/>")).collect();
    let ten = |material: &str| GLTF.replace("{}", &[material; 10].join(","));
    for (name, text) in [
        ("a.mtlx", format!("<materialx>{shaders}</materialx>")),
        ("a.gltf", ten("{}")),
        ("unlit.gltf", ten(r#"{"extensions": {"KHR_materials_unlit": {}}}"#)),
    ] {
        let files = files().with(name, text);
        let size = |material: &Material| {
            material.graph().nodes().count() + material.graph().parameters().len()
        };
        let total: usize = files.loader().load(name).materials.iter().map(size).sum();
        let load =
            |most| files.clone().limited(|limits| limits.punctuation = most).loader().load(name);
        assert_eq!(load(total).materials.len(), 10);
        assert_refused(&load(total - 1));
    }
}

/// Files that each have one kind of nesting, `depth` levels deep, and their names.
fn nested(depth: usize) -> (Files, [&'static str; 11]) {
    let around = |open: &str, middle: &str, close: &str, levels: usize| {
        format!("{}{middle}{}", open.repeat(levels), close.repeat(levels))
    };
    let calls = around("sin(in = ", "1", ")", depth);
    let tables = around(r#"{"op": "sin", "in": "#, "1", "}", depth - 2);
    let mut files = files()
        .with("expression.mat.toml", format!("format = 1\noutputs.out = '{calls}'"))
        .with("tables.mat.json", format!(r#"{{"format": 1, "outputs": {{"out": {tables}}}}}"#))
        .with(
            "values.gltf",
            GLTF.replace("{}", &format!(r#"{{"extras": {}}}"#, around("[", "1", "]", depth - 3))),
        )
        .with(
            "elements.mtlx",
            MTLX.replace("/>", &format!("/>{}", around("<look>", "", "</look>", depth - 1))),
        )
        .with("0.mat.toml", "format = 1\n[surface]")
        .with("0.mtlx", MTLX)
        .with("0.wgsl", "fn g() {}")
        .with(
            "top.wgsl",
            format!("#include \"{}.wgsl\"\nfn f() -> f32 {{ return 1.0; }}", depth - 1),
        )
        .with("custom.mat.toml", "format = 1\ncustom.f = 'top.wgsl'\noutputs.out = 'f()'");
    // The outermost comes first, so that a reader meets each before those that it uses.
    let mut subgraphs = format!("format = 1\noutputs.out = 'f{depth}()'\n");
    let mut definitions =
        format!("<f{depth} name='n' type='float'/><output name='out' type='float' nodename='n'/>");
    let mut heirs = String::from("<nodedef name='d0'/>");
    for n in (1..=depth).rev() {
        let below = n - 1;
        let name = |top: &str, ending: &str| {
            if n == depth { format!("{top}.{ending}") } else { format!("{n}.{ending}") }
        };
        files = files
            .with(&name("parents", "mat.toml"), format!("format = 1\nparent = '{below}.mat.toml'"))
            .with(
                &name("includes", "mtlx"),
                format!("<materialx><xi:include href='{below}.mtlx'/></materialx>"),
            )
            .with(&format!("{n}.wgsl"), format!("#include \"{below}.wgsl\""));
        let op = if n == 1 { "time".to_owned() } else { format!("f{below}") };
        subgraphs += &format!("subgraphs.f{n}.outputs.out = '{op}()'\n");
        definitions += &format!(
            "<nodedef name='d{n}' node='f{n}'><output name='out' type='float'/></nodedef>
             <nodegraph name='g{n}' nodedef='d{n}'><{op} name='n' type='float'/><output name='out' type='float' nodename='n'/></nodegraph>"
        );
        heirs += &format!("<nodedef name='d{n}' inherit='d{below}'/>");
    }
    let deepest = files.clone().limited(|limits| limits.nesting = depth).loader();
    let pack = packed(deepest.load_bytes("a.mat.toml", &subgraphs).into_material().unwrap());
    let files = files
        .with("subgraphs.mat.toml", subgraphs)
        .with("subgraphs.mglib", pack)
        .with("definitions.mtlx", format!("<materialx>{definitions}</materialx>"))
        .with(
            "heirs.mtlx",
            format!("<materialx>{heirs}<output name='out' type='float'/></materialx>"),
        );
    let names = [
        "expression.mat.toml",
        "tables.mat.json",
        "values.gltf",
        "elements.mtlx",
        "parents.mat.toml",
        "includes.mtlx",
        "custom.mat.toml",
        "subgraphs.mat.toml",
        "subgraphs.mglib",
        "definitions.mtlx",
        "heirs.mtlx",
    ];
    (files, names)
}

fn assert_nests(depth: usize) {
    let (files, names) = nested(depth);
    let loader = |most| files.clone().limited(|limits| limits.nesting = most).loader();
    for name in names {
        let faults = loader(depth - 1).load(name).diagnostics;
        assert!(faults.has_errors() && faults[0].code() == Code::Limit, "{name}: {faults}");

        let loader = loader(depth);
        let material =
            loader.load(name).into_material().unwrap_or_else(|faults| panic!("{name}: {faults}"));
        shader(&material).validate(None, &ShaderOptions::default()).unwrap();
        let saved = loader.load_bytes("saved.mat.toml", material.to_toml("saved.mat.toml"));
        assert!(saved.into_material().unwrap() == material, "{name}");
        assert_eq!(to_materialx(&[material], "").is_ok(), name != "custom.mat.toml");
    }
}

#[test]
fn every_kind_of_nesting_is_limited_and_fits_the_stack() {
    assert_nests(6);
    on_small_stack(|| assert_nests(Limits::default().nesting));
    std::thread::Builder::new()
        .stack_size(2 << 20)
        .spawn(|| assert_nests(128))
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn text_that_is_nested_far_past_the_limit_is_refused() {
    on_small_stack(|| {
        let dotted = format!("{{ {}a = ", "a.".repeat(70));
        for (name, text) in [
            ("a.mat.toml", format!("a = {}1{}", dotted.repeat(70), "}".repeat(70))),
            ("a.mat.toml", format!("a = {}", "[".repeat(10_000))),
            ("a.mtlx", format!("<materialx>{}", "<a>".repeat(10_000))),
        ] {
            assert_refused(&files().loader().load_bytes(name, text));
        }
    });
    // The JSON parser goes 512 levels down first, which takes over 1 MiB until it is optimised.
    for name in ["a.mat.json", "a.gltf"] {
        assert_refused(&files().loader().load_bytes(name, "[".repeat(10_000)));
    }
}

#[test]
fn extra_passes_and_attributes_are_limited() {
    let passes = |count| {
        let passes: String = (0..count).map(|n| format!("[passes.p{n}.surface]\n")).collect();
        files().toml_document(&format!("[surface]\n{passes}"))
    };
    assert_eq!(passes(16).materials[0].graph().extra_passes().len(), 16);
    assert_refused(&passes(17));

    let attributes = |count| {
        let more: String = (2..count).map(|n| format!(" own{n}=''")).collect();
        files().loader().load_bytes("a.mtlx", MTLX.replace("/>", &format!("{more}/>")))
    };
    assert_eq!(attributes(100).materials.len(), 1);
    assert_refused(&attributes(101));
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
    assert_eq!(on_small_stack(run), 0.5 + 50_000.0 / 1024.0);
}
