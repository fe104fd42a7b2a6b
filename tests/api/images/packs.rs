//! Packs that are read by ranges, their profiles and their mip rules, and parents that are loaded once.

use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, PoisonError};

use fastrand::Rng;
use matgraph::files::{DirectoryResolver, Limits, RangedFile, Resolver};
use matgraph::packing::{Packer, Profile};
use matgraph::{Code, Loader, Material, Pack, Texture};
use matgraph_render::{Renderer, Rig, bake_on_cpu};

use super::blocks::assert_decodes_as_the_device_does;
use super::grey_png;
use crate::runtime::tiers::{OPENGL_TURN, WEBGL2};
use crate::support::stage::{add, assert_color, difference};
use crate::support::{Files, assert_close, files, png};

/// Those of one of the [`two_images`], with its levels.
const IMAGE_BYTES: u64 = 87_381;

fn pack_with(files: &Files, materials: &[Material], change: impl FnOnce(&mut Packer)) -> Vec<u8> {
    let mut packer = Packer::default();
    packer.loader = files.loader();
    change(&mut packer);
    packer
        .pack(&Vec::from_iter(materials.iter().map(|own| ("a".to_owned(), own.clone()))), None)
        .unwrap()
        .0
}

fn packed_with(files: &Files, material: &Material, change: impl FnOnce(&mut Packer)) -> Material {
    Pack::from_bytes("a.mglib", pack_with(files, std::slice::from_ref(material), change))
        .unwrap()
        .material("test")
        .unwrap()
}

/// The materials `a`, at 0.2, and `b`, at 0.4. Each has an output of its own name.
fn two_images() -> (Files, [Material; 2]) {
    let files = files()
        .with("a.png", grey_png(256, vec![51; 65_536]))
        .with("b.png", grey_png(256, vec![102; 65_536]));
    let material = |name| {
        files.toml(&format!(
            "name = '{name}'\noutputs.of_{name} = \"image(file = '{name}.png', type = 'float')\""
        ))
    };
    let materials = ["a", "b"].map(material);
    (files, materials)
}

fn two_image_pack() -> Vec<u8> {
    let (files, materials) = two_images();
    pack_with(&files, &materials, |packer| packer.compresses = false)
}

/// A pack that can be read only by ranges, and that may answer "not yet".
#[derive(Clone, Default)]
struct Remote {
    bytes: Arc<Vec<u8>>,
    read: Arc<AtomicU64>,
    is_late: Arc<AtomicBool>,
}

impl RangedFile for Remote {
    fn size(&self) -> u64 {
        self.bytes.size()
    }

    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        if self.is_late.load(Relaxed) {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        self.read.fetch_add(range.end - range.start, Relaxed);
        self.bytes.read(range)
    }
}

impl Resolver for Remote {
    fn read(&self, _: &Path) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn open(&self, _: &Path) -> io::Result<Arc<dyn RangedFile>> {
        Ok(Arc::new(self.clone()))
    }
}

#[test]
fn drawing_one_material_reads_only_its_parts_and_only_the_levels_in_use() {
    for (most_side, wanted) in [(None, IMAGE_BYTES), (Some(128), 21_845), (Some(64), 5_461)] {
        let remote = Remote { bytes: two_image_pack().into(), ..Remote::default() };
        let material = Loader::new(Arc::new(remote.clone()))
            .load_element("a.mglib", "of_b")
            .into_material()
            .unwrap();
        assert!(remote.read.load(Relaxed) < 1000);
        let mut renderer = files().renderer_with(|options| options.max_image_side = most_side);
        let instance = add(&mut renderer, &material);
        assert_color(&mut renderer, instance, [0.4; 3]);
        assert!((wanted..wanted + 2000).contains(&remote.read.load(Relaxed)));
    }
}

