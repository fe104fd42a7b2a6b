//! Hand-written WGSL: custom nodes, surfaces, and the host's passes.

use matgraph::compiler::compile;
use matgraph::{Code, Diagnostics, Error, Feature, Library, PassDescriptor, Script, wgpu};

use crate::support::stage::{add, assert_color};
use crate::support::{Files, GPU, files};

fn places(faults: &Diagnostics) -> Vec<(Code, String)> {
    let place = |fault: &matgraph::Diagnostic| {
        format!("{}:{}", fault.file().unwrap().display(), fault.place().unwrap().line())
    };
    faults.iter().map(|fault| (fault.code(), place(fault))).collect()
}

#[test]
fn custom_nodes_have_includes_and_keep_their_names_apart() {
    let files = files()
        .with("lib/gain.wgsl", "\u{feff}const GAIN = 3.0; // Old Macs end a line here.\rfn place(x: f32) -> f32 { return x * GAIN; }\r\n")
        .with("lib/triple.wgsl", "#include \"gain.wgsl\"\nfn triple(x: f32) -> f32 { return place(x); }")
        .with("halve.wgsl", "const GAIN = 0.5;\nfn apply(v: vec2f, twice: bool) -> vec2f { return v * select(GAIN, GAIN * GAIN, twice); }");
    let material = files.unlit("vec3(triple(x = uv.x), halve(v = uv, twice = twice))", "[parameters]\ntwice = false\n[custom]\ntriple = 'lib/triple.wgsl'\nhalve = 'halve.wgsl#apply'");
    assert_eq!(
        files
            .loader()
            .load_bytes("test.mat.toml", material.to_toml("test.mat.toml"))
            .into_material()
            .unwrap(),
        material
    );
    let mut renderer = files.renderer();
    let template = add(&mut renderer, &material);
    assert_color(&mut renderer, template, [1.5, 0.25, 0.25]);
    let pipelines = renderer.library.stats().pipelines;
    renderer.library.set_by_name(template, "twice", true).unwrap();
    assert_color(&mut renderer, template, [1.5, 0.125, 0.125]);
    assert_eq!(renderer.library.stats().pipelines, pipelines);
}

#[test]
fn a_hand_written_surface_declares_switches_parameters_and_hooks() {
    let glow = "#parameter power = { default = 2, range = [0, 8] }\n#hook pattern = [1, 1, 1]\n#switch mode = { choices = ['warm', 'cold'], default = 'warm' }\n\
        fn glow(power: f32, pattern: vec3f) -> MgSurface {\n    var s = mg_default_surface();\n\
        #if mode == warm\n    s.emission = pattern * power;\n#else\n    s.emission = pattern.zyx * power;\n#endif\n    return s;\n}";
    let files = files().with("glow.wgsl", glow);
    let mut renderer = files.renderer();
    let template = add(
        &mut renderer,
        &files.toml(
            "[custom]\nglow = 'glow.wgsl'\n[surface]\nmodel = 'glow'\npattern = 'vec3(uv, 0)'",
        ),
    );
    let cold = renderer.library.instantiate(template).unwrap();
    renderer.library.set_by_name(cold, "mode", "cold").unwrap();
    renderer.library.set_by_name(template, "power", 4.0).unwrap();
    assert_color(&mut renderer, template, [2.0, 2.0, 0.0]);
    assert_color(&mut renderer, cold, [0.0, 2.0, 2.0]);
    let names: Vec<_> = renderer
        .library
        .parameters(cold)
        .unwrap()
        .iter()
        .map(|setting| setting.descriptor.parameter.name.to_string())
        .collect();
    assert_eq!(names, ["power", "mode"]);
}

#[test]
fn an_error_in_custom_wgsl_points_at_its_file_and_line() {
    let cases = [
        ("fn helper() -> f32 {\n    return missing;\n}", Code::Shader, "inner.wgsl:2"),
        ("\nfn helper() -> f32 {\n\n    return vec2f();\n}", Code::Shader, "inner.wgsl:4"),
        ("\n\n#if absent\n#endif", Code::UnknownName, "inner.wgsl:3"),
        ("#else", Code::Syntax, "inner.wgsl:1"),
    ];
    for (inner, code, place) in cases {
        let files = files().with("inner.wgsl", inner).with(
            "outer.wgsl",
            "// One.\n#include \"inner.wgsl\"\nfn outer() -> f32 { return helper(); }",
        );
        let faults =
            compile(&files.unlit("outer()", "[custom]\nouter = 'outer.wgsl'")).unwrap_err();
        assert_eq!(places(&faults), [(code, place.to_owned())], "{faults}");
    }
}

