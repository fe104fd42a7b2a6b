//! A scene that uses most of what a material can, for tests that draw it in two ways.

use matgraph::Instance;
use matgraph_render::glam::Vec3;
use matgraph_render::{Environment, Fog, Mesh, PointLight, Renderer, Scene};

use super::stage::add;
use super::{Files, files, png};

pub fn sphere_files() -> Files {
    let texels: Vec<[u8; 4]> = (0..64).map(|n| [n * 4, 255 - n * 3, n % 8 * 30, 255]).collect();
    files().with("a.png", png(8, &texels)).with("b.png", png(16, &texels)).with(
        "tinted.wgsl",
        "fn tinted(map: MgTexture, uv: vec2f) -> vec3f { return mg_sample(map, uv).rgb * 0.8; }",
    )
}

pub fn sphere_materials(files: &Files) -> Vec<matgraph::Material> {
    let bodies = [
        "[surface]\nbase_color = [0.8, 0.2, 0.1]\nspecular_roughness = 0.45",
        "[surface]\nbase_metalness = 1\nbase_color = [0.9, 0.7, 0.3]\nspecular_roughness = 'uv.y * 0.4 + 0.35'",
        "[surface]\nmodel = 'gltf_pbr'\nmetallic = 0\nemissive = [0.1, 0, 0.2]\nbase_color = \"image(file = 'a.png', type = 'color3')\"",
        "[surface]\nmodel = 'standard_surface'\nspecular_roughness = 0.5\nbase_color = \"image(file = 'b.png', type = 'color3', uaddressmode = 'mirror')\"",
        "[surface]\ngeometry_opacity = 'fract(uv.x * 3)'\n[state]\npreset = 'masked'\ndouble_sided = true",
        "[parameters]\nmap = { type = 'texture', default = 'a.png' }\n[custom]\ntinted = 'tinted.wgsl'\n[surface]\nbase_color = 'tinted(map = map, uv = uv)'",
        "[parameters]\nramp = { type = 'color3array', default = [[1, 0, 0], [0, 1, 0], [0, 0, 1]] }\n[surface]\nbase_color = 'element(in = ramp, index = uv.y * 3)'",
        "[surface]\ncoat_weight = 1\nbase_color = [0.1, 0.3, 0.8]",
        "[surface]\ngeometry_opacity = 0.4\n[state]\npreset = 'blended'",
    ];
    bodies.map(|body| files.toml(body)).into()
}

/// Spheres of many kinds of material over a floor, with every kind of light.
pub fn spheres(files: &Files, renderer: &mut Renderer) -> Scene {
    let materials: Vec<Instance> =
        sphere_materials(files).iter().map(|material| add(renderer, material)).collect();
    let deferred: Vec<bool> =
        materials.iter().map(|&material| renderer.library.is_deferred(material).unwrap()).collect();
    assert_eq!(deferred, [true, true, true, true, true, true, true, false, false]);

    let mut scene = Scene::wall(Mesh::sphere(12), &materials, 3, 0.9);
    scene.add_floor(materials[0]);
    scene.lighting.environment = Environment::Uniform(Vec3::new(0.3, 0.25, 0.2));
    scene.lighting.points = vec![PointLight {
        position: Vec3::new(2.0, 1.0, 3.0),
        intensity: Vec3::new(4.0, 6.0, 9.0),
    }];
    scene.lighting.fog = Fog::Exponential { color: Vec3::splat(0.2), density: 0.01 };
    scene
}
