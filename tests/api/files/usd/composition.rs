//! Each kind of arc, and the names and the templates of what it gives.

use std::sync::Arc;

use matgraph::Code;

use super::{assert_stage, both_forms, named, names, preview, stages};
use crate::support::summary;

fn paint(color: &str) -> String {
    let color = match color {
        "red" => [0.8, 0.1, 0.1],
        "green" => [0.1, 0.8, 0.1],
        _ => [0.1, 0.1, 0.8],
    };
    preview(&format!("diffuseColor = {color:?}\nroughness = 0.4"))
}

#[test]
fn a_stronger_sublayer_overrides_a_weaker() {
    assert_stage("asset", &[("Paint", paint("red"))]);
    assert_stage("sublayers", &[("Paint", paint("green") + "\nmetallic = 1")]);
}

#[test]
fn references_bring_whole_files_and_single_prims() {
    assert_stage(
        "references",
        &[
            ("/Car/Looks/Paint", paint("red")),
            ("/Bus/Looks/Paint", paint("blue")),
            ("Part", paint("green")),
            ("Copy", paint("blue")),
        ],
    );
}

#[test]
fn a_payload_loads_and_is_weaker_than_a_reference() {
    assert_stage("payloads", &[("Paint", paint("green"))]);
}

#[test]
fn the_strongest_selection_picks_the_variant() {
    let expected = [("/Usual/Looks/Paint", paint("green")), ("/Picked/Looks/Paint", paint("blue"))];
    assert_stage("variants", &expected);
}

#[test]
fn classes_reach_into_assets_and_what_is_specialized_is_weakest() {
    let expected =
        [("Paint", paint("green")), ("Heir", paint("blue")), ("Special", paint("green"))];
    assert_stage("inherits", &expected);
}

#[test]
fn instances_give_their_materials_once_and_take_no_overrides() {
    assert_stage("instances", &[("Paint", paint("red"))]);
    let second = stages().loader().load_element("text/instances.usda", "/Second/Looks/Paint");
    assert_eq!(names(&second), ["/Second/Looks/Paint"]);
}

pub(super) fn cloth(file: &str, inputs: &str) -> String {
    format!(
        "[surface]\nmodel = 'standard_surface'\nbase_color = 'map * 0.5'\n{inputs}\n[nodes]\n\
         map = {{ op = 'image', type = 'color3', file = {{ path = '{file}', decode = 'after_filtering' }} }}"
    )
}

#[test]
fn a_materialx_document_is_a_layer_that_can_be_overridden() {
    assert_stage(
        "documents",
        &[
            ("/Plain/Cloth", cloth("stripes.png", "specular_roughness = 0.3")),
            ("/Changed/Cloth", cloth("tile.1001.png", "specular_roughness = 0.6\nmetalness = 1")),
        ],
    );
    let missed = "#usda 1.0
        def \"Cloth\" (references = @cloth.mtlx@</MaterialX/Materials/Cloth>) {
            float inputs:metalnes = 1
            over \"Patern\" { float inputs:amount = 1 }
        }";
    let document = stages().loader().load_bytes("a.usda", missed);
    assert_eq!(
        summary(&document.diagnostics),
        [(Code::LikelyMistake, 3), (Code::LikelyMistake, 4)]
    );
}

#[test]
fn random_arcs_compose_as_usd_flattens_them() {
    let loader = stages().loader();
    let [composed, flat] =
        ["0", "_flat"].map(|part| loader.load(format!("binary/tangle{part}.usdc")));
    assert!(composed.diagnostics.is_empty(), "{}", composed.diagnostics);
    assert_eq!(composed.materials.len(), 24);
    for material in &composed.materials {
        assert_eq!(
            material.values(),
            named(&flat, material.name()).values(),
            "{}",
            material.name()
        );
    }
}

#[test]
fn materials_that_differ_in_overrides_share_a_template() {
    for path in ["references", "variants", "documents"].into_iter().flat_map(both_forms) {
        let materials = stages().loader().load(&path).materials;
        assert!(
            materials.iter().all(|own| Arc::ptr_eq(own.graph(), materials[0].graph())),
            "{path}"
        );
        assert_ne!(materials[0].values(), materials[1].values());
    }
}

#[test]
fn a_material_is_found_by_its_path_or_by_a_unique_name() {
    let load = |name: &str| stages().loader().load_element("text/references.usda", name);
    for (asked, name) in
        [("Part", "Part"), ("/Part", "Part"), ("/Bus/Looks/Paint", "/Bus/Looks/Paint")]
    {
        assert_eq!(names(&load(asked)), [name]);
    }
    let ambiguous = load("Paint").into_material().unwrap_err().to_string();
    assert!(ambiguous.contains("/Car/Looks/Paint") && ambiguous.contains("/Bus/Looks/Paint"));
    let child = stages().toml("parent = 'binary/references.usdc#/Bus/Looks/Paint'");
    assert_eq!(child.get("color").unwrap().floats(), [0.1, 0.1, 0.8]);
}