#[test]
fn a_part_that_has_not_arrived_is_asked_for_again() {
    let remote = Remote { bytes: two_image_pack().into(), ..Remote::default() };
    let pack = Pack::load("a.mglib", &remote).unwrap();
    let first = pack.material("a").unwrap();
    remote.is_late.store(true, Relaxed);
    assert_eq!(pack.material("b").unwrap_err().pending().count(), 1);
    let mut renderer = files().renderer();
    let instance = add(&mut renderer, &first);
    renderer.library.wait();
    assert!(renderer.library.awaited_files().eq([Path::new("a.mglib")]));
    remote.is_late.store(false, Relaxed);
    assert_color(&mut renderer, instance, [0.2; 3]);
    assert!(pack.material("b").is_ok() && renderer.library.take_warnings().is_empty());
}

#[test]
fn a_damaged_part_costs_only_what_it_holds_and_is_named_and_rebuilt() {
    let whole = two_image_pack();
    let damaged = |marker: &[u8], at: fn(&[u8], &[u8]) -> Option<usize>| {
        let mut bytes = whole.clone();
        bytes[at(&whole, marker).unwrap()] ^= 1;
        Pack::from_bytes("a.mglib", bytes).unwrap()
    };
    // The index names each output once, and then its graph does.
    let in_graph = damaged(b"of_a", |bytes, marker| {
        bytes.windows(4).enumerate().filter(|own| own.1 == marker).nth(1).map(|own| own.0)
    });
    assert!(
        in_graph.material("a").unwrap_err().to_string().contains("damaged in the graph of `a`")
    );
    files().assert_bakes(&in_graph.material("b").unwrap(), |_, _| [0.4; 3]);

    let in_image = damaged(&[51], |bytes, marker| {
        bytes.windows(999).position(|run| run.iter().all(|&byte| byte == marker[0]))
    });
    let broken = in_image.material("a").unwrap();
    assert!(files().evaluator(&broken).warnings().to_string().contains("damaged in the image `a."));
    files().assert_bakes(&in_image.material("b").unwrap(), |_, _| [0.4; 3]);

    let ((files, materials), mut packer) = (two_images(), Packer::default());
    (packer.loader, packer.compresses) = (files.loader(), false);
    for (previous, new_images) in [(in_graph, 0), (in_image, 1)] {
        let (bytes, report) =
            packer.pack(&materials.clone().map(|own| ("a".into(), own)), Some(&previous)).unwrap();
        assert!(bytes == whole && !report.is_unchanged && report.new_images == new_images);
    }
}

#[test]
fn a_pack_may_be_larger_than_any_file_and_a_rebuild_leaves_open_packs_and_no_litter() {
    let folder = tempfile::tempdir().unwrap();
    let mut limits = Limits::default();
    limits.file_bytes = 20_000;
    let resolver = DirectoryResolver::default().with_limits(limits);
    let (mut packer, output) = (Packer::default(), folder.path().join("all.mglib"));
    (packer.loader, packer.compresses) = (Loader::new(Arc::new(resolver.clone())), false);
    std::fs::write(
        folder.path().join("a.mat.toml"),
        "format = 1\noutputs.out = \"image(file = 'a.png', type = 'float')\"",
    )
    .unwrap();
    let build = |grey: u8| {
        std::fs::write(folder.path().join("a.png"), grey_png(256, vec![grey; 65_536])).unwrap();
        assert!(packer.build(&[folder.path().into()], &output).unwrap().bytes as u64 > IMAGE_BYTES);
        packer.loader.load(&output).into_material().unwrap()
    };
    let (old, new) = (build(51), build(102));
    files().assert_bakes(&old, |_, _| [0.2; 3]);
    files().assert_bakes(&new, |_, _| [0.4; 3]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 3);
    limits.file_bytes = 10_000;
    let stricter =
        Pack::load(&output, &resolver.with_limits(limits)).unwrap().material("a").unwrap();
    assert!(
        files().evaluator(&stricter).warnings().to_string().contains("larger than 10000 bytes")
    );
}

