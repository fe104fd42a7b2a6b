//! The shading library and the forward pass, against values worked out by hand.

use std::f32::consts::PI;

use matgraph_render::{Mesh, Renderer, Rig, Scene};

use crate::support::{assert_close, files, toml};

/// The radiance at the middle of the sphere, where the normal and the view are both +z.
fn centre(renderer: &mut Renderer, surface: &str, rig: Rig) -> [f32; 3] {
    let template = renderer.library.add(&toml(&format!("[surface]\n{surface}"))).unwrap();
    *renderer.draw_rig(template, rig, 1).unwrap().pixel(0, 0).first_chunk().unwrap()
}

#[test]
fn constant_materials_of_every_model_shade_as_their_formulas_say_on_one_shader() {
    let mut renderer = files().renderer();
    let lambert = [0.8, 0.4, 0.2].map(|albedo| albedo / PI * 2.0 * 0.64);
    for matte in [
        "base_color = [0.8, 0.4, 0.2]\nspecular_weight = 0",
        "model = 'standard_surface'\nbase_color = [0.8, 0.4, 0.2]\nspecular = 0",
        "model = 'gltf_pbr'\nbase_color = [0.8, 0.4, 0.2]\nmetallic = 0\nspecular = 0",
    ] {
        assert_close(&centre(&mut renderer, matte, Rig::Sun), &lambert, 1e-3);
        // OpenPBR's lobe stays on with an index of 1, where the fitted albedo is 0.2% and not 0.
        assert_close(&centre(&mut renderer, matte, Rig::Furnace), &[0.8, 0.4, 0.2], 2e-3);
    }

    // A white metal and white plastic lose no light, however rough they are.
    for white in [
        "base_color = 1\nbase_metalness = 1\nspecular_roughness = 0.8",
        "base_color = 1\nspecular_roughness = 0.2\ncoat_weight = 1",
        "model = 'UsdPreviewSurface'\ndiffuseColor = 1",
        "model = 'disney_principled'\nbaseColor = 1\nmetallic = 1",
    ] {
        assert_close(&centre(&mut renderer, white, Rig::Furnace), &[1.0; 3], 0.02);
    }

    // Smooth black glass reflects 4% face on.
    let black = "base_weight = 0\nspecular_roughness = 0";
    assert_close(&centre(&mut renderer, black, Rig::Furnace), &[0.04; 3], 2e-3);

    // GGX, with the cosines of the light (0.64), the view (1) and the half vector.
    let (alpha2, half2) = (0.4f32.powi(4), (1.0 + 0.64) / 2.0);
    let distribution = alpha2 / (PI * (half2 * (alpha2 - 1.0) + 1.0).powi(2));
    let visibility = 0.5 / (0.64 + (0.64 * 0.64 * (1.0 - alpha2) + alpha2).sqrt());
    let mirror = "base_color = 1\nbase_metalness = 1\nspecular_roughness = 0.4";
    let found = centre(&mut renderer, mirror, Rig::Sun)[0];
    // Light that bounces between microfacets adds about 3%.
    assert_close(&[found / (distribution * visibility * 0.64 * 2.0)], &[1.03], 0.02);

    let unlit = "model = 'surface_unlit'\nemission = 3\nemission_color = [1, 0.5, 0]";
    assert_close(&centre(&mut renderer, unlit, Rig::Sun), &[3.0, 1.5, 0.0], 1e-5);
    assert_eq!(renderer.library.stats().shaders, 1);
}

#[test]
fn render_state_masks_and_blends_and_a_vertex_offset_moves_the_mesh() {
    let mut renderer = files().renderer();
    let mut row = |rest: &str| {
        let surface = "[surface]\nmodel = 'surface_unlit'\nopacity = 'uv.x'";
        let template = renderer.library.add(&toml(&format!("{surface}\n{rest}"))).unwrap();
        let frame = renderer.draw(&Scene::wall(Mesh::square(), &[template.into()], 1, 1.0), [4; 2]);
        let frame = frame.unwrap();
        [0, 1, 2, 3].map(|x| frame.pixel(x, 1)[0])
    };
    let behind = 0.03125;
    assert_eq!(row(""), [1.0; 4]);
    assert_eq!(row("[vertex]\noffset = [-1, 0, 0]"), [1.0, 1.0, behind, behind]);
    assert_eq!(row("[state]\npreset = 'masked'\ncutoff = 0.7"), [behind, behind, behind, 1.0]);
    let blended = [0.125, 0.375, 0.625, 0.875].map(|u| u + behind * (1.0 - u));
    assert_close(&row("[state]\npreset = 'blended'"), &blended, 2e-3);
}
