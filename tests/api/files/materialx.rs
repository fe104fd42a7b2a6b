//! MaterialX's document model, and the upgrade of older documents.

use matgraph::compiler::compile;
use matgraph::{Code, Material, Preset};

use crate::support::{Files, assert_close, files, pixel_png, summary};

/// The value of the node called `last`, which has the type `ty`.
#[track_caller]
pub fn value(files: &Files, version: &str, ty: &str, body: &str) -> Vec<f32> {
    let output = format!("{body}<output name='out' type='{ty}' nodename='last'/>");
    let document = files.mtlx_document(version, &output);
    assert!(document.diagnostics.is_empty(), "{}", document.diagnostics);
    files.surface(&document.into_material().unwrap(), [0.25, 0.5]).get("emission").unwrap().to_vec()
}

#[track_caller]
fn assert_field(material: &Material, field: &str, expected: &[f32]) {
    assert_close(files().surface(material, [0.25, 0.5]).get(field).unwrap(), expected, 1e-4);
}

const COLOR: &str = "<constant name='c' type='color3'><input name='value' type='color3' value='0.1, 0.2, 0.3'/></constant>";

#[test]
fn nodes_of_older_versions_keep_their_meaning() {
    let swizzle = |letters| {
        format!(
            "{COLOR}<swizzle name='last' type='color3'><input name='in' type='color3' nodename='c'/><input name='channels' type='string' value='{letters}'/></swizzle>"
        )
    };
    let atan2 = "<atan2 name='last' type='float'><input name='in1' type='float' value='1'/><input name='in2' type='float' value='-1'/></atan2>";
    let switch = "<switch name='last' type='float'><input name='in1' type='float' value='1'/><input name='in8' type='float' value='8'/><input name='which' type='float' value='7'/></switch>";
    let cases: [(&str, &str, &str, [f32; 3]); 11] = [
        ("1.38", "color3", &swizzle("bgr"), [0.3, 0.2, 0.1]),
        ("1.38", "color3", &swizzle("r01"), [0.1, 0.0, 1.0]),
        ("1.38", "color3", &swizzle("bg"), [0.3, 0.2, 0.1]),
        (
            "1.38",
            "float",
            &format!(
                "{COLOR}<add name='last' type='float'><input name='in1' type='float' nodename='c' channels='g'/></add>"
            ),
            [0.2; 3],
        ),
        ("1.38", "float", atan2, [2.3562; 3]),
        ("1.37", "float", atan2, [-std::f32::consts::FRAC_PI_4; 3]),
        ("1.38", "float", switch, [1.0; 3]),
        ("1.39", "float", switch, [8.0; 3]),
        (
            "1.38",
            "vector3",
            "<normalmap name='last' type='vector3' nodedef='ND_normalmap'><input name='in' type='vector3' value='0.5, 0.8, 0.9'/><input name='space' type='string' value='object'/></normalmap>",
            [0.0, 0.6, 0.8],
        ),
        (
            "1.36",
            "float",
            "<compare name='last' type='float'><input name='intest' type='float' value='1'/><parameter name='cutoff' type='float' value='2'/><input name='in1' type='float' value='3'/><input name='in2' type='float' value='4'/></compare>",
            [3.0; 3],
        ),
        (
            "1.37",
            "color2",
            "<combine name='last' type='color2'><input name='in1' type='float' value='1'/><input name='in2' type='float' value='2'/></combine>",
            [1.0, 2.0, 0.0],
        ),
    ];
    for (version, ty, body, expected) in cases {
        assert_close(&value(&files(), version, ty, body), &expected, 1e-4);
    }
}

#[test]
fn old_materials_load_under_any_header() {
    for version in ["1.37", "1.38"] {
        let document = files().mtlx_document(
            version,
            &format!(
            "<nodegraph name='g'>{COLOR}<output name='o' type='color3' nodename='c'/></nodegraph>
             <material name='Old'><shaderref name='Old' node='standard_surface' version='1.0.0'>
               <bindinput name='base_color' type='color3' nodegraph='g' output='o'/>
               <bindparam name='metalness' type='float' value='0.5'/>
             </shaderref></material>"
        ),
        );
        let material = document.into_material().unwrap();
        assert_eq!((material.name(), material.get("metalness").unwrap()), ("Old", &0.5.into()));
        assert_field(&material, "metal_color", &[0.08, 0.16, 0.24]);
    }
}

