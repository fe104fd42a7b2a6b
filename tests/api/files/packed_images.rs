//! What a pack keeps of each image, and what overrides of its composites draw.

use matgraph::packing::{PackReport, Packer};
use matgraph::{Code, Instance, Material, Pack, Texture};
use matgraph_render::{Renderer, Rig};

use super::packs::host_view;
use crate::support::stage::{add, assert_color};
use crate::support::{Files, assert_close, files, png, program};

const TEXEL: [f32; 4] = [0.2, 0.4, 0.6, 0.8];

const TWO_MAPS: &str = r#"
[parameters]
first = { type = "texture", default = "rgba.png" }
second = { type = "texture", default = "white.png" }
[surface]
model = "surface_unlit"
emission_color = """vec3(image(file = first, type = 'float', texcoord = uv + vec2(1, 0)),
    image(file = second, type = 'float', texcoord = uv + vec2(1, 0)), 0)"""
"#;

fn flat(texel: [u8; 4]) -> Vec<u8> {
    png(4, &[texel; 16])
}

fn images() -> Files {
    let checker =
        |at: usize| if (at + at / 8).is_multiple_of(2) { [255; 4] } else { [0, 0, 0, 255] };
    files()
        .with("rgba.png", flat([51, 102, 153, 204]))
        .with("white.png", flat([255; 4]))
        .with("t.1001.png", flat([0; 4]))
        .with("t.1002.png", flat([153; 4]))
        .with("checker.png", png(8, &(0..64).map(checker).collect::<Vec<_>>()))
        .with("broken.png", &flat([9; 4])[..60])
        .with(
            "pick.wgsl",
            "fn pick(map: MgTexture) -> f32 { return mg_sample(map, vec2f(0.5)).a; }",
        )
}

fn build(files: &Files, materials: &[Material], previous: Option<&Pack>) -> (Pack, PackReport) {
    let mut packer = Packer::default();
    packer.loader = files.loader();
    packer.shader = matgraph_render::shader_options(packer.shader);
    let materials: Vec<_> = materials.iter().map(|own| (String::new(), own.clone())).collect();
    let (bytes, report) = packer.pack(&materials, previous).unwrap();
    (Pack::from_bytes("test.mglib", bytes).unwrap(), report)
}

fn packed(source: Material) -> Material {
    build(&images(), &[source], None).0.material("test").unwrap()
}

/// A renderer that samples every mip level.
fn renderer() -> Renderer {
    images().renderer_with(|options| options.max_mip_level = u32::MAX)
}

fn centre(renderer: &mut Renderer, material: Instance) -> [f32; 4] {
    renderer.draw_rig(material, Rig::Square, 3).unwrap().pixel(1, 1)
}

#[test]
fn a_pack_keeps_the_channels_that_only_an_output_reads() {
    let head = "custom.pick = 'pick.wgsl'\nswitches.on = false\n\
        parameters.map = { type = 'texture', default = 'rgba.png' }\n\
        parameters.white = { type = 'texture', default = 'white.png' }\n\
        parameters.which = { type = 'integer', default = 2, fixed = true }\n\
        subgraphs.green.inputs.map = { type = 'texture' }\n\
        subgraphs.green.outputs.out = \"image(file = map, type = 'vector3').y\"\n\
        nodes.texel = \"image(file = map, type = 'vector4')\"\nnodes.parts = 'separate4(in = texel)'\n\
        surface.specular_roughness = \"image(file = map, type = 'float')\"";
    let mut renderer = renderer();
    for (output, channel) in [
        ("texel.z", 2),
        ("parts.outw", 3),
        ("extract(in = texel, index = which)", 2),
        ("green(map = map)", 1),
        ("pick(map = map)", 3),
        ("image(file = select(if = on, then = white, else = map), type = 'vector2').y", 1),
        ("image(file = composite(red = map, channels = 'b'), type = 'float')", 2),
    ] {
        let packed = packed(images().toml(&format!("{head}\noutputs.out = \"{output}\"")));
        let shown = add(&mut renderer, &packed.showing("out").unwrap());
        assert_close(&centre(&mut renderer, shown)[..1], &[TEXEL[channel]], 0.01);
    }
}