#[test]
fn each_profile_is_near_its_source_and_sampled_compressed_on_the_downlevel_device() {
    let _turn = OPENGL_TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let mut rng = Rng::with_seed(1);
    let texel = |at: u32| {
        let ([x, y], grain) = ([at % 16, at / 16].map(|along| along as u8), rng.u8(..8));
        [40 + 3 * x + grain, 200 - 2 * y + grain, 90 + x + y + grain, 255 - 9 * y]
    };
    let files = files().with("a.png", png(16, &Vec::from_iter((0..256).map(texel))));
    let mut options = files.options();
    options.max_mip_level = 0;
    let mut renderer = Renderer::new(&WEBGL2, options).unwrap();
    // The bytes of each block, for ETC2. ASTC always takes 16.
    for (lanes, etc2_bytes) in [("xxx", 8), ("xyy", 16), ("xyz", 8), ("xyw", 16)] {
        let source = files.unlit(
            &format!("image(file = 'a.png', type = 'vector4', filtertype = 'closest').{lanes}"),
            "",
        );
        let expected = bake_on_cpu(&files.evaluator(&source), 16);
        for (profile, bytes) in
            [(Profile::Astc, 16), (Profile::Mobile, 16), (Profile::Etc2, etc2_bytes)]
        {
            println!("{lanes} {profile:?}");
            let packed = packed_with(&files, &source, |packer| packer.profile = profile);
            assert_decodes_as_the_device_does(&mut renderer, &files, &packed, 16, 16 * bytes);
            assert_eq!(
                difference(&bake_on_cpu(&files.evaluator(&packed), 16), &expected, 0.05),
                0.0
            );
        }
    }
}

#[test]
fn a_device_reads_only_its_own_form_and_gets_any_other_decoded() {
    let (files, [source, _]) = two_images();
    // This device has BC alone.
    for (profile, bytes) in [(Profile::Web, 43_704), (Profile::Mobile, 4 * IMAGE_BYTES)] {
        let remote = Remote {
            bytes: pack_with(&files, std::slice::from_ref(&source), |packer| {
                packer.profile = profile
            })
            .into(),
            ..Remote::default()
        };
        let mut renderer = files.renderer();
        let instance =
            add(&mut renderer, &Pack::load("a.mglib", &remote).unwrap().material("a").unwrap());
        assert_color(&mut renderer, instance, [0.2; 3]);
        assert_eq!(renderer.library.stats().texture_bytes, bytes);
        assert!(remote.read.load(Relaxed) + 40_000 < remote.size());
    }
}

/// Shows the texels that a material's parameter has at a mip level.
fn level_of(material: &Material, parameter: &str, ty: &str, level: u32, side: u32) -> Vec<f32> {
    let read = format!(
        "imagelevel(file = map, type = '{ty}', level = {level}, filtertype = 'closest').xyw"
    );
    let mut viewer = files().unlit(&read, "[parameters]\nmap = { type = 'texture' }");
    viewer.set("map", material.get(parameter).unwrap().clone()).unwrap();
    let mut renderer = files().renderer();
    let instance = add(&mut renderer, &viewer);
    renderer
        .draw_rig(instance, Rig::Square, side)
        .unwrap()
        .pixels()
        .iter()
        .flat_map(|pixel| &pixel[..3])
        .copied()
        .collect()
}

#[test]
fn a_cut_out_can_keep_its_coverage_in_small_levels() {
    let mut rng = Rng::with_seed(2);
    let leaves = Vec::from_iter(
        (0..4096)
            .map(|_| [255, 255, 255, if rng.u8(..4) == 0 { rng.u8(180..) } else { rng.u8(..40) }]),
    );
    let files = files().with("leaves.png", png(64, &leaves));
    let rest = "opacity = \"image(file = map, type = 'color4').a\"\n[parameters]\nmap = { type = 'texture', default = 'leaves.png' }\n[state]\npreset = 'masked'";
    for (keeps, expected) in [(false, 0.0), (true, 0.25)] {
        let packed = packed_with(&files, &files.unlit("1", rest), |packer| {
            (packer.keeps_coverage, packer.compresses) = (keeps, false)
        });
        let kept = level_of(&packed, "map", "color4", 3, 8)
            .chunks(3)
            .filter(|texel| texel[2] >= 0.5)
            .count();
        assert_close(&[kept as f32 / 64.0], &[expected], 0.04);
    }
}

