//! Says what a bake cannot hold.

use matgraph::compiler::Inputs;
use matgraph::graph::{Geometry, Port, PortDefault};
use matgraph::{Code, Diagnostic, Diagnostics, Graph, Material, Preset};
use matgraph_render::glam::Vec2;
use matgraph_render::{Lobes, Scene};

use super::baking::Baked;

/// Collects a warning for each condition that holds.
#[derive(Default)]
struct Losses(Vec<Diagnostic>);

impl Losses {
    fn add(&mut self, holds: bool, message: &str, help: &str) {
        if holds {
            self.0.push(Diagnostic::warning(Code::Approximated, message).with_help(help));
        }
    }
}

/// The library's warnings. That about mixed surfaces advises the author of a pass, so an artist
/// gets another in its place.
pub(super) fn of_baking(warnings: Diagnostics) -> Vec<Diagnostic> {
    let (mixed, others): (Vec<_>, _) =
        warnings.into_iter().partition(|own| own.message().ends_with("calls `mg_surface`"));
    let mut losses = Losses(others);
    losses.add(
        !mixed.is_empty(),
        "maps hold one surface, so the material's mixed or layered shaders are blended into one",
        "to choose the look yourself, mix the inputs of a single shader",
    );
    losses.0
}

pub(super) fn of_material(material: &Material, inputs: Inputs, has_mesh: bool) -> Vec<Diagnostic> {
    let (mut losses, graph) = (Losses::default(), material.graph());
    let reads = |fields: &[&str]| fields.iter().any(|field| inputs.contains(field));
    let reads_view = reads(&["camera_position", "screen_uv", "view_depth", "pixel", "from_clip"]);
    let rebuild = "make that part again in the engine";
    losses.add(
        reads_view,
        "the material depends on the view, and is baked as if seen face on",
        rebuild,
    );
    losses.add(
        material.animations().next().is_some() || reads_time(graph),
        "the material moves with the time, and is baked at its start",
        rebuild,
    );
    losses.add(
        inputs
            .names()
            .any(|name| ["attribute", "object", "light"].iter().any(|own| name.starts_with(own)))
            || graph.parameters().iter().any(|parameter| parameter.kind.is_hosts()),
        "the material reads values that a renderer gives, and is baked with their defaults",
        rebuild,
    );
    losses.add(
        !has_mesh && !reads_view && reads(&["position", "bounds_position", "color0", "color1"]),
        "the material depends on the mesh, and is baked on a flat square, so the maps may not tile",
        "give the mesh that it is meant for",
    );
    losses.add(!graph.extra_passes().is_empty(), "the extra passes are not baked", rebuild);
    let state = material.state();
    losses.add(
        matches!(state.preset(), Preset::Additive | Preset::Premultiplied) || state.blend.is_some(),
        "the material's way of blending is baked as plain opacity",
        "set the blend mode in the engine",
    );
    losses.0
}

fn reads_time(graph: &Graph) -> bool {
    Graph::with_subgraphs([graph]).into_iter().flat_map(Graph::nodes).any(|(_, node)| {
        let def = node.def();
        let defaults_to_time = |(index, port): (usize, &Port)| {
            node.input(port.name()).is_none()
                && def.signatures()[0].default(index)
                    == Some(&PortDefault::Geometry(Geometry::Time))
        };
        matches!(def.name(), "time" | "frame")
            || def.ports().iter().enumerate().any(defaults_to_time)
    })
}

pub(super) fn of_surface(baked: &Baked, kept: Lobes, is_model: bool) -> Vec<Diagnostic> {
    let mut losses = Losses::default();
    let (use_model, rebuild) = ("a .glb file keeps it", "make it again in the engine");
    for (lobe, name, help) in [
        (Lobes::COAT, "coat", use_model),
        (Lobes::TRANSMISSION, "transmission", use_model),
        (Lobes::FUZZ, "fuzz", rebuild),
        (Lobes::THIN_FILM, "thin film", rebuild),
        (Lobes::ANISOTROPY, "anisotropy", rebuild),
        (Lobes::SUBSURFACE, "subsurface scattering", rebuild),
    ] {
        let message = format!("no map holds the {name}, so it is folded into the others");
        losses.add(baked.lobes.has(lobe) && !kept.has(lobe), &message, help);
    }
    if let Some([low, high]) = baked.reflectance() {
        let is_lost = if is_model { high - low > 0.01 } else { low < 0.03 || high > 0.05 };
        let message =
            format!("no map holds the specular reflectance, which is {low:.3} to {high:.3}");
        losses.add(is_lost, &message, "set it in the engine");
    }
    losses.add(
        is_model && baked.is_displaced,
        "glTF has no displacement",
        "a folder of maps has the height",
    );
    if !is_model {
        let strength = baked.emission_strength();
        let help = format!("multiply it by {strength} in the engine");
        losses.add(
            strength > 1.0,
            "the emission is too bright for its map, and is scaled down",
            &help,
        );
        let [low, high] = baked.height_range().unwrap_or([0.0, 1.0]);
        let help = format!("black stands for {low}, and white for {high}");
        losses.add([low, high] != [0.0, 1.0], "the height is scaled to fill its map", &help);
    }
    losses.0
}

pub(super) fn of_meshes(scene: &Scene, baked: &Baked, is_model: bool) -> Vec<Diagnostic> {
    let (mut losses, mut area, mut is_outside) = (Losses::default(), 0.0, false);
    let measures = scene.meshes.iter().map(|mesh| {
        let corner = |index: u32| Vec2::from(mesh.vertices[index as usize].uv[0]);
        let triangles = mesh.indices.as_chunks().0.iter().map(|&[a, b, c]| {
            f64::from((corner(b) - corner(a)).perp_dot(corner(c) - corner(a)).abs() / 2.0)
        });
        let strays = |&index: &u32| (corner(index) - 0.5).abs().max_element() > 0.501;
        (triangles.sum::<f64>(), mesh.indices.iter().any(strays))
    });
    let measures: Vec<(f64, bool)> = measures.collect();
    for object in &scene.objects {
        area += measures[object.mesh].0;
        is_outside |= measures[object.mesh].1;
    }
    let unwrap =
        "give each triangle a place of its own from 0 to 1, in the first texture coordinates";
    losses.add(is_outside, "some of the mesh lies outside the maps, and is not baked", unwrap);
    losses.add(
        !is_outside && area > 1.05 * f64::from(baked.covered) + 1.0 / f64::from(baked.size),
        "parts of the mesh share texels, which hold only one of them",
        unwrap,
    );
    losses.add(
        is_model && !scene.joints.is_empty(),
        "the model's skins and animations are not written",
        "export a folder of maps, and put those on the original",
    );
    losses.0
}
