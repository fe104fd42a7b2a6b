//! Warnings about files that are valid, and their silence on files that are right.

use matgraph::{Code, Document};

use crate::support::{Files, files, pixel_png};

fn images() -> Files {
    files().with("n.png", pixel_png([128, 128, 255, 255])).with("n.exr", "linear")
}

fn count(document: &Document, code: Code) -> usize {
    assert!(!document.diagnostics.has_errors(), "{}", document.diagnostics);
    document.diagnostics.iter().filter(|own| own.code() == code).count()
}

/// Each of `mistaken` gets one warning that has `word`, and each of `right` gets none.
#[track_caller]
fn assert_tells_apart(files: &Files, word: &str, mistaken: &[&str], right: &[&str]) {
    for (bodies, expected) in [(mistaken, 1), (right, 0)] {
        for body in bodies {
            let document = files.toml_document(body);
            assert_eq!(count(&document, Code::LikelyMistake), expected, "{body}");
            assert_eq!(document.diagnostics.to_string().contains(word), expected == 1, "{body}");
        }
    }
}

#[test]
fn an_srgb_image_that_feeds_a_normal_map() {
    let head = "parameters.map = { type = 'texture', default = { path = 'n.png', color_space = 'lin_rec709' } }
        subgraphs.read.outputs.out = \"image(file = 'n.png', type = 'color3')\"
        subgraphs.unpack = { inputs.texel = [0, 0, 0], outputs.out = 'normalmap(in = texel)' }
        nodes.color = \"image(file = 'n.png', type = 'color3')\"
        nodes.data = \"image(file = 'n.png', type = 'vector3')\"";
    let with = |normal: &str| format!("{head}\nsurface.geometry_normal = \"{normal}\"");
    let base = with("normalmap(in = image(file = map, type = 'color3'))");
    let files = images().with("base.mat.toml", format!("format = 1\n{base}"));
    let usd = "surface = { model = 'UsdPreviewSurface', normal = \"UsdUVTexture(file = 'n.png', scale = 2, bias = -1).rgb\" }";
    assert_tells_apart(
        &files,
        "feeds a normal map",
        &[
            &with("normalmap(in = color)"),
            &with("normalmap(in = vec3(color.r, 1 - color.g, color.b))"),
            &with("normalmap(in = mix(data, color, uv.x))"),
            &with("unpack(texel = read())"),
            usd,
            "parent = 'base.mat.toml'\nvalues.map = 'n.png'",
        ],
        &[
            &base,
            &with("normalmap(in = data)"),
            &with("normalmap(in = image(file = 'n.exr', type = 'color3'))"),
            &with("normalmap(in = mix(data, data.yxz, color.r))"),
            &with("normalmap(in = heighttonormal(in = color.r))"),
        ],
    );
    let document = |space: &str| {
        files.mtlx_document(
            "1.39",
            &format!(
                "<image name='i' type='color3'><input name='file' type='filename' value='n.png' {space}/></image>
                 <convert name='c' type='vector3'><input name='in' type='color3' nodename='i'/></convert>
                 <normalmap name='n' type='vector3'><input name='in' type='vector3' nodename='c'/></normalmap>
                 <gltf_pbr name='s' type='surfaceshader'><input name='normal' type='vector3' nodename='n'/></gltf_pbr>"
            ),
        )
    };
    assert_eq!(count(&document("colorspace='srgb_texture'"), Code::LikelyMistake), 1);
    assert_eq!(count(&document(""), Code::LikelyMistake), 0);
}

