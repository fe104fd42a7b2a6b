use bevy::anti_alias::taa::TemporalAntiAliasing;
use bevy::camera::ScalingMode;
use bevy::core_pipeline::oit::OrderIndependentTransparencySettings;
use bevy::core_pipeline::prepass::{
    DeferredPrepass, DepthPrepass, MotionVectorPrepass, NormalPrepass,
};
use bevy::image::ImageLoaderSettings;
use bevy::light::ClusteredDecal;
use bevy::pbr::{
    DefaultOpaqueRendererMethod, Lightmap, ScreenSpaceAmbientOcclusion, ScreenSpaceTransmission,
};
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::settings::{WgpuSettings, WgpuSettingsPriority};
use bevy_matgraph::MatgraphPlugin;

use crate::picture::{Picture, assert_near};
use crate::stage::{Stage, times_logged};

/// A glTF surface with the values of [`plain`], and any further lines.
fn surface(more: &str) -> String {
    format!(
        "[surface]\nmodel = 'gltf_surface'\nbase_color = [0.6, 0.2, 0.1]\nroughness = 0.5\nmetallic = 0\n{more}"
    )
}

fn plain() -> StandardMaterial {
    StandardMaterial { base_color: Color::linear_rgb(0.6, 0.2, 0.1), ..default() }
}

/// Draws an entity with each material, and gives Bevy's picture.
#[track_caller]
fn compare(
    stage: &mut Stage,
    what: &str,
    entity: impl Bundle + Clone,
    standard: StandardMaterial,
    toml: &str,
) -> Picture {
    let (standard, graph) = (stage.standard(standard), stage.graph(toml));
    let reference = stage.picture_with((entity.clone(), standard));
    stage.picture_with((entity, graph)).assert_matches(&reference, what);
    reference
}

fn lit_stage() -> (Stage, Mesh3d) {
    let mut stage = Stage::new();
    stage.add_lights();
    let sphere = stage.sphere();
    (stage, sphere)
}

fn compare_plain_and_textured(stage: &mut Stage, sphere: &Mesh3d) {
    let plain_picture = compare(stage, "plain", sphere.clone(), plain(), &surface(""));
    let metal =
        StandardMaterial { metallic: 1.0, emissive: LinearRgba::rgb(0.0, 0.0, 0.2), ..plain() };
    let toml = surface("emissive = [0, 0, 0.2]").replace("metallic = 0", "metallic = 1");
    compare(stage, "glowing metal", sphere.clone(), metal, &toml);

    stage.write_png("color.png", 16, |x, y| [40 + x as u8 * 13, 240 - y as u8 * 13, 90, 255]);
    stage.write_png("normal.png", 16, |x, y| [70 + x as u8 * 4, 130 + y as u8 * 4, 230, 255]);
    let server = stage.world().resource::<AssetServer>().clone();
    let as_data = |settings: &mut ImageLoaderSettings| settings.is_srgb = false;
    let (color, normal) =
        (server.load("color.png"), server.load_builder().with_settings(as_data).load("normal.png"));
    stage.run_until(|_| server.is_loaded(&color) && server.is_loaded(&normal));
    let textured = StandardMaterial {
        base_color_texture: Some(color),
        normal_map_texture: Some(normal),
        ..default()
    };
    let toml = "[nodes]
        color = { op = 'image', type = 'color3', file = 'color.png', uaddressmode = 'clamp', vaddressmode = 'clamp' }
        bumps = { op = 'image', type = 'vector3', file = 'normal.png', uaddressmode = 'clamp', vaddressmode = 'clamp' }
        [surface]
        model = 'gltf_surface'
        base_color = 'color'
        normal = 'normalmap(in = bumps)'
        roughness = 0.5
        metallic = 0";
    compare(stage, "textured", sphere.clone(), textured, toml)
        .assert_differs(&plain_picture, "a texture");
}

#[test]
fn plain_and_textured_materials_match_forward() {
    let (mut stage, sphere) = lit_stage();
    compare_plain_and_textured(&mut stage, &sphere);
}

