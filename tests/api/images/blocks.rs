//! Compressed formats. Mesa's own decoders, behind Vulkan and OpenGL, are the reference for ours.

use std::sync::PoisonError;

use fastrand::Rng;
use matgraph::Material;
use matgraph_render::{Gpu, Renderer, Rig, bake_on_cpu};

use super::{Ktx, nearest};
use crate::runtime::tiers::{OPENGL_TURN, WEBGL2};
use crate::support::stage::{add, assert_color};
use crate::support::{Files, GPU, files, gpu_with_bindings_of, is_close, seeds};

/// Checks that a device samples the compressed image of a material, and gives what the CPU decodes.
#[track_caller]
pub(super) fn assert_decodes_as_the_device_does(
    renderer: &mut Renderer,
    files: &Files,
    material: &Material,
    side: u32,
    bytes: u64,
) {
    let instance = add(renderer, material);
    let drawn = renderer.draw_rig(instance, Rig::Square, side).unwrap();
    assert_eq!(renderer.library.stats().texture_bytes, bytes);
    let decoded = bake_on_cpu(&files.evaluator(material), side);
    // Direct3D lets hardware miss BC1 to BC5 by 3% of the span of a block, and NVIDIA's uses that.
    let is_software = GPU.device.adapter_info().device_type == matgraph::wgpu::DeviceType::Cpu;
    let tolerance = if is_software { 0.012 } else { 0.034 };
    for (found, expected) in decoded.pixels().iter().zip(drawn.pixels()) {
        assert!(is_close(found, expected, tolerance), "{found:?}, and the device has {expected:?}");
    }
    renderer.library.remove(instance).unwrap();
    renderer.library.collect();
}

/// Each format by its number in Vulkan, with the side and the bytes of a block.
fn compare_random_blocks(gpu: &Gpu, formats: &[(u32, u32, usize)], mend: fn(u32, &mut [u8])) {
    let mut files = files();
    let cases = || formats.iter().flat_map(|&format| (0..seeds(1)).map(move |seed| (format, seed)));
    for ((format, side, bytes), seed) in cases() {
        let mut blocks = vec![0; 16 * bytes];
        Rng::with_seed(seed).fill(&mut blocks);
        blocks.chunks_mut(bytes).for_each(|block| mend(format, block));
        files = files.with(
            &format!("{format}_{seed}.ktx2"),
            Ktx::new(format, [4 * side; 2], blocks).bytes(),
        );
    }
    let mut options = files.options();
    options.max_mip_level = 0;
    let mut renderer = Renderer::new(gpu, options).unwrap();
    for ((format, side, bytes), seed) in cases() {
        println!("format {format}, seed {seed}");
        for lanes in ["xyz", "www"] {
            let texel = format!(
                "image(file = '{format}_{seed}.ktx2', type = 'vector4', filtertype = 'closest').{lanes}"
            );
            // A device may round to eight bits, whose steps are twice as wide in signed BC4 and BC5.
            let scale = if [140, 142].contains(&format) { 0.5 } else { 1.0 };
            let material = files.unlit(&format!("clamp({texel}, -1, 100) * {scale} + 1"), "");
            assert_decodes_as_the_device_does(
                &mut renderer,
                &files,
                &material,
                4 * side,
                16 * bytes as u64,
            );
        }
    }
}

#[test]
fn random_bc_blocks_decode_as_on_the_device() {
    let formats = [133, 135, 137, 139, 140, 141, 142, 143, 144, 145]
        .map(|format| (format, 4, if [133, 139, 140].contains(&format) { 8 } else { 16 }));
    // BC7 has no mode without a set bit, and BC6H reserves some of its longer modes.
    compare_random_blocks(&GPU, &formats, |format, block| match format {
        143 | 144 => block[0] &= !2,
        145 => block[0] |= 0x80,
        _ => {}
    });
}

#[test]
fn random_etc2_and_astc_blocks_decode_as_on_the_downlevel_device() {
    let _turn = OPENGL_TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let formats = [
        (147, 4, 8),
        (149, 4, 8),
        (151, 4, 16),
        (153, 4, 8),
        (154, 4, 8),
        (155, 4, 16),
        (156, 4, 16),
        (157, 4, 16),
        (165, 6, 16),
    ];
    // Few random ASTC blocks are valid, so these all have 4 by 4 weights of two bits, and RGBA endpoints.
    compare_random_blocks(&WEBGL2, &formats, |format, block| {
        if format >= 157 {
            (block[0], block[1], block[2]) = (0x42, 0x80, block[2] | 1);
        }
    });
}

#[test]
fn bc1_without_alpha_is_opaque() {
    // Equal colours make the fourth index black.
    let block = [0, 0, 0, 0, 255, 255, 255, 255];
    for (format, alpha) in [(131, 1.0), (133, 0.0)] {
        let files = files().with("a.ktx2", Ktx::new(format, [4; 2], block).bytes());
        files.assert_bakes(&nearest(&files, "a.ktx2", true), |_, _| [0.0, 0.0, alpha]);
    }
}

#[test]
fn basis_universal_is_transcoded_for_the_device_or_decoded() {
    // UASTC's mode 8 is a block of one colour.
    let block =
        |[r, g, b]: [u128; 3]| (0x17 | r << 5 | g << 13 | b << 21 | 255 << 29).to_le_bytes();
    let levels = vec![block([51, 102, 204]).repeat(4), block([204, 0, 0]).to_vec()];
    let file = Ktx { description: [166, 1, 1, 0], levels, ..Ktx::new(0, [8; 2], []) };
    let model = r#"{"asset": {"version": "2.0"}, "extensionsRequired": ["KHR_texture_basisu"], "images": [{"uri": "a.ktx2"}],
        "textures": [{"extensions": {"KHR_texture_basisu": {"source": 0}}}], "materials": [{"emissiveFactor": [1, 1, 1], "emissiveTexture": {"index": 0}}]}"#;
    let files = files().with("a.ktx2", file.bytes());
    for (gpu, bytes) in [(&*GPU, 5 * 16), (&gpu_with_bindings_of(1 << 20), 5 * 64)] {
        let mut renderer = Renderer::new(gpu, files.options()).unwrap();
        for (level, expected) in [(0, [0.2, 0.4, 0.8]), (1, [0.8, 0.0, 0.0])] {
            let instance = add(
                &mut renderer,
                &files.unlit(
                    &format!("imagelevel(file = 'a.ktx2', type = 'vector3', level = {level})"),
                    "",
                ),
            );
            assert_color(&mut renderer, instance, expected);
        }
        assert_eq!(renderer.library.stats().texture_bytes, bytes);
    }
    let document = files.loader().load_bytes("a.gltf", model);
    assert!(document.diagnostics.is_empty(), "{}", document.diagnostics);
    let emission = files.surface(&document.materials[0], [0.5; 2]);
    assert!(is_close(&emission.get("emission").unwrap()[..3], &[0.0331, 0.1329, 0.6038], 1e-3));
}