#[test]
fn a_pack_keeps_the_channels_of_a_path_that_its_host_lacks() {
    let source = images().toml(
        "nodes.texel = \"image(file = 'rgba.png', type = 'vector3')\"\nsurface.base_metalness = 'texel.x'\n\
         paths.mobile.base_metalness = 'texel.z'",
    );
    let mut graph = matgraph::Graph::clone(packed(source).graph());
    let mobile = graph.path_surfaces().next().unwrap().1.clone();
    graph.set_terminal(matgraph::graph::Terminal::Surface, mobile);
    assert_close(files().surface(&graph.into(), [0.5; 2]).get("metalness").unwrap(), &[0.6], 0.01);
}

#[test]
fn small_levels_average_data_as_data_and_colour_as_light() {
    // Half of the texels are white, so a mask and the light of a colour both average to a half.
    let far = |ty: &str| format!("image(file = map, type = '{ty}', texcoord = uv * 200).r");
    let packed_as = |off: &str, on: &str| {
        let rest = "[parameters]\nmap = { type = 'texture', default = 'checker.png' }\n[switches]\non = false";
        packed(images().unlit(&format!("select({off}, {on}, on)"), rest))
    };
    let mut renderer = renderer();
    let (data, color) = (far("vector3"), far("color3"));
    for (off, on) in [("0.1", &data), ("0.1", &color), (&data, &color), (&color, &data)] {
        let instance = add(&mut renderer, &packed_as(off, on));
        renderer.library.set_by_name(instance, "on", true).unwrap();
        assert_close(&centre(&mut renderer, instance)[..1], &[0.5], 0.02);
    }
    // A host gives the image that was packed as a colour to a material that reads data.
    let mask = add(&mut renderer, &packed_as(&data, "0.1"));
    let image = packed_as(&color, "0.1").get("map").unwrap().clone();
    renderer.library.set_by_name(mask, "map", image).unwrap();
    assert_close(&centre(&mut renderer, mask)[..1], &[0.5], 0.02);
}

#[test]
fn a_composite_gives_way_to_a_hosts_texture_and_to_tiles() {
    let files = images().with("base.mat.toml", format!("format = 1\n{TWO_MAPS}"));
    let mut renderer = renderer();
    renderer.library.set_texture("screen", Some(&host_view([102; 4]))).unwrap();
    for (text, texture, green) in [
        ("{ host = 'screen' }", Texture::host("screen"), 0.4),
        ("'t.<UDIM>.png'", Texture::new("t.<UDIM>.png"), 0.6),
    ] {
        let child = files
            .toml(&format!("name = 'child'\nparent = 'base.mat.toml'\nvalues.second = {text}"));
        let (pack, _) = build(&files, &[files.toml(TWO_MAPS), child], None);
        assert!(renderer.library.use_pack(&pack));
        let from_file = add(&mut renderer, &pack.material("child").unwrap());
        assert_close(&centre(&mut renderer, from_file)[..2], &[0.2, green], 0.01);

        let template = add(&mut renderer, &pack.material("test").unwrap());
        let instance = renderer.library.instantiate(template).unwrap();
        renderer.library.set_by_name(instance, "second", texture).unwrap();
        assert_close(&centre(&mut renderer, instance)[..2], &[0.2, green], 0.01);
        renderer.library.clear(instance, "second").unwrap();
        assert_close(&centre(&mut renderer, instance)[..2], &[0.2, 1.0], 0.01);
        assert_eq!(renderer.library.compiled(instance).unwrap().program().samples(), 1);
    }
}