const PASS: &str = "#include \"place.wgsl\"\n@fragment\nfn shade(v: Varyings) -> @location(0) vec4f {\n\
    #if quality >= 2 && !fast\n    return mistake;\n#else\n    return vec4f(mg_surface(0u, mg_receive(v)).emission, 1.0);\n#endif\n}";
const PLACE: &str = "struct Vertex {\n@location(0) position: vec3f,\n#if MG_READS_UV1\n@location(1) uv1: vec2f,\n#endif\n}\n\
    struct Varyings {\n@builtin(position) clip: vec4f,\n#varyings 0\n}\n@vertex fn place(vertex: Vertex) -> Varyings {\nvar p = mg_point();\n\
    #if MG_READS_UV1\np.uv1 = vertex.uv1;\n#endif\nvar out: Varyings;\nout.clip = vec4f(vertex.position, 1.0);\nmg_send(&out, p, mg_vertex(0u, p));\nreturn out;\n}";

fn host(files: &Files) -> (Library, PassDescriptor) {
    let mut options = files.options();
    options.shader.features = vec![Feature::integer("quality", 3), Feature::flag("fast")];
    let script = Script::load(
        "pass.wgsl",
        files.clone().with("pass.wgsl", PASS).with("place.wgsl", PLACE).options().resolver.as_ref(),
    )
    .unwrap();
    let buffer = |attributes| wgpu::VertexBufferLayout {
        array_stride: 12,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes,
    };
    let pass = PassDescriptor::new("main", script)
        .vertex_buffer(buffer(&wgpu::vertex_attr_array![0 => Float32x3]))
        .vertex_buffer(buffer(&wgpu::vertex_attr_array![1 => Float32x2]));
    let mut library = Library::new(&GPU.device, &GPU.queue, options);
    library.set_blocking(true);
    (library, pass)
}

#[test]
fn variants_of_a_pass_are_cached_and_their_errors_point_at_the_hosts_line() {
    let (mut library, pass) = host(&files());
    let template = library.add(&files().unlit("1", "")).unwrap();
    let pass = pass.feature("quality", 2);
    let mut counts = |pass: PassDescriptor, format| {
        let pass = library.add_pass(pass.color_target(format))?;
        library.batch(template, pass).map(|_| (library.stats().shaders, library.stats().pipelines))
    };
    let fast = pass.clone().feature("fast", true);
    let bytes = wgpu::TextureFormat::Rgba8Unorm;
    assert_eq!(counts(fast.clone(), bytes).unwrap(), (1, 1));
    assert_eq!(counts(fast.clone(), bytes).unwrap(), (1, 1));
    assert_eq!(counts(fast.clone().samples(4), bytes).unwrap(), (1, 2));
    assert_eq!(counts(fast.clone(), wgpu::TextureFormat::Rgba16Float).unwrap(), (1, 3));
    assert_eq!(counts(fast.clone().feature("quality", 1), bytes).unwrap(), (2, 4));

    let Err(Error::Pipeline(faults)) = counts(pass, bytes) else { panic!("the mistake is missed") };
    assert_eq!(places(&faults), [(Code::Shader, "pass.wgsl:5".to_owned())]);
    for wrong in [
        fast.clone().feature("quality", 4),
        fast.clone().feature("slow", true),
        fast.clone().path("none"),
        fast.samples(3),
    ] {
        assert!(matches!(counts(wrong, bytes), Err(Error::Pipeline(_))));
    }
}

#[test]
fn a_pass_asks_only_for_what_the_material_reads() {
    let (mut library, pass) = host(&files());
    let pass = library.add_pass(pass.color_target(wgpu::TextureFormat::Rgba8Unorm)).unwrap();
    for (color, reads_uv1) in [("vec3(uv, 0)", false), ("vec3(texcoord(index = 1), 0)", true)] {
        let template = library.add(&files().unlit(color, "")).unwrap();
        let inputs = library.inputs(template, pass).unwrap();
        assert_eq!(
            ["uv0", "uv1", "color0"].map(|field| inputs.contains(field)),
            [!reads_uv1, reads_uv1, false]
        );
    }
}
