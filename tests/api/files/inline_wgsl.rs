//! Hand-written WGSL that has no file, as in a pack, is saved inside the native file.

use matgraph::{Code, Graph, Material, Pack, Script};
use matgraph_render::Rig;

use crate::support::{files, packed, summary};

fn saved_and_loaded(material: &Material) -> [Material; 2] {
    let load = |name: &str, text| files().loader().load_bytes(name, text).into_material().unwrap();
    let loaded = [
        load("out/a.mat.toml", material.to_toml("out/a.mat.toml")),
        load("out/a.mat.json", material.to_json("out/a.mat.json")),
    ];
    assert!(loaded.iter().all(|own| own.graph() == material.graph()));
    loaded
}

#[test]
fn a_packed_custom_node_is_saved_with_its_code_and_its_includes() {
    let sources = files()
        .with("code/mix.wgsl", "#include \"../common/k.wgsl\"\n#parameter gain = 2\nfn mix(gain: f32) -> f32 { return gain * K; }")
        .with("common/k.wgsl", "// \"quotes\" and '''others'''\nconst K = 0.25;");
    let material = sources.toml("custom.own = 'code/mix.wgsl#mix'\noutputs.out = { op = 'own' }");
    assert!(!material.to_toml("a.mat.toml").contains("const K"));

    let pack = Pack::from_bytes("a.mglib", packed(material)).unwrap();
    let mut renderer = files().renderer();
    for loaded in saved_and_loaded(&pack.material("test").unwrap()) {
        saved_and_loaded(&loaded);
        let template = renderer.library.add(&loaded).unwrap();
        assert_eq!(renderer.draw_rig(template, Rig::Square, 1).unwrap().pixel(0, 0)[0], 0.5);
    }
}

#[test]
fn a_whole_shader_from_memory_is_saved_with_its_code() {
    let mut graph = Graph::new("post");
    graph.set_shader(Script::new("post.wgsl", "@compute @workgroup_size(1) fn main() {}"));
    for loaded in saved_and_loaded(&graph.into()) {
        assert!(loaded.graph().shader().unwrap().source().text().starts_with("@compute"));
    }
}

#[test]
fn inline_code_is_checked_and_can_be_forbidden() {
    let body =
        "custom.f.files.'f.wgsl' = 'fn f() -> f32 { return 1.0; }'\noutputs.out = { op = 'f' }";
    assert!(files().toml_document(body).diagnostics.is_empty());
    let strict = files().limited(|limits| limits.allows_wgsl = false);
    assert_eq!(summary(&strict.toml_document(body).diagnostics), [(Code::Limit, 2)]);
    for wrong in ["shader = {}", "shader.files = {}", "shader.files = 1", "shader.files.a = 1"] {
        assert_eq!(summary(&files().toml_document(wrong).diagnostics), [(Code::InvalidValue, 2)]);
    }
}