#[test]
fn old_layers_and_films_flatten_into_the_surface() {
    let document = files().mtlx_document(
        "1.37",
        "<diffuse_brdf name='d' type='BSDF'><input name='color' type='color3' value='0.1, 0.2, 0.3'/></diffuse_brdf>
         <dielectric_brdf name='s' type='BSDF'><input name='ior' type='float' value='2'/><input name='base' type='BSDF' nodename='d'/></dielectric_brdf>
         <thin_film_brdf name='f' type='BSDF'><input name='thickness' type='float' value='300'/><input name='base' type='BSDF' nodename='s'/></thin_film_brdf>
         <surface name='out' type='surfaceshader'><input name='bsdf' type='BSDF' nodename='f'/></surface>",
    );
    let material = document.into_material().unwrap();
    assert!(compile(&material).unwrap().warnings().is_empty());
    assert_field(&material, "base_color", &[0.1, 0.2, 0.3]);
    for (field, expected) in
        [("specular_ior", 2.0), ("specular_cover", 1.0), ("thin_film_thickness", 300.0)]
    {
        assert_field(&material, field, &[expected]);
    }
}

#[test]
fn lobes_that_share_a_place_are_blended_in_the_flat_surface() {
    let has_parts = |roughness: f32| {
        let material = files().toml(&format!(
            "[surface]\nmodel = 'surface'
             bsdf = 'LamaMix(material1 = LamaDiffuse(color = #f00), material2 = LamaDiffuse(color = #00f, roughness = {roughness}), mix = 0.25)'"
        ));
        assert_field(&material, "base_color", &[0.75, 0.0, 0.25]);
        compile(&material).unwrap().program().has_parts()
    };
    assert_eq!([0.0, 0.5].map(has_parts), [false, true]);
}

#[test]
fn interfaces_and_shader_inputs_become_parameters() {
    let material = files().mtlx(
        "<nodegraph name='g'>
           <input name='gain' type='float' value='20' unit='centimeter' unittype='distance' uiname='Gain' uifolder='Main' uimin='0' uimax='4'/>
           <multiply name='m' type='float'><input name='in1' type='float' interfacename='gain' value='9'/><input name='in2' type='float' value='2'/></multiply>
           <output name='o' type='float' nodename='m'/>
         </nodegraph>
         <standard_surface name='base' type='surfaceshader'><input name='opacity' type='color3' value='0.5, 0.5, 0.5' colorspace='gamma22'/></standard_surface>
         <standard_surface name='s' type='surfaceshader' inherit='base'><input name='coat' type='float' nodegraph='g'/></standard_surface>
         <displacement name='d' type='displacementshader'><input name='displacement' type='float' value='0.1'/><input name='scale' type='float' value='2'/></displacement>
         <surfacematerial name='M' type='material'>
           <input name='surfaceshader' type='surfaceshader' nodename='s'/><input name='displacementshader' type='displacementshader' nodename='d'/>
         </surfacematerial>",
    );
    let gain =
        &material.graph().parameters()[material.graph().find_parameter("gain").unwrap().index()];
    assert_eq!(
        (gain.label.as_deref(), gain.group.as_deref(), gain.range),
        (Some("Gain"), Some("Main"), Some([0.0, 4.0]))
    );
    assert_eq!(
        (material.get("sheen").unwrap(), material.graph().state().preset()),
        (&0.0.into(), Preset::Blended)
    );
    assert_field(&material, "coat_weight", &[0.4]);
    assert_field(&material, "opacity", &[0.2176]);
    assert_field(&material, "vertex_offset", &[0.0, 0.0, 0.2]);
}