#[test]
fn overrides_of_one_kind_share_a_variant_and_keep_the_packed_image() {
    let mut renderer = renderer();
    let template = add(&mut renderer, &packed(images().toml(TWO_MAPS)));
    for name in ["white.png", "checker.png", "t.1002.png"] {
        let instance = renderer.library.instantiate(template).unwrap();
        renderer.library.set_by_name(instance, "second", Texture::new(name)).unwrap();
        assert_close(&centre(&mut renderer, instance)[..1], &[0.2], 0.01);
    }
    renderer.library.collect();
    let stats = renderer.library.stats();
    assert_eq!((stats.templates, stats.textures), (2, 4));
}

#[test]
fn an_instance_with_images_of_one_size_still_takes_one_sample() {
    let files = images().with("base.mat.toml", format!("format = 1\n{TWO_MAPS}"));
    let child = packed(files.toml("parent = 'base.mat.toml'\nvalues.second = 't.1002.png'"));
    assert_eq!(program(&child).samples(), 1);
    assert_close(files.surface(&child, [0.5; 2]).get("emission").unwrap(), &[0.2, 0.6, 0.0], 0.01);
}

#[test]
fn a_declared_composite_takes_a_hosts_texture_and_tiles() {
    let source = images().unlit(
        "image(file = composite(red = 'rgba.png', green = 't.<UDIM>.png', blue = screen, channels = 'grb'), \
         type = 'vector3', texcoord = uv + vec2(1, 0))",
        "[globals]\nscreen = { type = 'texture' }",
    );
    let mut renderer = renderer();
    renderer.library.set_texture("screen", Some(&host_view([0, 0, 204, 255]))).unwrap();
    for material in [source.clone(), packed(source)] {
        let instance = add(&mut renderer, &material);
        assert_color(&mut renderer, instance, [0.4, 0.6, 0.8]);
    }
}

#[test]
fn a_compression_that_would_lose_a_channel_is_passed_over() {
    let color = "image(file = composite(red = 'rgba.png', blue = 'rgba.png', channels = 'rrb', compression = 'bc4'), type = 'vector3')";
    let (pack, report) = build(&images(), &[images().unlit(color, "")], None);
    assert_eq!(report.warnings[0].code(), Code::Unsupported);
    let surface = files().surface(&pack.material("test").unwrap(), [0.5; 2]);
    assert_close(surface.get("emission").unwrap(), &[0.2, 0.0, 0.6], 0.01);
}

#[test]
fn a_second_build_bakes_nothing_and_warns_as_the_first_did() {
    let files = images().with("odd.png", png(3, &[[7; 4]; 6]));
    let sample = |file: &str| format!("image(file = {file}, type = 'vector2').y");
    let data = |name: &str| format!("image(file = '{name}', type = 'float')");
    for (color, warnings) in [
        (sample("composite(red = 'odd.png', compression = 'bc7')"), 1),
        (sample("composite(red = 'rgba.png', green = 'broken.png')"), 1),
        (format!("{} + {}", data("rgba.png"), data("broken.png")), 1),
        ("cubeimage(file = 'odd.png', type = 'float')".to_owned(), 1),
        // The sources are stored on their own, since a colour reads them too.
        (
            format!(
                "{} + {} + image(file = 'rgba.png', type = 'color3') + image(file = 'white.png', type = 'color3')",
                data("rgba.png"),
                data("white.png")
            ),
            0,
        ),
    ] {
        let source = [files.unlit(&color, "")];
        let (pack, first) = build(&files, &source, None);
        let (_, second) = build(&files, &source, Some(&pack));
        assert_eq!((first.warnings.len(), first.new_images), (warnings, first.images), "{color}");
        assert_eq!(first.warnings.to_string(), second.warnings.to_string());
        assert!(second.is_unchanged && second.new_images == 0, "{color}");
    }
}

#[test]
fn a_pack_of_a_pack_keeps_its_composites() {
    let again = packed(packed(images().toml(TWO_MAPS)));
    assert_eq!(program(&again).samples(), 1);
    assert_close(
        files().surface(&again, [0.5; 2]).get("emission").unwrap(),
        &[0.2, 1.0, 0.0],
        0.01,
    );
}
