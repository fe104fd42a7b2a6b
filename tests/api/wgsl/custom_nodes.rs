//! What a hand-written node can take, give and call.

use matgraph::compiler::compile;
use matgraph::{Code, Library, Material, Pack};

use super::screen::{draw, fragment_pass};
use crate::support::{GPU, assert_close, files, packed};

const EMISSION: &str = "return vec4f(mg_surface(material, p).emission, 1.0);";

/// The emission of a material as it is, saved and packed, in a pass with these declarations.
fn assert_emits(material: &Material, declarations: &str, expected: [f32; 3]) {
    let pack = Pack::from_bytes("a.mglib", packed(material.clone())).unwrap();
    let from_pack = pack.material("test").unwrap();
    let saved = files().loader().load_bytes("a.mat.toml", from_pack.to_toml("a.mat.toml"));
    let mut library = Library::new(&GPU.device, &GPU.queue, files().options());
    let pass = fragment_pass(&mut library, declarations, EMISSION);
    for material in [material, &from_pack, &saved.into_material().unwrap()] {
        let instance = library.add(material).unwrap().into();
        let frame = draw(&GPU, &mut library, instance, pass, [1, 1]);
        assert_close(&frame.pixel(0, 0)[..3], &expected, 1e-3);
    }
}

fn material(code: &str, color: &str, rest: &str) -> Material {
    files().with("f.wgsl", code).unlit(color, &format!("{rest}\n[custom]\nf = 'f.wgsl'"))
}

#[test]
fn a_node_takes_matrices() {
    let code = "fn f(a: mat3x3f, b: mat4x4<f32>, c: mat3x2f) -> vec3f {
        return vec3f((a * vec3f(1, 0, 0)).y, (b * vec4f(0, 0, 0, 1)).x, (c * vec3f(1, 1, 1)).x);
    }";
    let parameters = "[parameters]
        a = { type = 'matrix33', default = [[1, 2, 3], [4, 5, 6], [7, 8, 9]] }
        b = { type = 'matrix44', default = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [5, 6, 7, 1]] }
        c = { type = 'uvtransform', default = { scale = 3, offset = [0.5, 0] } }";
    assert_emits(&material(code, "f(a = a, b = b, c = c)", parameters), "", [2.0, 5.0, 3.5]);
    assert_emits(&material(code, "f()", ""), "", [0.0, 0.0, 1.0]);
}

#[test]
fn an_unsigned_argument_keeps_the_bits_of_a_negative_integer() {
    let code = "fn f(a: u32, b: i32, c: u32) -> vec3f { return vec3f(f32(a >> 28u), f32(-b), f32(c & 6u)); }";
    let material = material(
        code,
        "f(a = -1, b = -4, c = seed)",
        "[parameters]\nseed = { type = 'integer', default = 13 }",
    );
    assert_emits(&material, "", [15.0, 4.0, 4.0]);
}

#[test]
fn each_member_of_a_struct_is_an_output_of_one_call() {
    let files = files()
        .with("cell.wgsl", "struct Other { a: f32 }\nstruct Cell { id: i32, /* , */ offset: vec2f, is_odd: bool, }")
        .with("f.wgsl", "#include \"cell.wgsl\"
            fn f(x: f32) -> Cell { return Cell(i32(x), vec2f(fract(x), 2.0), i32(x) % 2 == 1); }");
    let material = files.unlit(
        "vec3(cell.id, cell.offset.x + cell.offset.y, select(0.0, 1.0, cell.is_odd))",
        "[custom]\nf = 'f.wgsl'\n[nodes]\ncell = 'f(x = 3.25)'",
    );
    assert_emits(&material, "", [3.0, 2.25, 1.0]);
    let program = compile(&material).unwrap().program().to_string();
    assert_eq!(program.matches("= call[").count(), 1, "{program}");
}

#[test]
fn several_results_work_in_branches_and_loops() {
    let code =
        "struct Two { low: f32, high: f32 }\nfn f(x: f32) -> Two { return Two(x + 1.0, x * 2.0); }";
    let graph = "[subgraphs.grow]
        repeat = 3
        inputs = { x = 1, sum = 0 }
        nodes = { two = 'f(x = x)' }
        outputs = { x = 'two.high', sum = 'sum + two.low' }
        [nodes]
        grown = 'grow(x = uv.x + 1)'
        two = 'f(x = 2 + uv.x)'";
    let color = "vec3(grown.x, grown.sum, branch(if = uv.x < 1, then = two.low, else = 0.0) \
        + branch(if = uv.x > 1, then = two.high, else = 0.5))";
    assert_emits(&material(code, color, graph), "", [8.0, 10.0, 3.5]);
}

#[test]
fn integers_keep_all_their_bits_through_hand_written_code() {
    let code = "struct Two { low: u32, negated: i32 }
        fn f(bits: u32, n: i32) -> Two { return Two(bits & 0xffu, -n); }";
    let graph = "[custom]\nf = 'f.wgsl'\n[nodes]\ntwo = 'f(bits = 0xfffffe03, n = 2000000001)'";
    let color =
        "vec3(two.low, two.negated + 2000000003, select(0.0, 1.0, two.negated == -2000000000))";
    assert_emits(&files().with("f.wgsl", code).unlit(color, graph), "", [3.0, 2.0, 0.0]);
}

#[test]
fn a_pass_replaces_only_the_functions_that_a_node_offers_for_it() {
    let code = "#host wetness
        fn wetness(x: f32) -> f32 { return 0.25; }
        fn own() -> f32 { return 0.5; }
        fn f() -> vec3f { return vec3f(wetness(3.0), own(), 0.0); }";
    let pass = "fn wetness(x: f32) -> f32 { return 2.0 * x; }\nfn own() -> f32 { return 9.0; }";
    assert_emits(&material(code, "f()", ""), "", [0.25, 0.5, 0.0]);
    assert_emits(&material(code, "f()", ""), pass, [6.0, 0.5, 0.0]);
    assert_emits(&material(&code.replace("#host wetness", ""), "f()", ""), pass, [0.25, 0.5, 0.0]);
}

#[test]
fn a_host_directive_needs_its_function() {
    let code = "\n#host wetness\nfn f() -> f32 { return wetness(); }";
    let faults = compile(&material(code, "f()", "")).unwrap_err();
    let found: Vec<_> =
        faults.iter().map(|own| (own.code(), own.place().unwrap().line())).collect();
    assert_eq!(found, [(Code::UnknownName, 2)]);
}

#[test]
fn results_that_a_graph_cannot_hold_are_refused() {
    for (code, cause) in [
        ("fn f() -> mat3x3f { return mat3x3f(); }", "`mat3x3f`"),
        ("struct S { a: array<f32, 2> }\nfn f() -> S { return S(); }", "`array<f32`"),
        ("struct S { @align(16) a: f32 }\nfn f() -> S { return S(); }", "attribute"),
        ("struct S {}\nfn f() -> S { return S(); }", "0 results"),
    ] {
        let document =
            files().with("f.wgsl", code).toml_document("custom.f = 'f.wgsl'\noutputs.out = 1");
        let faults = document.diagnostics.to_string();
        assert!(faults.contains(cause) && faults.contains("f.wgsl"), "{faults}");
    }
}