#[test]
fn bumps_can_become_roughness_in_small_levels_for_just_the_materials_that_have_them() {
    let files = files()
        .with("rough.png", grey_png(8, vec![51; 64]))
        .with("bumps.png", png(8, &[[204, 128, 230, 255], [51, 128, 230, 255]].repeat(32)))
        .with("flat.png", png(8, &[[128, 128, 255, 255]; 64]));
    let bumpy = files.toml(
        "[parameters]\nrough = { type = 'texture', default = 'rough.png' }\nnormals = { type = 'texture', default = 'bumps.png' }
        [surface]\nspecular_roughness = \"image(file = rough, type = 'float')\"
        geometry_normal = \"normalmap(in = image(file = normals, type = 'vector3'))\"",
    );
    let mut flat = bumpy.clone();
    flat.set("normals", Texture::new("flat.png")).unwrap();
    let bytes = pack_with(&files, &[bumpy, flat], |packer| {
        (packer.roughens_bumps, packer.makes_composites, packer.compresses) = (true, false, false)
    });
    let materials: Vec<Material> =
        Pack::from_bytes("a.mglib", bytes).unwrap().materials().flatten().collect();
    // The mean normal is 0.8 long, so 1 / kappa is 0.191, and the fourth root of 0.2^4 + 2 / kappa is 0.787.
    for (material, level, expected) in [(0, 0, 0.2), (0, 1, 0.787), (1, 1, 0.2)] {
        assert_close(
            &level_of(&materials[material], "rough", "vector4", level, 1)[..1],
            &[expected],
            0.01,
        );
    }
}

#[test]
fn instance_files_share_their_parent_until_it_changes() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap();
    let model = r#"{"asset": {"version": "2.0"}, "buffers": [{"uri": "a.bin"}], "bufferViews": [{"buffer": 0, "byteLength": 100}],
        "images": [{"bufferView": 0}], "textures": [{"source": 0}], "materials": [{"emissiveTexture": {"index": 0}}]}"#;
    write("a.gltf", model.as_bytes());
    write("child.mat.toml", b"format = 1\nparent = 'a.gltf'");
    let loader = Loader::new(Arc::new(DirectoryResolver::new(folder.path())));
    let load = |byte: u8| {
        write("a.bin", &[byte; 100]);
        loader.clone().load("child.mat.toml").into_material().unwrap()
    };
    let [first, second, changed] = [1, 1, 2].map(load);
    let contents = |material: &Material| {
        material.textures().find_map(Texture::contents).map(|bytes| (bytes.as_ptr(), bytes[0]))
    };
    assert!(Arc::ptr_eq(first.graph(), second.graph()) && contents(&first) == contents(&second));
    assert_eq!(contents(&changed).unwrap().1, 2);
    std::fs::remove_file(folder.path().join("a.gltf")).unwrap();
    assert_eq!(loader.load("child.mat.toml").diagnostics[0].code(), Code::Unreadable);
}

#[test]
fn the_library_of_format_2_opens_and_draws() {
    let pack =
        Pack::from_bytes("format2.mglib", include_bytes!("../../format2/format2.mglib").to_vec())
            .unwrap();
    let mut renderer = files().renderer();
    renderer.library.set_time(1.0, 0);
    for (name, expected) in
        [("base", [0.2, 0.4, 0.375]), ("child", [0.2, 0.4, 1.5]), ("plain", [0.1, 0.4, 0.2])]
    {
        let instance = add(&mut renderer, &pack.material(name).unwrap());
        assert_color(&mut renderer, instance, expected);
    }
}
