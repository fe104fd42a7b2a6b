//! Which materials transmit, and what the tools' renderer shows through them.

use matgraph::{Instance, Material};
use matgraph_render::glam::{Mat4, Vec3};
use matgraph_render::{Environment, Fog, Renderer, Scene, ShadingPath};

use crate::support::stage::{DISTANCE, add, assert_picture, assert_shows, draw, layers};
use crate::support::{assert_close, files, pixel_png, toml};

/// Glass that reflects nothing, so that only its far face takes any light.
fn glass(rest: &str) -> Material {
    toml(&format!(
        "[parameters]\nroughness = 0.0\nthickness = 0.0\ntransmission = 1.0
        [surface]\nmodel = 'gltf_surface'\nmetallic = 0\nspecular = 0\nbase_color = [1, 0.5, 1]
        roughness = 'roughness'\nthickness = 'thickness'\ntransmission = 'transmission'\n{rest}"
    ))
}

/// A pane in front of a wall that is red on the right, and green all over.
fn window(renderer: &mut Renderer) -> (Scene, Instance) {
    let wall = add(renderer, &files().unlit("vec3(floor(uv.x * 2), 1, 0)", ""));
    let pane = add(renderer, &glass(""));
    (layers(&[(pane, 0.0), (wall, -5.0)]), pane)
}

pub fn glass_shows_the_scene_and_blurs_it_when_rough(mut renderer: Renderer) {
    let (mut scene, pane) = window(&mut renderer);
    for path in [ShadingPath::Multisampled, ShadingPath::Forward] {
        scene.path = path;
        assert_picture(&draw(&mut renderer, &scene, 16), 0.01, |x, _| {
            [f32::from(x > 0.0), 0.5, 0.0]
        });
    }

    renderer.library.set_by_name(pane, "roughness", 1.0).unwrap();
    let frame = draw(&mut renderer, &scene, 32);
    let red: Vec<f32> = (0..32).map(|x| frame.pixel(x, 16)[0]).collect();
    assert!(red.is_sorted() && red[0] < 0.05 && red[31] > 0.9, "{red:?}");
    assert!((0.1..0.4).contains(&red[12]) && (0.6..0.9).contains(&red[19]), "{red:?}");
    // A blur loses no light.
    assert_close(&[red[12] + red[19], frame.pixel(12, 16)[1]], &[1.0, 0.5], 0.02);
}

#[test]
fn every_path_draws_glass_between_what_is_opaque_and_what_is_blended() {
    let mut renderer = files().renderer();
    let (mut scene, pane) = window(&mut renderer);
    let veil = files().unlit("vec3(0, 0, 1)", "opacity = 0.5\n[state]\npreset = 'blended'");
    scene.objects.extend(layers(&[(add(&mut renderer, &veil), 2.0)]).objects);
    use ShadingPath::*;
    for path in [Forward, DepthFirst, Multisampled, Deferred] {
        scene.path = path;
        assert_picture(&draw(&mut renderer, &scene, 8), 0.01, |x, _| {
            [f32::from(x > 0.0) / 2.0, 0.25, 0.5]
        });
    }
    renderer.library.set_by_name(pane, "transmission", 0.0).unwrap();
    assert_picture(&draw(&mut renderer, &scene, 8), 0.01, |_, _| [0.0, 0.0, 0.5]);
}

#[test]
fn a_slab_shifts_the_scene_by_its_thickness() {
    let mut renderer = files().renderer();
    let wall = add(&mut renderer, &files().unlit("vec3(uv.x, 0, 0)", ""));
    let slab = add(&mut renderer, &glass("normal = [0.6, 0, 0.8]"));
    let scene = layers(&[(slab, 0.0), (wall, -5.0)]);
    // The ray meets the normal at a sine of 0.6, and leaves it at 0.4, so it turns towards -x.
    let (sine, cosine) = (0.6f32.asin() - 0.4f32.asin()).sin_cos();
    for thickness in [1.0, 2.0] {
        renderer.library.set_by_name(slab, "thickness", thickness).unwrap();
        let x = -sine * thickness * DISTANCE / (DISTANCE + cosine * thickness);
        let found = draw(&mut renderer, &scene, 9).pixel(4, 4)[0];
        assert_close(&[found], &[(x / 2.0 + 0.5) * 0.956], 4e-3);
    }
}

