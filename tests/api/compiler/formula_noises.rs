//! Noises that are formulas of the node table, with loops and integers, and no operation of their own.

use matgraph::Material;

use crate::support::{assert_close, files};

const DIMENSIONS: [&str; 4] = ["1d", "2d", "3d", "4d"];
const PLACE: &str = "vector = vec3(uv, uv.x - uv.y), w = uv.x + 0.37 * uv.y";

fn shown(node: &str, out: &str) -> Material {
    files().toml(&format!("[nodes]\nn = \"{node}\"\n[outputs]\nout = '{out}'"))
}

#[test]
#[ignore = "slow, so `release-check` runs it"]
fn every_mode_bakes_alike_on_the_cpu_and_a_gpu() {
    let kinds =
        ["fbm", "multifractal", "hybrid_multifractal", "ridged_multifractal", "hetero_terrain"];
    let features = ["f1", "f2", "smooth_f1", "distance_to_edge", "n_sphere_radius"];
    let metrics = ["euclidean", "manhattan", "chebychev", "minkowski"];
    let mut materials = Vec::new();
    for (index, size) in DIMENSIONS.into_iter().enumerate() {
        for (at, (kind, feature)) in kinds.into_iter().zip(features).enumerate() {
            let noise = format!(
                "blender.noise({PLACE}, detail = 1.5, offset = 0.6, distortion = 0.4, \
                 noise_dimensions = '{size}', noise_type = '{kind}')"
            );
            let cells = format!(
                "blender.voronoi({PLACE}, scale = 1.9, detail = 0.5, exponent = 1.5, normalize = true, \
                 voronoi_dimensions = '{size}', feature = '{feature}', distance = '{}')",
                metrics[(index + at) % 4]
            );
            materials.push(shown(&noise, "n.color"));
            materials.push(shown(&cells, "n.color + n.position + n.distance + n.w + n.radius"));
        }
    }
    for size in ["2d", "3d"] {
        let gabor = format!(
            "blender.gabor(vector = vec3(uv, 0.2), anisotropy = 0.5, gabor_type = '{size}')"
        );
        materials.push(shown(&gabor, "vec2(n.value, n.intensity)"));
    }
    files().assert_all_bake_alike(&mut files().renderer(), &materials, 2e-3);
}

#[test]
fn perlin_noise_is_at_its_mean_on_the_lattice() {
    for size in DIMENSIONS {
        let noise = format!(
            "blender.noise(vector = vec3(floor(uv * 7), -3), w = floor(uv.x * 5), scale = 1, \
             noise_dimensions = '{size}')"
        );
        let surface = files().surface(&shown(&noise, "n.fac"), [0.7, 0.4]);
        assert_close(surface.get("emission").unwrap(), &[0.5; 3], 1e-6);
    }
}

#[test]
fn cells_without_randomness_are_those_of_the_lattice() {
    let cells = |feature: &str| {
        format!(
            "blender.voronoi(vector = vec3(uv, 0), scale = 0.9, randomness = 0, \
             voronoi_dimensions = '2d', feature = '{feature}')"
        )
    };
    let off = |x: f32| (0.9 * x - (0.9 * x).round()).abs();
    let material = files().toml(&format!(
        "[nodes]\na = \"{}\"\nb = \"{}\"\nc = \"{}\"\n[outputs]\nout = 'vec3(a.distance, b.distance, c.radius)'",
        cells("f1"),
        cells("distance_to_edge"),
        cells("n_sphere_radius")
    ));
    let mut renderer = files().renderer();
    files().assert_all_bake_alike(&mut renderer, std::slice::from_ref(&material), 1e-3);
    for [u, v] in [[0.1, 0.3], [0.7, 0.2], [0.95, 0.8]] {
        let expected = [off(u).hypot(off(v)), 0.5 - off(u).max(off(v)), 0.5];
        let surface = files().surface(&material, [u, v]);
        assert_close(surface.get("emission").unwrap(), &expected, 1e-4);
    }
}

#[test]
fn the_interpreter_counts_the_rounds_of_a_formulas_loops() {
    let mut renderer = files().renderer_with(|options| options.shader_budget = Some(0));
    let noise = shown(&format!("blender.noise({PLACE})"), "n.fac");
    let cells =
        shown(&format!("blender.voronoi({PLACE}, voronoi_dimensions = '4d')"), "n.distance");
    let instances = files().assert_all_bake_alike(&mut renderer, &[noise, cells], 2e-3);
    let assignments =
        instances.iter().map(|&own| renderer.library.assignment(own).unwrap().clone());
    let found: Vec<_> = assignments.map(|own| own.shader().is_interpreter()).collect();
    assert_eq!(found, [true, false]);
}