#[test]
fn plain_and_textured_materials_match_deferred() {
    let (mut stage, sphere) = lit_stage();
    stage.world().insert_resource(DefaultOpaqueRendererMethod::deferred());
    stage.set_camera((DepthPrepass, DeferredPrepass));
    compare_plain_and_textured(&mut stage, &sphere);
    let cache = stage.render_world().resource::<bevy::render::render_resource::PipelineCache>();
    let fills_gbuffer = cache.pipelines().any(|pipeline| {
        let text = format!("{:?}", pipeline.descriptor);
        text.contains("matgraph_prepass") && text.contains("\"DEFERRED_PREPASS\"")
    });
    assert!(fills_gbuffer);

    let cut = stage.graph(&surface(
        "alpha_mode = 1\nalpha = 'step(0, position.x)'\n[state]\npreset = 'masked'",
    ));
    let half = stage.picture_with((sphere.clone(), cut));
    assert!(half.at(0.4, 0.0).x > 0.05 && half.at(-0.4, 0.0) == Vec3::ZERO);

    // The G-buffer has no room for anisotropy, so such a graph is drawn forward.
    let brushed = stage.graph(&surface("anisotropy_strength = 0.7"));
    let beside_gbuffer = stage.picture_with((sphere.clone(), brushed.clone()));
    stage.world().insert_resource(DefaultOpaqueRendererMethod::forward());
    stage.set_camera(());
    beside_gbuffer
        .assert_matches(&stage.picture_with((sphere, brushed)), "forward beside deferred");
}

#[test]
fn plain_and_textured_materials_match_within_webgpus_limits() {
    let mut plugin = MatgraphPlugin::default();
    plugin.warms_interpreter = false;
    let mut stage = Stage::with(plugin, |bevys| {
        let settings =
            WgpuSettings { priority: WgpuSettingsPriority::WebGPU, limits: default(), ..default() };
        bevys.set(RenderPlugin { render_creation: settings.into(), ..default() })
    });
    stage.add_lights();
    stage.set_camera((
        DepthPrepass,
        MotionVectorPrepass,
        NormalPrepass,
        ScreenSpaceTransmission::default(),
    ));
    let sphere = stage.sphere();
    compare_plain_and_textured(&mut stage, &sphere);
}

#[test]
fn each_of_bevys_lobes_matches() {
    let (mut stage, sphere) = lit_stage();
    // Bevy's rough glass normalises the colour behind it, and black would give NaNs.
    stage.world().insert_resource(ClearColor(Color::linear_rgb(0.01, 0.01, 0.01)));
    let bare = compare(&mut stage, "bare", sphere.clone(), plain(), &surface(""));
    let coated =
        StandardMaterial { clearcoat: 1.0, clearcoat_perceptual_roughness: 0.3, ..plain() };
    compare(
        &mut stage,
        "coat",
        sphere.clone(),
        coated,
        &surface("clearcoat = 1\nclearcoat_roughness = 0.3"),
    )
    .assert_differs(&bare, "a coat");

    let leaf = StandardMaterial { diffuse_transmission: 0.6, ..plain() };
    let toml = "nodes.inner = { op = 'gltf_surface', base_color = [0.6, 0.2, 0.1], roughness = 0.5, metallic = 0 }
        surface = { model = 'diffuse_transmission', in = 'inner', weight = 0.6, color = [0.6, 0.2, 0.1] }";
    compare(&mut stage, "diffuse transmission", sphere.clone(), leaf, toml)
        .assert_differs(&bare, "a leaf");

    let behind =
        (stage.square(0.8), stage.graph(crate::stage::GLOW), Transform::from_xyz(0.3, 0.0, -1.0));
    stage.spawn(behind);
    stage.set_camera(ScreenSpaceTransmission::default());
    let glass = StandardMaterial {
        specular_transmission: 1.0,
        thickness: 0.5,
        perceptual_roughness: 0.2,
        ..plain()
    };
    let toml =
        surface("transmission = 1\nthickness = 0.5").replace("roughness = 0.5", "roughness = 0.2");
    compare(&mut stage, "glass", sphere, glass, &toml).assert_differs(&bare, "glass");
}

/// `StandardMaterial` is anisotropic only with Bevy's `pbr_anisotropy_texture`, so this checks the highlight's shape.
#[test]
fn anisotropy_stretches_a_highlight_along_the_tangent() {
    let mut stage = Stage::new();
    stage
        .spawn((PointLight { intensity: 5000.0, ..default() }, Transform::from_xyz(0.0, 0.0, 1.0)));
    let plate = Mesh3d(
        stage.add(Mesh::from(Rectangle::from_length(2.0)).with_generated_tangents().unwrap()),
    );
    let mut shape = |rotation: f32| {
        let toml = format!(
            "[surface]\nmodel = 'gltf_surface'\nroughness = 0.3\nanisotropy_strength = 0.7\nanisotropy_rotation = {rotation}"
        );
        let material = stage.graph(&toml);
        let picture = stage.picture_with((plate.clone(), material));
        picture.at(0.5, 0.0).x / picture.at(0.0, 0.5).x
    };
    let (along, across) = (shape(0.0), shape(std::f32::consts::FRAC_PI_2));
    assert!(along > 4.0 && across < 0.25, "{along}, {across}");
}

