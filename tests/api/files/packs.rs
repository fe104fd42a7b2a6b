//! Packed libraries, and composite textures.

use matgraph::packing::Packer;
use matgraph::{Code, Instance, Loader, Material, Pack, Texture, wgpu};
use matgraph_render::{Frame, Renderer, Rig, Scene};

use crate::support::spheres::{sphere_files, sphere_materials};
use crate::support::stage::{add, assert_color, difference, draw};
use crate::support::{
    Files, GPU, assert_close, files, gpu_with_bindings_of, pixel_png, png, program,
};

const SIDE: u32 = 16;

const THREE_MAPS: &str = r#"
[parameters]
occlusion = { type = "texture", default = "o.png" }
roughness = { type = "texture", default = "r.png" }
[surface]
model = "surface_unlit"
emission_color = """vec3(image(file = occlusion, type = 'float'), image(file = roughness, type = 'float', default = 0.2),
    image(file = 'm.png', type = 'vector3').z)"""
"#;

fn ramp(texel: impl Fn(u8, u8) -> [u8; 4]) -> Vec<u8> {
    png(
        SIDE,
        &(0..SIDE * SIDE).map(|n| texel((n % SIDE) as u8, (n / SIDE) as u8)).collect::<Vec<_>>(),
    )
}

fn maps() -> Files {
    files()
        .with("o.png", ramp(|x, _| [100 + 3 * x, 0, 0, 255]))
        .with("r.png", ramp(|_, y| [200 - 2 * y, 9, 9, 255]))
        .with("m.png", ramp(|x, y| [7, 7, x + y, 255]))
        .with("flat.png", pixel_png([51, 0, 0, 255]))
}

fn packer(files: &Files, compresses: bool) -> Packer {
    let mut packer = Packer::default();
    (packer.loader, packer.compresses, packer.shader) =
        (files.loader(), compresses, matgraph_render::shader_options(packer.shader));
    packer
}

fn sourced(materials: &[Material]) -> Vec<(String, Material)> {
    materials
        .iter()
        .enumerate()
        .map(|(index, material)| (format!("{index}.mat.toml"), material.clone()))
        .collect()
}

fn pack(packer: &Packer, materials: &[Material]) -> Pack {
    Pack::from_bytes("test.mglib", packer.pack(&sourced(materials), None).unwrap().0).unwrap()
}

fn all(pack: &Pack) -> Vec<Material> {
    pack.materials().map(Result::unwrap).collect()
}

/// A renderer that can read no file but the pack.
fn game(pack: &Pack) -> Renderer {
    let mut renderer = files().renderer();
    assert!(renderer.library.use_pack(pack));
    renderer
}

/// A view of one texel, for a host to give.
pub fn host_view(texel: [u8; 4]) -> wgpu::TextureView {
    use wgpu::util::DeviceExt;
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d::default(),
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    let order = wgpu::util::TextureDataOrder::default();
    let texture = GPU.device.create_texture_with_data(&GPU.queue, &descriptor, order, &texel);
    texture.create_view(&Default::default())
}

fn square(renderer: &mut Renderer, material: impl Into<Instance>) -> Frame {
    renderer.draw_rig(material, Rig::Square, SIDE).unwrap()
}

#[test]
fn a_pack_draws_what_its_sources_do() {
    let files = sphere_files();
    let materials = sphere_materials(&sphere_files());
    let pack = pack(&packer(&files, false), &materials);
    let wall = |renderer: &mut Renderer, materials: &[Material]| {
        let instances: Vec<Instance> =
            materials.iter().map(|material| add(renderer, material)).collect();
        draw(renderer, &Scene::wall(matgraph_render::Mesh::sphere(12), &instances, 3, 0.9), 64)
    };
    let sources = wall(&mut files.renderer(), &materials);
    assert_eq!(difference(&sources, &wall(&mut game(&pack), &all(&pack)), 0.0), 0.0);
    assert_eq!(pack.names().nth(1), Some("1.mat.toml#test"));
    assert!(pack.material("test").unwrap_err()[0].help().unwrap().contains("0.mat.toml#test"));
}

#[test]
fn graphs_come_back_equal() {
    let recipes = (0..16).map(|seed| {
        Material::from(crate::support::random::Recipe { seed, disguise: seed }.graph())
    });
    let examples = Loader::default()
        .find(&["examples/materials".into(), "examples/post".into()])
        .into_iter()
        .flat_map(|file| Loader::default().load(file.path).materials);
    for material in recipes.chain(examples) {
        assert!(
            all(&pack(&packer(&files(), true), std::slice::from_ref(&material)))
                == [material.clone()],
            "{}",
            material.name()
        );
    }
}