#[test]
fn an_included_definition_has_versions_and_several_outputs() {
    let definition = |version: &str, gain: f32| {
        format!(
        "<nodedef name='ND_{version}' node='both' version='{version}' isdefaultversion='{}'>
           <input name='x' type='float' value='1'/><output name='same' type='float'/><output name='more' type='float'/>
         </nodedef>
         <nodegraph name='NG_{version}' nodedef='ND_{version}'>
           <multiply name='gain' type='float'><input name='in1' type='float' interfacename='x'/><input name='in2' type='float' value='{gain}'/></multiply>
           <output name='same' type='float' interfacename='x'/><output name='more' type='float' nodename='gain'/>
         </nodegraph>",
        version == "2"
    )
    };
    let files = files().with(
        "lib/defs.mtlx",
        format!("<materialx>{}{}</materialx>", definition("1", 2.0), definition("2", 3.0)),
    );
    let body = r"<xi:include href='lib\defs.mtlx'/>
        <both name='a' type='multioutput' version='1'><input name='x' type='float' value='0.1'/></both>
        <both name='b' type='multioutput'><input name='x' type='float' nodename='a' output='more'/></both>
        <combine2 name='last' type='vector2'><input name='in1' type='float' nodename='b' output='same'/><input name='in2' type='float' nodename='b' output='more'/></combine2>";
    assert_close(&value(&files, "1.39", "vector2", body), &[0.2, 0.6, 0.0], 1e-6);
}

#[test]
fn file_names_take_prefixes_and_tokens_and_colour_spaces_their_aliases() {
    let files = files().with("maps/oak wood.png", pixel_png([128; 4]));
    for (space, expected) in
        [("srgb_tx", 0.2159), ("Raw", 0.502), ("gamma22", 0.2195), ("acescg", 0.502)]
    {
        let body = format!(
            r"<image name='last' type='color3' fileprefix='maps\'><token name='kind' type='string' value='oak'/>
                <input name='file' type='filename' value='[kind] wood.png' colorspace='{space}'/></image>"
        );
        assert_close(&value(&files, "1.39", "color3", &body), &[expected; 3], 1e-3);
    }
}

#[test]
fn a_udim_set_shows_each_tile_on_its_own_square() {
    let tile = |files: Files, (number, red)| {
        files.with(&format!("skin.{number}.png"), pixel_png([red, 0, 0, 255]))
    };
    let files = [(1001, 51), (1002, 102), (1012, 255)].into_iter().fold(files(), tile);
    let material = files.mtlx(
        "<texcoord name='uv' type='vector2'/>
         <multiply name='wide' type='vector2'><input name='in1' type='vector2' nodename='uv'/><input name='in2' type='float' value='2'/></multiply>
         <image name='skin' type='float'>
           <input name='file' type='filename' value='skin.<UDIM>.png'/><input name='texcoord' type='vector2' nodename='wide'/>
           <input name='filtertype' type='string' value='closest'/>
         </image>
         <output name='out' type='float' nodename='skin'/>",
    );
    files.assert_bakes(&material, |u, v| {
        [[[0.2, 0.4], [0.0, 1.0]][(2.0 * v) as usize][(2.0 * u) as usize]]
    });
}

#[test]
fn what_is_not_honoured_is_reported_with_its_line() {
    let document = files().mtlx_document(
        "1.39",
        "<point_light name='lamp' type='lightshader'/>
         <look name='l'><materialassign name='a'><variantassign name='wet'/></materialassign></look>
         <gltf_pbr name='s' type='surfaceshader'><input name='roughness' type='float' value='0.3,0.5'/>
           <input name='emissive' type='color3' value='1,1,1' colorspace='log_film'/></gltf_pbr>",
    );
    use Code::*;
    assert_eq!(
        summary(&document.diagnostics),
        [(Unsupported, 2), (Unsupported, 3), (InvalidValue, 4), (Unsupported, 5)]
    );
    assert_eq!(document.into_material().unwrap().get("roughness").unwrap(), &0.3.into());
}

#[test]
fn arrays_keep_their_elements_and_their_colours_are_converted() {
    let body = "<element name='last' type='color3'><input name='index' type='integer' value='1'/>
        <input name='in' type='color3array' value='0, 0, 0, 1, 0.5, 0' colorspace='srgb_texture'/></element>";
    assert_close(&value(&files(), "1.39", "color3", body), &[1.0, 0.214, 0.0], 1e-3);
}

