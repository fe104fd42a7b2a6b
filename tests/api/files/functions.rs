//! Subgraphs that come from other files, and the hints for other tools' words.

use matgraph::Code;

use crate::support::{assert_close, files};

const TWICE: &str =
    "format = 1\n[subgraphs.twice]\ninputs = { x = 0 }\noutputs = { out = 'x * 2' }";

#[test]
fn a_function_comes_from_its_file_through_others_and_is_saved_inline() {
    let more = r#"{ "format": 1, "functions": { "double": "../twice.mat.toml#twice" },
        "subgraphs": { "more": { "inputs": { "x": 0 }, "outputs": { "out": "double(x = x) + 1" } } } }"#;
    let files = files().with("twice.mat.toml", TWICE).with("lib/more.mat.json", more);
    let material = files.toml(
        "[functions]\nmore = 'lib/more.mat.json'\ntwice = 'twice.mat.toml'\n[outputs]\nout = 'more(x = twice(x = uv.x))'",
    );
    assert_close(files.surface(&material, [0.25, 0.0]).get("emission").unwrap(), &[2.0; 3], 1e-6);
    let saved =
        matgraph::Loader::default().load_bytes("a.mat.toml", material.to_toml("a.mat.toml"));
    assert_eq!(saved.into_material().unwrap(), material);

    let alone = files.loader().load("twice.mat.toml");
    assert!(alone.materials.is_empty() && alone.diagnostics.is_empty() && alone.failed == 0);
}

#[test]
fn a_function_that_is_absent_broken_or_circular_is_one_error_in_its_own_place() {
    let circular = "format = 1\n[functions]\ntwice = 'circular.mat.toml'";
    let files = files()
        .with("twice.mat.toml", TWICE)
        .with("broken.mat.toml", TWICE.replace("x * 2", "y * 2"))
        .with("circular.mat.toml", circular);
    for (reference, code, words) in [
        ("absent.mat.toml", Code::Unreadable, "absent.mat.toml"),
        ("twice.mat.toml#twyce", Code::UnknownName, "did you mean `twice`?"),
        ("broken.mat.toml", Code::UnknownName, "broken.mat.toml:4"),
        ("circular.mat.toml", Code::Cycle, "circular.mat.toml"),
        ("twice.mtlx", Code::Unsupported, "not a native file"),
    ] {
        let body = format!("[functions]\ntwice = '{reference}'\n[outputs]\nout = 'twice(x = 1)'");
        let faults = files.toml_document(&body).diagnostics;
        assert!(
            faults.len() == 1 && faults[0].code() == code && faults.to_string().contains(words),
            "{faults}"
        );
    }
}

#[test]
fn a_file_that_many_paths_lead_to_is_read_once() {
    let mut files = files().with("24.mat.toml", TWICE);
    for level in 0..24 {
        let next = format!("'{}.mat.toml#twice'", level + 1);
        files = files.with(
            &format!("{level}.mat.toml"),
            format!("{TWICE}\n[functions]\na = {next}\nb = {next}"),
        );
    }
    files.toml("[functions]\ntwice = '0.mat.toml'\n[outputs]\nout = 'twice(x = 1)'");
}

#[test]
fn the_words_of_other_tools_get_ours_as_a_hint() {
    for (line, hint) in [
        ("roughness = 0.5", "`specular_roughness`"),
        ("albedo = 0.5", "`base_color`"),
        ("metallic = 1", "`base_metalness`"),
        ("base_color = 'lerp(0, 1, 0.5)'", "`mix`"),
        ("base_color = 'maps/wood 2.png'", "image(file = 'maps/wood 2.png', type = 'color3')"),
        ("specular_roughness = 'wood.PNG'", "type = 'float'"),
    ] {
        let faults = files().toml_document(&format!("[surface]\n{line}")).diagnostics;
        assert!(faults.len() == 1 && faults[0].help().unwrap().contains(hint), "{faults}");
    }
}