#[test]
fn a_packs_plan_holds_when_materials_come_one_by_one() {
    let materials =
        ["sin(uv.x)", "noise2d()", "worleynoise2d()"].map(|color| files().unlit(color, ""));
    let mut packer = packer(&files(), true);
    packer.shader_budget = Some(1);
    let pack = pack(&packer, &materials);
    let mut renderer = files().renderer_with(|options| options.shader_budget = Some(1));
    assert!(renderer.library.use_pack(&pack));
    for (packed, source) in all(&pack).iter().zip(&materials) {
        let instance = add(&mut renderer, packed);
        assert!(!renderer.library.assignment(instance).unwrap().shader().is_interpreter());
        assert_close(
            renderer.draw_rig(instance, Rig::Square, 8).unwrap().pixels().as_flattened(),
            files().bake(source)[1].pixels().as_flattened(),
            2e-3,
        );
    }
    assert_eq!(renderer.library.stats().shaders, 1);
}

#[test]
fn equal_variants_merge_and_one_that_is_not_packed_still_draws() {
    let material = files().unlit(
        "select(select(0.25, 0.5, a), sin(uv.x * 0) + 1, c)",
        "[switches]\na = false\nb = false\nc = false",
    );
    let mut packer = packer(&files(), true);
    packer.variants = vec![("test".into(), vec!["a".into(), "b".into()])];
    packer.passes = vec![matgraph_render::forward_source()];
    let (bytes, report) = packer.pack(&sourced(&[material]), None).unwrap();
    assert_eq!([report.programs, report.pass_variants], [1, 1]);
    let pack = Pack::from_bytes("test.mglib", bytes).unwrap();
    let mut renderer = game(&pack);
    let instance = add(&mut renderer, &pack.material("test").unwrap());
    for (switch, grey) in [("b", 0.25), ("a", 0.5), ("c", 1.0)] {
        renderer.library.set_by_name(instance, switch, true).unwrap();
        assert_color(&mut renderer, instance, [grey; 3]);
    }
}

#[test]
fn three_maps_take_one_sample_and_keep_their_picture() {
    let (files, source) = (maps(), maps().toml(THREE_MAPS));
    let mut loose = files.renderer();
    let original = add(&mut loose, &source);
    let expected = square(&mut loose, original);
    assert_close(&expected.pixel(2, 1)[..3], &[106.0 / 255.0, 198.0 / 255.0, 3.0 / 255.0], 1e-3);
    for (compresses, tolerance) in [(false, 0.0), (true, 0.02)] {
        let pack = pack(&packer(&files, compresses), std::slice::from_ref(&source));
        let packed = pack.material("test").unwrap();
        assert_eq!([&source, &packed].map(|material| program(material).samples()), [3, 1]);
        let mut renderer = game(&pack);
        let instance = add(&mut renderer, &packed);
        assert_eq!(difference(&expected, &square(&mut renderer, instance), tolerance), 0.0);
        let stats = renderer.library.stats();
        let has_blocks = GPU.device.features().contains(wgpu::Features::TEXTURE_COMPRESSION_BC);
        assert_eq!(
            (stats.textures, stats.texture_bytes < 16 * 16 * 4),
            (1, compresses && has_blocks)
        );
    }
}

#[test]
fn overriding_a_source_changes_that_instance_alone() {
    let pack = pack(&packer(&maps(), false), &[maps().toml(THREE_MAPS)]);
    let mut renderer = maps().renderer();
    let template = add(&mut renderer, &pack.material("test").unwrap());
    for (texture, green) in [
        (Texture::new("flat.png"), 0.2),
        (Texture::new("o.png"), 106.0 / 255.0),
        (Texture::none(), 0.2),
    ] {
        let instance = renderer.library.instantiate(template).unwrap();
        renderer.library.set_by_name(instance, "roughness", texture).unwrap();
        assert_close(
            &square(&mut renderer, instance).pixel(2, 1)[..3],
            &[106.0 / 255.0, green, 3.0 / 255.0],
            1e-3,
        );
    }
    assert_close(&square(&mut renderer, template).pixel(2, 1)[1..2], &[198.0 / 255.0], 1e-3);
}

#[test]
fn an_instance_file_overrides_a_source() {
    let files = maps().with("base.mat.toml", format!("format = 1\n{THREE_MAPS}"));
    let pack = pack(
        &packer(&files, false),
        &[files.toml("parent = 'base.mat.toml'\n[values]\nroughness = 'o.png'")],
    );
    let mut renderer = game(&pack);
    let instance = add(&mut renderer, &pack.material("test").unwrap());
    assert_close(
        &square(&mut renderer, instance).pixel(2, 1)[..3],
        &[106.0 / 255.0, 106.0 / 255.0, 3.0 / 255.0],
        1e-3,
    );
}