#[test]
fn an_opacity_without_effect() {
    let fading = "parameters.fade = 1\nsurface.geometry_opacity = 'fade'";
    let files = files()
        .with("fading.mat.toml", format!("format = 1\n{fading}"))
        .with("half.mat.toml", "format = 1\nsurface.geometry_opacity = 0.5")
        .with(
            "glass.mat.toml",
            "format = 1\nsurface.geometry_opacity = 0.5\nstate.preset = 'blended'",
        );
    assert_tells_apart(
        &files,
        "has no effect",
        &[
            "surface.geometry_opacity = 0.3",
            "parameters.fade = 0.5\nsurface.geometry_opacity = 'fade * uv.x'",
            "surface = { model = 'standard_surface', opacity = 'uv.x' }",
            "surface = { model = 'gltf_pbr', alpha = 0.5 }\nstate.preset = 'blended'",
            "surface = { model = 'gltf_pbr', alpha = 'uv.x', alpha_mode = 2 }",
            "surface = { model = 'UsdPreviewSurface', opacity = 'uv.x', opacityThreshold = 0.5 }",
            "surface = 'mix(fg = surface_unlit(opacity = 0.5), bg = surface_unlit(), mix = uv.x)'",
            "surface = {}\npaths.mobile.geometry_opacity = 0.5",
            "surface = {}\nstate.preset = 'blended'\npasses.halo.surface.geometry_opacity = 0.5",
            "parent = 'fading.mat.toml'\nvalues.fade = 0.5",
        ],
        &[
            fading,
            "surface.geometry_opacity = 0.3\nstate.preset = 'masked'",
            "surface.geometry_opacity = 0.3\nstate.alpha_to_coverage = true",
            "surface.geometry_opacity = 0.3\nstate.blend = { source = 'one', destination = 'one' }",
            "switches.cut = false\nsurface.geometry_opacity = 'select(1, uv.x, cut)'",
            "surface = { model = 'UsdPreviewSurface', opacity = 0.2 }",
            "parameters.burnt = 0\nsurface.geometry_opacity = 'step(burnt, uv.x)'",
            "outputs.out = 'vec4(uv, 0, 0.5)'",
            "parent = 'half.mat.toml'\nstate.preset = 'blended'",
            "parent = 'glass.mat.toml'\nstate.preset = 'opaque'",
        ],
    );
    let opaque = r#"{"asset": {"version": "2.0"}, "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0.5]}}]}"#;
    assert!(files.loader().load_bytes("a.gltf", opaque).diagnostics.is_empty());
}

#[test]
fn a_colour_in_bytes() {
    let tinted = "parameters.tint = '#ff8000'\nsurface.base_color = \"tint * image(file = 'n.png', type = 'color3')\"";
    let files = images().with("tinted.mat.toml", format!("format = 1\n{tinted}"));
    assert_tells_apart(
        &files,
        "#ff8000",
        &[
            "surface.base_color = [255, 128, 0]",
            "surface.coat_color = 'mix(color3(255, 128, 0), #ffffff, uv.x)'",
            "surface = { model = 'UsdPreviewSurface', diffuseColor = [255, 128, 0] }",
            "surface = { model = 'surface_unlit', emission_color = [255, 128, 0] }",
            "parent = 'tinted.mat.toml'\nvalues.tint = [255, 128, 0]",
        ],
        &[
            tinted,
            "surface.base_color = [1, 1, 0]",
            "surface.base_color = 'color3(255, 128, 0) / 255'",
            "surface.base_color = 'color3(255, 128, 0) * (1 / 255)'",
            "surface.emission_color = [40, 20, 0]",
            "surface.subsurface_radius_scale = [255, 128, 0]",
        ],
    );
    let mtlx = "<standard_surface name='s' type='surfaceshader'><input name='base_color' type='color3' value='30, 60, 90'/></standard_surface>";
    assert_eq!(count(&files.mtlx_document("1.39", mtlx), Code::LikelyMistake), 1);
}

#[test]
fn a_fifth_object_value_or_named_attribute() {
    for (names, expected) in [("abcd", 0), ("abcde", 1)] {
        let objects: String = names.chars().map(|name| format!("object.{name} = 1\n")).collect();
        let read = |name: String| format!("geompropvalue(geomprop = '{name}', type = 'vector2')");
        let reads = names.chars().map(String::from).chain(["a".into(), "st".into()]).map(read);
        for body in [
            format!("{objects}[surface]"),
            format!("outputs.out = \"{}\"", reads.collect::<Vec<_>>().join(" + ")),
        ] {
            assert_eq!(count(&files().toml_document(&body), Code::Limit), expected, "{body}");
        }
    }
}
