use bevy::asset::io::embedded::EmbeddedAssetRegistry;
use bevy::prelude::*;
use bevy_matgraph::{GraphMaterial, GraphValues};

use crate::picture::{assert_near, is_near};
use crate::stage::{GLOW, Stage, times_logged};

fn show(stage: &mut Stage, path: &str, x: f32) -> Entity {
    let (mesh, material) = (stage.square(0.5), stage.load::<GraphMaterial>(path));
    stage.spawn((mesh, MeshMaterial3d(material), Transform::from_xyz(x, 0.0, 0.0)))
}

#[track_caller]
fn await_color(stage: &mut Stage, x: f32, color: impl Into<Vec3> + Copy) {
    stage.run_until(|stage| is_near(stage.picture().at(x, 0.0), color));
}

fn unlit_materialx(name: &str, color: &str) -> String {
    format!(
        r#"<surface_unlit name="{name}_surface" type="surfaceshader">
             <input name="emission_color" type="color3" value="{color}" />
           </surface_unlit>
           <surfacematerial name="{name}" type="material">
             <input name="surfaceshader" type="surfaceshader" nodename="{name}_surface" />
           </surfacematerial>"#
    )
}

#[test]
fn a_reload_changes_the_picture_and_keeps_overrides_and_a_broken_save_changes_nothing() {
    let mut stage = Stage::new();
    let base = |color: &str| {
        format!("format = 1\n{}\nparameters.level = 1", GLOW.replace("'glow' }", color))
    };
    stage.write("base.mat.toml", base("'glow * level' }"));
    stage.write(
        "child.mat.json",
        r#"{ "format": 1, "parent": "base.mat.toml", "values": { "glow": [0, 1, 0] } }"#,
    );
    show(&mut stage, "child.mat.json", -0.5);
    let dim = show(&mut stage, "child.mat.json", 0.5);
    stage.insert(dim, GraphValues::default().with("level", 0.5));
    assert_near(stage.settle().at(0.5, 0.0), [0.0, 0.5, 0.0]);

    stage.write("base.mat.toml", base("'glow.rbg * level * step(0, uv.x)' }"));
    await_color(&mut stage, -0.5, Vec3::Z);
    assert_near(stage.settle().at(0.5, 0.0), [0.0, 0.0, 0.5]);

    stage.write("base.mat.toml", base("'gloww' }"));
    stage.run_until(|_| times_logged("did you mean `glow`") > 0);
    assert_near(stage.settle().at(0.5, 0.0), [0.0, 0.0, 0.5]);
    stage.write("base.mat.toml", base("'glow.grb * level' }"));
    await_color(&mut stage, 0.5, [0.5, 0.0, 0.0]);
}

#[test]
fn each_material_has_a_label_that_follows_an_include() {
    let mut stage = Stage::new();
    let document = |body: String| format!(r#"<materialx version="1.39">{body}</materialx>"#);
    stage.write("part.mtlx", document(unlit_materialx("Leaf", "0, 1, 0")));
    stage.write(
        "set.mtlx",
        document(unlit_materialx("Rose", "1, 0, 0") + r#"<xi:include href="part.mtlx" />"#),
    );
    show(&mut stage, "set.mtlx#Rose", -0.5);
    show(&mut stage, "set.mtlx#Leaf", 0.5);
    let picture = stage.settle();
    assert_near(picture.at(-0.5, 0.0), Vec3::X);
    assert_near(picture.at(0.5, 0.0), Vec3::Y);
    stage.write("part.mtlx", document(unlit_materialx("Leaf", "0, 0, 1")));
    await_color(&mut stage, 0.5, Vec3::Z);
}

#[test]
fn an_image_has_mip_levels_and_is_followed_from_before_it_exists() {
    let mut stage = Stage::new();
    let material = stage.graph(
        "nodes.texel = { op = 'image', type = 'color3', file = 'checks.png', texcoord = 'uv * 9.7', default = [0, 0, 1] }
        surface = { model = 'surface_unlit', emission_color = 'texel' }",
    );
    let mesh = stage.square(2.0);
    stage.spawn((mesh, material));
    assert_near(stage.settle().middle(), Vec3::Z);
    assert!(times_logged("cannot read the image `checks.png`") > 0);

    // Only the mean of the checks in linear light is this red.
    stage.write_png("checks.png", 64, |x, y| [255 * ((x + y) % 2) as u8, 0, 0, 255]);
    await_color(&mut stage, 0.0, [0.5, 0.0, 0.0]);
    stage.settle();
    stage.write_png("checks.png", 4, |_, _| [0, 255, 0, 255]);
    await_color(&mut stage, 0.0, Vec3::Y);
}

#[test]
fn a_material_reads_nothing_outside_the_asset_folder() {
    let mut stage = Stage::new();
    let outside = tempfile::tempdir().unwrap();
    let parent = outside.path().join("outside.mat.toml");
    std::fs::write(&parent, format!("format = 1\n{GLOW}")).unwrap();
    let material = stage.graph(&format!("parent = '{}'", parent.display()));
    stage.run_until(|stage| {
        stage.world().resource::<AssetServer>().load_state(&material.0).is_failed()
    });
    assert!(times_logged("it is outside the asset folder") > 0);
}

#[test]
fn a_pack_gives_its_materials_with_their_images_and_hand_written_code() {
    let mut stage = Stage::new();
    // The pack's animation is at its key of 1 s.
    stage.world().insert_resource(bevy::time::TimeUpdateStrategy::ManualDuration(default()));
    stage.world().resource_mut::<Time<Virtual>>().advance_by(std::time::Duration::from_secs(1));
    stage.write("game.mglib", include_bytes!("../../../../tests/format1/format1.mglib"));
    show(&mut stage, "game.mglib#base", -0.5);
    show(&mut stage, "game.mglib#plain", 0.5);
    let picture = stage.settle();
    assert_near(picture.at(-0.5, 0.0), [0.2, 0.4, 0.375]);
    assert_near(picture.at(0.5, 0.0), [0.1, 0.4, 0.2]);
}

#[test]
fn the_files_that_a_material_names_come_from_its_own_source() {
    let mut stage = Stage::new();
    stage.write("base.mat.toml", format!("format = 1\n{GLOW}"));
    let embedded = stage.world().resource::<EmbeddedAssetRegistry>();
    let green = format!("format = 1\n{}", GLOW.replace("[1, 0, 0]", "[0, 1, 0]"));
    embedded.insert_asset(default(), "base.mat.toml".as_ref(), green.into_bytes());
    embedded.insert_asset(
        default(),
        "game/child.mat.toml".as_ref(),
        b"format = 1\nparent = '../base.mat.toml'",
    );
    show(&mut stage, "embedded://game/child.mat.toml", 0.0);
    assert_near(stage.settle().middle(), Vec3::Y);
}