#[test]
fn a_declared_composite_has_its_compression_and_draws_without_bc() {
    let color = "image(file = composite(red = 'r.png', green = 'm.png', channels = 'rb', compression = 'bc5'), type = 'vector3')";
    let source = maps().unlit(color, "");
    let expected = [198.0 / 255.0, 3.0 / 255.0, 0.0];
    assert_close(
        &maps().surface(&source, [2.5 / 16.0, 14.5 / 16.0]).get("emission").unwrap()[..3],
        &expected,
        1e-3,
    );

    let (bytes, _) = packer(&maps(), true).pack(&sourced(&[source]), None).unwrap();
    let start = bytes.windows(4).position(|bytes| bytes == b"\xabKTX").unwrap();
    assert_eq!(bytes[start + 12], 141, "Vulkan's number for BC5");
    let pack = Pack::from_bytes("test.mglib", bytes).unwrap();
    let without_bc = gpu_with_bindings_of(128 << 20);
    for gpu in [&*GPU, &without_bc] {
        let mut renderer = Renderer::new(gpu, files().options()).unwrap();
        let instance = add(&mut renderer, &pack.material("test").unwrap());
        assert_close(&square(&mut renderer, instance).pixel(2, 1)[..3], &expected, 5e-3);
    }
}

#[test]
fn a_dds_file_is_read() {
    // One BC1 block whose every texel is its first colour, pure green.
    let mut file = [0u32; 34];
    let fields = [
        (0, u32::from_le_bytes(*b"DDS ")),
        (1, 124),
        (2, 0x1007),
        (3, 4),
        (4, 4),
        (19, 32),
        (20, 4),
        (21, u32::from_le_bytes(*b"DXT1")),
        (27, 0x1000),
        (32, 0x07e0),
    ];
    for (at, word) in fields {
        file[at] = word;
    }
    let bytes: Vec<u8> = file.into_iter().flat_map(u32::to_le_bytes).collect();
    let files = files().with("whole.DDS", bytes.clone()).with("cut.dds", &bytes[..130]);
    files.assert_bakes(&files.unlit("image(file = 'whole.DDS', type = 'color3')", ""), |_, _| {
        [0.0, 1.0, 0.0]
    });
    let cut = files.evaluator(&files.unlit("image(file = 'cut.dds', type = 'color3')", ""));
    assert!(cut.warnings()[0].message().contains("cut short"));
}

#[test]
fn a_rebuild_redoes_only_what_changed_and_gives_the_same_bytes() {
    let materials = sourced(&[
        maps().toml(THREE_MAPS),
        maps().unlit("image(file = 'flat.png', type = 'color3')", ""),
    ]);
    let (first, report) = packer(&maps(), true).pack(&materials, None).unwrap();
    assert_eq!([report.images, report.new_images], [2, 2]);
    let first = Pack::from_bytes("test.mglib", first).unwrap();
    assert!(packer(&maps(), true).pack(&materials, Some(&first)).unwrap().1.is_unchanged);

    let changed = packer(&maps().with("flat.png", pixel_png([1; 4])), true);
    let (second, report) = changed.pack(&materials, Some(&first)).unwrap();
    assert_eq!(report.new_images, 1);
    assert!(second == changed.pack(&materials, None).unwrap().0);
}

#[test]
fn a_damaged_or_newer_library_is_refused() {
    let new = packer(&files(), true).pack(&sourced(&[files().unlit("0.5", "")]), None).unwrap().0;
    let open = |bytes: Vec<u8>| Pack::from_bytes("test.mglib", bytes);
    for bytes in [&new[..], include_bytes!("../../format1/format1.mglib")] {
        // The head gives the length of all that its checksum covers. Damage after that costs only a part.
        let checked = 52 + u32::from_le_bytes(*bytes[12..].first_chunk().unwrap()) as usize;
        for at in (0..64).chain((64..bytes.len()).step_by(37)) {
            assert!(open(bytes[..at].to_vec()).unwrap_err().message().contains("cut short"));
            let mut altered = bytes.to_vec();
            altered[at] ^= 0x40;
            let code = if (8..12).contains(&at) { Code::UnknownFormat } else { Code::Syntax };
            assert_eq!(
                open(altered).err().map(|error| error.code()),
                (at < checked).then_some(code)
            );
        }
    }
}

#[test]
fn the_library_of_format_1_opens_and_draws() {
    let pack =
        Pack::from_bytes("format1.mglib", include_bytes!("../../format1/format1.mglib").to_vec())
            .unwrap();
    let sources = ["base", "child", "plain"].map(|name| {
        Loader::default().load(format!("tests/format1/{name}.mat.toml")).into_material().unwrap()
    });
    let mut renderer = files().renderer();
    assert!(!renderer.library.use_pack(&pack), "its cache is from an earlier compiler");
    renderer.library.set_time(1.0, 0);
    for (source, expected) in
        sources.iter().zip([[0.2, 0.4, 0.375], [0.2, 0.4, 1.5], [0.1, 0.4, 0.2]])
    {
        let packed = pack.material(source.name()).unwrap();
        let instance = add(&mut renderer, &packed);
        assert_color(&mut renderer, instance, expected);
        assert_eq!(packed.state(), source.state());
        for (own, original) in packed.graph().parameters().iter().zip(source.graph().parameters()) {
            assert!(own == original || own.ty() == matgraph::Type::Texture, "{}", own.name);
        }
    }
}
