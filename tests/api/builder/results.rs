//! Shading models, built-in inputs, targets and extra passes, beside the same in a file.

use matgraph::builder::{Bsdf, Field};
use matgraph::{Color, Instance, PassDescriptor, Preset, Script, Target, wgpu};

use super::build;
use crate::support::probe::draw_screen;
use crate::support::{files, toml};

const RED: Color = Color::linear(1.0, 0.0, 0.0);

#[test]
fn models_give_the_graphs_that_files_do() {
    let built = build(|g| {
        let usd = g.usd_preview_surface().diffuse_color(RED).use_specular_workflow(1).out();
        let standard = g.standard_surface().specular_ior(g.view_depth()).thin_walled(true).out();
        g.set_surface(usd.mix(standard, g.screen_uv().x()));
        g.set_path_surface("mobile", g.gltf_pbr().metallic(0.0).out());
        g.extra_pass("outline", g.surface_unlit().emission_color(RED).out())
            .vertex_offset(g.world_tangent())
            .state(Preset::Additive);
        g.offset_bound(0.5);
        g.skip_pass("shadow");
    });
    let written = toml(
        "surface = 'mix(bg = usd, fg = standard, mix = across)'
         paths.mobile = { model = 'gltf_pbr', metallic = 0 }
         vertex.bound = 0.5
         state.skip = ['shadow']
         [nodes]
         usd = { op = 'UsdPreviewSurface', diffuseColor = [1, 0, 0], useSpecularWorkflow = 1 }
         standard = { op = 'standard_surface', specular_IOR = 'view_depth', thin_walled = true }
         across = 'screen_uv.x'
         [passes.outline]
         surface = { model = 'surface_unlit', emission_color = [1, 0, 0] }
         vertex.offset = 'world_tangent'
         state.preset = 'additive'",
    );
    assert_eq!(crate::support::program(&built), crate::support::program(&written));
    let (built, written) = (built.graph(), written.graph());
    assert_eq!(built.extra_passes()[0].state(), written.extra_passes()[0].state());
    assert!(built.skipped_passes().eq(["shadow"]) && built.path_surfaces().count() == 1);
}

#[test]
fn surfaces_mix_and_bsdfs_layer() {
    let mixed = build(|g| {
        let glow = |color| g.surface_unlit().emission_color(color).out();
        g.set_surface(glow(RED).mix(glow(Color::linear(0.0, 1.0, 0.0)), g.uv().x()));
    });
    files().assert_bakes(&mixed, |u, _| [1.0 - u, u, 0.0]);

    let layered = build(|g| {
        let diffuse = g.node("burley_diffuse_bsdf").with("color", 1.0).out::<Bsdf>().tinted(RED);
        let gloss = g.node("dielectric_bsdf").with("ior", 2.0).out::<Bsdf>();
        g.bsdf_surface().bsdf(gloss.over(diffuse)).as_surface();
    });
    let surface = files().surface(&layered, [0.5; 2]);
    assert_eq!(surface.get("base_color").unwrap()[..3], [1.0, 0.0, 0.0]);
    assert_eq!(surface.get("specular_ior").unwrap()[0], 2.0);

    let open = build(|g| _ = g.surface().thin_film_ior(1.75).thin_film_weight(1.0));
    assert_eq!(files().surface(&open, [0.5; 2]).get("thin_film_ior").unwrap()[0], 1.75);
}

#[test]
fn a_target_has_typed_fields_and_reads_built_in_inputs() {
    const LIGHT: Field<Color> = Field::new("light");
    const DEPTH: Field<f32> = Field::new("depth");
    let material = build(|g| {
        let light = g.light_color() * g.uv_set(1).y() + g.vertex_color_set(1).convert::<Color>();
        g.target("toon")
            .set(LIGHT, light)
            .set(DEPTH, g.attribute("absent", 0.25) + g.camera_position().z());
    });
    let mut options = files().options();
    options.shader.targets = vec![Target::new("toon").with(LIGHT, RED).with(DEPTH, 0.0)];
    let gpu = &crate::support::GPU;
    let mut library = matgraph::Library::new(&gpu.device, &gpu.queue, options);
    let template = library.add(&material).unwrap();
    let code = "#include \"matgraph/fullscreen\"
        @fragment fn shade(s: MgScreen) -> @location(0) vec4f {
            var p = mg_point();
            p.light_color = vec3f(1, 2, 3); p.uv1 = vec2f(0.5); p.color1 = vec4f(1); p.camera_position.z = 2;
            let toon = mg_target_toon(s.material, p);
            return vec4f(toon.light, toon.depth);
        }";
    let format = wgpu::TextureFormat::Rgba16Float;
    let pass = PassDescriptor::new("toon", Script::new("toon.wgsl", code)).color_target(format);
    let pass = library.add_pass(pass).unwrap();
    library.prepare(pass).unwrap();
    library.wait();
    library.upload().unwrap();
    let batch = library.batch(template, pass).unwrap().unwrap();
    let id = Instance::from(template).id();
    let frame = draw_screen(format, [1; 2], id, |drawing| library.bind(batch, drawing).unwrap());
    assert_eq!(frame.pixel(0, 0), [1.5, 2.0, 2.5, 2.25]);
}