#[test]
fn what_bevy_lacks_is_drawn_with_one_warning() {
    let (mut stage, sphere) = lit_stage();
    let bare = stage.graph(&surface(""));
    let velvet = stage.graph(&format!(
        "name = 'Plush'\n{}",
        surface("sheen_color = [0, 0, 1]\nsheen_roughness = 0.6")
    ));
    let bare = stage.picture_with((sphere.clone(), bare));
    for _ in 0..2 {
        let picture = stage.picture_with((sphere.clone(), velvet.clone()));
        assert!(picture.at(0.0, 0.75).z > bare.at(0.0, 0.75).z + 0.02);
    }
    assert_eq!(times_logged("`Plush` needs, so its fuzz becomes diffuse light"), 1);
}

#[test]
fn the_cameras_effects_match() {
    let (mut stage, sphere) = lit_stage();
    let check =
        |stage: &mut Stage, what| compare(stage, what, sphere.clone(), plain(), &surface(""));
    let bare = check(&mut stage, "no effect");

    let falloff = FogFalloff::Linear { start: 2.0, end: 5.0 };
    stage.set_camera((
        Msaa::Sample4,
        DepthPrepass,
        NormalPrepass,
        DistanceFog { falloff, ..default() },
    ));
    check(&mut stage, "fog with MSAA and prepasses").assert_differs(&bare, "fog");

    let mut images = stage.world().resource_mut::<Assets<Image>>();
    let sky = EnvironmentMapLight::hemispherical_gradient(
        &mut images,
        LinearRgba::BLUE,
        Color::WHITE,
        Color::BLACK,
    );
    let scaling_mode = ScalingMode::Fixed { width: 2.0, height: 2.0 };
    let parallel = Projection::from(OrthographicProjection {
        scaling_mode,
        ..OrthographicProjection::default_3d()
    });
    stage.set_camera((sky.with_intensity(1000.0), parallel));
    check(&mut stage, "an environment in an orthographic view")
        .assert_differs(&bare, "an environment");

    stage.set_camera(TemporalAntiAliasing::default());
    let graph = stage.graph(&surface(""));
    stage.spawn((sphere, graph));
    stage.settle();
    (0..30).for_each(|_| stage.app.update());
    let difference = stage.picture().difference(&bare);
    assert!(difference < 0.06, "TAA changes more than the edges: {difference}");
}

#[test]
fn ambient_occlusion_and_lightmaps_match() {
    let mut stage = Stage::new();
    stage.world().insert_resource(GlobalAmbientLight { brightness: 1000.0, ..default() });
    let mut corner = Mesh::from(Rectangle::from_length(2.0));
    for x in [-0.6, 0.0, 0.6] {
        corner.merge(&Mesh::from(Cuboid::new(0.35, 1.6, 0.8)).translated_by(Vec3::X * x)).unwrap();
    }
    corner.insert_attribute(
        Mesh::ATTRIBUTE_UV_1,
        corner.attribute(Mesh::ATTRIBUTE_UV_0).unwrap().clone(),
    );
    let corner = Mesh3d(stage.add(corner));
    let bare = compare(&mut stage, "ambient light", corner.clone(), plain(), &surface(""));

    let glare = Image::new_fill(
        default(),
        wgpu::TextureDimension::D2,
        // Half floats of 512, and an alpha of 1.
        bytemuck::cast_slice(&[0x6000_u16, 0x6000, 0x6000, 0x3c00]),
        wgpu::TextureFormat::Rgba16Float,
        default(),
    );
    let lightmap = Lightmap { image: stage.add(glare), ..default() };
    compare(&mut stage, "a lightmap", (corner.clone(), lightmap), plain(), &surface(""))
        .assert_differs(&bare, "a lightmap");

    stage.set_camera(ScreenSpaceAmbientOcclusion::default());
    compare(&mut stage, "SSAO", corner, plain(), &surface("")).assert_differs(&bare, "SSAO");
}