#[test]
fn a_unit_that_scales_nothing_is_a_warning() {
    let files = files().with("a.png", pixel_png([255; 4]));
    let faults = |on_node: &str, on_file: &str| {
        let body = format!(
            "<image name='height' type='float' {on_node}>
               <input name='file' type='filename' value='a.png' {on_file}/></image>
             <output name='out' type='float' nodename='height'/>"
        );
        summary(&files.mtlx_document("1.39", &body).diagnostics)
    };
    assert_eq!(faults("unit='inch'", ""), [(Code::Unsupported, 2)]);
    assert_eq!(faults("", "unit='inch'"), [(Code::Unsupported, 3)]);
    assert_eq!(faults("unit='meter'", "unit='degree'"), []);
}

#[test]
fn inheritance_that_leads_nowhere_or_back_is_reported() {
    let faults = |base: &str| {
        let body = format!(
            "<gltf_pbr name='wet' type='surfaceshader' inherit='stone'/>
             <gltf_pbr name='stone' type='surfaceshader' inherit='{base}'/>"
        );
        files().mtlx_document("1.39", &body).diagnostics
    };
    assert_eq!(faults("wet")[0].message(), "these elements form a cycle: wet → stone → wet");
    assert_eq!(summary(&faults("rock")), [(Code::UnknownName, 3)]);
}

#[test]
fn every_colour_space_converts_values_and_images_alike() {
    // What each space makes of (0.6, 0.4, 0.2), from its chromaticities and its curve.
    let spaces = [
        ("g18_ap1", [0.5558, 0.1667, 0.0293]),
        ("srgb_ap1_scene", [0.4578, 0.1097, 0.0134]),
        ("g24_rec709_scene", [0.2935, 0.1109, 0.0210]),
        ("lin_ap0_scene", [0.9818, 0.3640, 0.1633]),
        ("lin_rec2020_scene", [0.7467, 0.3768, 0.1726]),
        ("lin_ciexyzd65_scene", [1.2299, 0.1772, 0.1632]),
        ("srgb_displayp3", [0.3603, 0.1251, 0.0197]),
    ];
    let files = files().with("a.png", pixel_png([153, 102, 51, 255]));
    for (space, expected) in spaces {
        let constant = format!(
            "<constant name='last' type='color3' colorspace='{space}'><input name='value' type='color3' value='0.6, 0.4, 0.2'/></constant>"
        );
        assert_close(&value(&files, "1.39", "color3", &constant), &expected, 1e-3);
        let image = files.mtlx(&format!(
            "<image name='i' type='color3'><input name='file' type='filename' value='a.png' colorspace='{space}'/></image>
             <output name='out' type='color3' nodename='i'/>"
        ));
        files.assert_bakes(&image, |_, _| expected);
    }
}

#[test]
fn an_included_file_takes_the_colour_space_and_the_prefix_that_it_does_not_state() {
    let included = |attributes: &str| {
        format!(
            "<materialx {attributes}>
               <image name='i' type='color3'><input name='file' type='filename' value='a.png'/></image>
               <add name='last' type='color3'><input name='in1' type='color3' nodename='i'/><input name='in2' type='color3' value='0, 0.5, 0'/></add>
             </materialx>"
        )
    };
    let main =
        "<materialx colorspace='srgb_texture' fileprefix='maps/'><xi:include href='middle.mtlx'/>
        <output name='out' type='color3' nodename='last'/></materialx>";
    for (attributes, expected) in
        [("", [0.2159, 0.214, 0.0]), ("colorspace='lin_rec709' fileprefix=''", [0.0, 0.5, 0.502])]
    {
        let files = files()
            .with("middle.mtlx", "<materialx><xi:include href='inner.mtlx'/></materialx>")
            .with("inner.mtlx", included(attributes))
            .with("maps/a.png", pixel_png([128, 0, 0, 255]))
            .with("a.png", pixel_png([0, 0, 128, 255]));
        let material = files.loader().load_bytes("main.mtlx", main).into_material().unwrap();
        assert_close(files.surface(&material, [0.5; 2]).get("emission").unwrap(), &expected, 1e-3);
    }
}
