//! The properties of a mesh that MaterialX documents read by name.

use matgraph::compiler::{Point, compile};
use matgraph::{Code, Material};

use crate::support::probe::probe;
use crate::support::{assert_close, files, summary};

const UV: [[f32; 2]; 4] = [[0.1, 0.2], [0.3, 0.4], [0.5, 0.6], [0.7, 0.8]];
const COLOR: [[f32; 4]; 2] = [[0.9, 0.8, 0.7, 0.6], [0.5, 0.4, 0.3, 0.2]];

fn reading(name: &str, ty: &str, definitions: &str) -> Material {
    files().mtlx(&format!(
        "{definitions}<geompropvalue name='p' type='{ty}'><input name='geomprop' type='string' value='{name}'/></geompropvalue>
         <output name='out' type='{ty}' nodename='p'/>"
    ))
}

/// Checks what a material shows at a point whose sets all differ.
#[track_caller]
fn assert_shows(material: &Material, expected: &[f32]) {
    let mut point = Point::default();
    (point.uv, point.color) = (UV, COLOR);
    let [surface, ..] = files().evaluator(material).shade_quad(&[(); 4].map(|()| point.clone()));
    assert_close(&surface.get("emission").unwrap()[..expected.len()], expected, 1e-5);
}

#[test]
fn exporters_names_read_texture_coordinates_and_vertex_colours() {
    let first = [
        "st",
        "ST",
        "st0",
        "uv",
        "UV0",
        "UVMap",
        "map1",
        "UVChannel_1",
        "TEXCOORD_0",
        "primvars:st",
    ];
    let second = ["st1", "st_1", "UV1", "UVMap.001", "map2", "uvSet1", "UVChannel_2"];
    let groups: [(&[&str], &str, &[f32]); 7] = [
        (&first, "vector2", &UV[0]),
        (&second, "vector2", &UV[1]),
        (&["st3", "TEXCOORD_3"], "vector2", &UV[3]),
        (&["uv"], "vector3", &[0.1, 0.2, 0.0]),
        (&["displayColor", "Cd", "Col", "COLOR_0", "colorSet1"], "color3", &COLOR[0][..3]),
        (&["COLOR_1", "colorSet2"], "color4", &COLOR[1][..3]),
        (&["displayOpacity"], "float", &COLOR[0][3..]),
    ];
    for (names, ty, expected) in groups {
        for name in names {
            let material = reading(name, ty, "");
            assert!(compile(&material).unwrap().warnings().is_empty(), "{name}");
            assert_shows(&material, expected);
        }
    }
    files().assert_bakes(&reading("st", "vector2", ""), |u, v| [u, v]);
    assert_shows(
        &files()
            .toml("[outputs]\nout = \"UsdPrimvarReader(varname = 'st1', fallback = vec2(0, 0))\""),
        &UV[1],
    );
}

#[test]
fn a_name_that_is_unknown_or_ambiguous_is_a_warning() {
    for (name, ty, expected) in [
        ("st4", "vector2", [0.0; 2]),
        ("st", "float", [0.0; 2]),
        ("stain", "vector2", [0.0; 2]),
        ("uv2", "vector2", UV[2]),
    ] {
        let material = reading(name, ty, "");
        assert_eq!(summary(compile(&material).unwrap().warnings()), [(Code::Approximated, 2)]);
        assert_shows(&material, &expected);
    }
}

#[test]
fn a_host_that_declares_such_a_name_keeps_its_attribute() {
    let mut renderer =
        files().renderer_with(|options| options.shader.attributes = vec!["st".into()]);
    let instance = renderer.library.add(&reading("st", "vector2", "")).unwrap().into();
    let setup = "p.uv0 = vec2f(0.5); p.attribute0 = vec4f(0.125, 0.25, 0.0, 0.0);";
    let shown = probe(&mut renderer.library, instance, setup, "s.emission.xyzz");
    assert_close(&shown[..2], &[0.125, 0.25], 1e-4);
}

#[test]
fn a_geompropdef_picks_its_set_wherever_it_is_used() {
    let definitions = "<geompropdef name='lightmap' type='vector2' geomprop='texcoord' index='2'/>
        <geompropdef name='paint' type='color3' geomprop='geomcolor' index='1'/>";
    for (name, ty, expected) in [
        ("lightmap", "vector2", &UV[2][..]),
        ("paint", "color3", &COLOR[1][..3]),
        ("UV1", "vector2", &UV[1]),
        ("Nworld", "vector3", &[0.0, 0.0, 1.0]),
    ] {
        assert_shows(&reading(name, ty, definitions), expected);
        let input = format!("<input name='in' type='{ty}' defaultgeomprop='{name}'/>");
        let output = format!("<output name='out' type='{ty}' interfacename='in'/>");
        let in_graph = format!("{definitions}<nodegraph name='g'>{input}{output}</nodegraph>");
        assert_shows(&files().mtlx(&in_graph), expected);
        let in_definition = format!(
            "{definitions}<nodedef name='ND_show' node='show'>{input}<output name='out' type='{ty}'/></nodedef>
             <nodegraph name='NG_show' nodedef='ND_show'>{output}</nodegraph>
             <show name='s' type='{ty}'/><output name='out' type='{ty}' nodename='s'/>"
        );
        assert_shows(&files().mtlx(&in_definition), expected);
    }
    let fifth = reading("lightmap", "vector2", &definitions.replace("'2'", "'4'"));
    assert_eq!(compile(&fifth).unwrap_err()[0].code(), Code::InvalidValue);
}