#[test]
#[ignore = "needs binding arrays"]
fn decals_and_reflection_probes_match() {
    let (mut stage, sphere) = lit_stage();
    let bare = compare(&mut stage, "no decal", sphere.clone(), plain(), &surface(""));
    let mut images = stage.world().resource_mut::<Assets<Image>>();
    let sky =
        EnvironmentMapLight::solid_color(&mut images, LinearRgba::BLUE).with_intensity(1000.0);
    let probe = stage.spawn((LightProbe::new(), sky, Transform::from_scale(Vec3::splat(3.0))));
    compare(&mut stage, "a probe", sphere.clone(), plain(), &surface(""))
        .assert_differs(&bare, "a probe");
    stage.world().despawn(probe);

    let format = wgpu::TextureFormat::Rgba8Unorm;
    let green = stage.add(Image::new_fill(
        default(),
        wgpu::TextureDimension::D2,
        &[0, 255, 0, 255],
        format,
        default(),
    ));
    stage.spawn((
        ClusteredDecal { base_color_texture: Some(green), ..default() },
        Transform::from_xyz(0.0, 0.0, 0.7),
    ));
    compare(&mut stage, "a decal", sphere, plain(), &surface("")).assert_differs(&bare, "a decal");
}

#[test]
fn each_alpha_mode_blends_as_its_formula_says() {
    let mut stage = Stage::new();
    let (mesh, behind, front) =
        (stage.square(3.0), Vec3::new(0.2, 0.4, 0.8), Vec3::new(0.8, 0.5, 0.0));
    let unlit =
        |color: Vec3| format!("[surface]\nmodel = 'surface_unlit'\nemission_color = {color}\n");
    let backdrop = stage.graph(&unlit(behind));
    stage.spawn((mesh.clone(), backdrop, Transform::from_xyz(0.0, 0.0, -0.5)));
    let check = |stage: &mut Stage, state: &str, expected: Vec3| {
        println!("{state}");
        let material = stage.graph(&format!("{}opacity = 0.25\n[state]\n{state}", unlit(front)));
        assert_near(stage.picture_with((mesh.clone(), material)).middle(), expected);
    };
    check(&mut stage, "preset = 'masked'", behind);
    check(&mut stage, "preset = 'masked'\ncutoff = 0.2", front);
    check(&mut stage, "preset = 'blended'", behind.lerp(front, 0.25));
    check(&mut stage, "preset = 'additive'", behind + front * 0.25);
    check(&mut stage, "preset = 'premultiplied'", behind * 0.75 + front);
    check(&mut stage, "blend = { source = 'dst', destination = 'zero' }", behind * front);
    check(&mut stage, "preset = 'blended'\ncull = 'front'", behind);

    stage.set_camera((Msaa::Sample4, DepthPrepass));
    check(&mut stage, "preset = 'masked'\nalpha_to_coverage = true", behind.lerp(front, 0.25));
    stage.set_camera(OrderIndependentTransparencySettings::default());
    check(&mut stage, "preset = 'blended'", behind.lerp(front, 0.25));
}

#[test]
fn a_graph_reads_the_scenes_colour_and_depth() {
    let mut stage = Stage::new();
    let (mesh, red) = (stage.square(3.0), stage.graph(crate::stage::GLOW));
    stage.spawn((mesh.clone(), red, Transform::from_xyz(0.0, 0.0, -0.5)));
    let reader = stage.graph(
        "surface = { model = 'surface_unlit', emission_color = 'color3(0, scenecolor().r, scenedepth() - view_depth)' }",
    );
    for msaa in [Msaa::Off, Msaa::Sample4] {
        stage.set_camera((msaa, DepthPrepass, ScreenSpaceTransmission::default()));
        assert_near(
            stage.picture_with((mesh.clone(), reader.clone())).at(0.3, 0.3),
            [0.0, 1.0, 0.5],
        );
    }
}

#[test]
fn a_higher_priority_is_blended_later_than_a_nearer_mesh() {
    let mut stage = Stage::new();
    let mesh = stage.square(3.0);
    let blended = |color: Vec3, priority: i8| {
        format!(
            "surface = {{ model = 'surface_unlit', emission_color = {color}, opacity = 0.5 }}\nstate = {{ preset = 'blended', priority = {priority} }}"
        )
    };
    let (near, far) = (stage.graph(&blended(Vec3::X, 0)), stage.graph(&blended(Vec3::Y, 1)));
    stage.spawn((mesh.clone(), near));
    stage.spawn((mesh, far, Transform::from_xyz(0.0, 0.0, -1.0)));
    assert_near(stage.settle().middle(), [0.25, 0.5, 0.0]);
}