#[test]
fn glass_shows_the_environment_where_no_object_is_and_fog_counts_once() {
    let mut renderer = files().renderer();
    let (mut scene, _) = window(&mut renderer);
    scene.lighting.environment = Environment::Uniform(Vec3::new(0.0, 0.0, 0.75));
    // The wall now covers just the right half.
    scene.objects[1].transform = Mat4::from_translation(Vec3::X * 1.5) * scene.objects[1].transform;
    assert_picture(&draw(&mut renderer, &scene, 8), 0.01, |x, _| {
        if x > 0.0 { [0.0, 0.5, 0.0] } else { [0.0, 0.0, 0.75] }
    });

    let (mut scene, _) = window(&mut renderer);
    scene.lighting.fog = Fog::Exponential { color: Vec3::Z, density: 0.05 };
    let clear = (-0.05f32 * 15.0).exp();
    let found = draw(&mut renderer, &scene, 3).pixel(1, 1);
    assert_close(&found[1..3], &[0.5 * clear, 1.0 - clear], 0.01);
}

#[test]
fn glass_shows_a_decal_on_the_wall_behind_it() {
    let mut renderer = files().renderer();
    let matte = toml("[surface]\nmodel = 'gltf_pbr'\nmetallic = 0\nspecular = 0");
    let decal = toml(
        "target = 'decal'\n[outputs]\ncolor = [1, 1, 0]\ncolor_weight = 1\n[state]\npreset = 'blended'",
    );
    let [wall, decal, pane] =
        [matte, decal, glass("")].map(|material| add(&mut renderer, &material));
    let mut scene = layers(&[(pane, 0.0), (decal, -1.0), (wall, -1.0)]);
    scene.lighting.environment = Environment::Uniform(Vec3::ONE);
    assert_shows(&mut renderer, &scene, [1.0, 0.5, 0.0]);
}

#[test]
fn a_material_that_reads_the_picture_sees_glass() {
    let mut renderer = files().renderer();
    let wall = add(&mut renderer, &files().unlit("vec3(0, 1, 0)", ""));
    let pane = add(&mut renderer, &glass(""));
    let lens = add(&mut renderer, &files().unlit("scenecolor().grb", ""));
    assert_shows(
        &mut renderer,
        &layers(&[(lens, 1.0), (pane, 0.0), (wall, -1.0)]),
        [0.5, 0.0, 0.0],
    );
}

#[test]
fn an_instance_transmits_by_its_present_values() {
    let surface = |name: &str| {
        format!(
            "fn {name}() -> MgSurface {{ var s = mg_default_surface(); s.{name} = 1.0; return s; }}"
        )
    };
    let files = files()
        .with("map.png", pixel_png([255; 4]))
        .with("clear.wgsl", surface("transmission_weight"))
        .with("coated.wgsl", surface("coat_weight"));
    let library = &mut files.renderer().library;
    for weight in
        ["amount", "amount * image(file = 'map.png', type = 'float')", "amount * uv.x * sin(time)"]
    {
        let text = format!(
            "[parameters]\namount = 0.0\nmetal = 0.0\n[surface]\nbase_metalness = 'metal'\ntransmission_weight = \"{weight}\""
        );
        let template = library.add(&files.toml(&text)).unwrap();
        let child = library.instantiate(template).unwrap();
        let grandchild = library.instantiate(child).unwrap();
        let all = [template.into(), child, grandchild];
        library.set_by_name(child, "amount", 0.5).unwrap();
        assert_eq!(all.map(|one| library.transmits(one).unwrap()), [false, true, true], "{weight}");
        library.set_by_name(grandchild, "metal", 1.0).unwrap();
        assert!(!library.transmits(grandchild).unwrap(), "{weight}");
        library.set_by_name(child, "amount", 0.0).unwrap();
        assert!(!library.transmits(child).unwrap(), "{weight}");
        library.remove(child).unwrap();
        assert!(matches!(library.transmits(child), Err(matgraph::Error::StaleHandle)));
    }

    for (text, expected) in [
        ("[surface]\nmodel = 'surface'\nbsdf = \"dielectric_bsdf(scatter_mode = 'RT')\"", true),
        ("[surface]\nmodel = 'surface'\nbsdf = 'dielectric_bsdf(weight = uv.x)'", false),
        ("[surface]\nmodel = 'UsdPreviewSurface'\nopacity = 0.5", true),
        ("[surface]\nmodel = 'UsdPreviewSurface'\nopacity = 'uv.x'\nopacityThreshold = 0.5", false),
        (
            "[custom]\ntransmission_weight = 'clear.wgsl'\n[surface]\nmodel = 'transmission_weight'",
            true,
        ),
        ("[custom]\ncoat_weight = 'coated.wgsl'\n[surface]\nmodel = 'coat_weight'", false),
    ] {
        let template = library.add(&files.toml(text)).unwrap();
        assert_eq!(library.transmits(template).unwrap(), expected, "{text}");
    }
}
