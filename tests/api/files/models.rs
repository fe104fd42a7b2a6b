//! The extensions of glTF's nodes, and the tangents that a model lacks.

use matgraph_render::glam::Vec3;
use matgraph_render::{Camera, Error, Model, Renderer, Scene};
use serde_json::{Value, json};

use crate::files::clips::Animated;
use crate::support::stage::{add, draw};
use crate::support::{assert_close, files};

/// A file whose mesh is a square of side 1 about the origin, under these nodes. The first is the
/// root. The u of its second set of coordinates runs upwards.
fn squares(nodes: Value) -> Animated {
    let mut model = Animated(
        json!({ "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0] }], "nodes": nodes }),
    );
    let attributes = json!({
        "POSITION": model.accessor(3, &[-0.5, -0.5, 0.0, 0.5, -0.5, 0.0, -0.5, 0.5, 0.0, 0.5, 0.5, 0.0]),
        "TEXCOORD_0": model.accessor(2, &[0.0, 1.0, 1.0, 1.0, 0.0, 0.0, 1.0, 0.0]),
        "TEXCOORD_1": model.accessor(2, &[0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0]),
    });
    model.0["meshes"] =
        json!([{ "primitives": [{ "attributes": attributes, "mode": 5, "material": 0 }] }]);
    model
}

fn read(model: &Animated) -> Result<Model, Error> {
    let files = files().with("a.gltf", model.0.to_string());
    Model::load_from("a.gltf".as_ref(), files.options().resolver.as_ref())
}

fn white_scene(model: &mut Model, renderer: &mut Renderer) -> Scene {
    let white = add(renderer, &files().unlit("#fff", ""));
    Scene { camera: Camera::facing(2.0, 5.0), ..model.scene(|_| Some(white)) }
}

/// Which of the 4 by 4 unit squares about the origin are covered, row by row from the top.
fn covered(renderer: &mut Renderer, scene: &Scene) -> String {
    let frame = draw(renderer, scene, 4);
    let row =
        |y| String::from_iter((0..4).map(|x| if frame.pixel(x, y)[0] > 0.9 { '#' } else { '.' }));
    Vec::from_iter((0..4).map(row)).join(" ")
}

#[test]
fn each_instance_is_drawn_in_its_nodes_space_and_its_children_once() {
    let mut model = squares(json!([
        { "mesh": 0, "translation": [0.5, 0.5, 0], "children": [1] },
        { "mesh": 0, "translation": [1, -2, 0] },
    ]));
    let half = std::f32::consts::FRAC_1_SQRT_2;
    model.0["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"] = json!({
        "TRANSLATION": model.accessor(3, &[0.0, 1.0, 0.0, -2.0, -1.0, 0.0]),
        "ROTATION": model.accessor(4, &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, half, half]),
        "SCALE": model.accessor(3, &[1.0, 1.0, 1.0, 3.0, 1.0, 1.0]),
    });
    let mut renderer = files().renderer();
    let scene = white_scene(&mut read(&model).unwrap(), &mut renderer);
    assert_eq!(covered(&mut renderer, &scene), "..#. #... #... #..#");

    let one = model.accessor(3, &[1.0; 3]);
    model.0["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]["SCALE"] =
        one.into();
    assert!(read(&model).err().unwrap().to_string().contains("differ in their counts"));
    model.0["accessors"][one] = json!({ "componentType": 5126, "count": 1 << 24, "type": "VEC3" });
    assert!(read(&model).err().unwrap().to_string().contains("instances in all"));
}

#[test]
fn a_hidden_node_hides_all_under_it_until_an_animation_shows_it() {
    let visible = |flag: bool| json!({ "KHR_node_visibility": { "visible": flag } });
    let mut model = squares(json!([
        { "mesh": 0, "translation": [-1.5, 1.5, 0], "children": [1, 3] },
        { "mesh": 0, "translation": [1, 0, 0], "children": [2], "extensions": visible(false) },
        { "mesh": 0, "translation": [1, 0, 0], "extensions": visible(true) },
        { "mesh": 0, "translation": [100, 0, 0], "extensions": visible(false) },
    ]));
    model.animation("reveal");
    model.channel(
        "/nodes/1/extensions/KHR_node_visibility/visible",
        "STEP",
        &[0.0, 1.0],
        &[0.0, 1.0],
    );
    model.channel(
        "/nodes/0/translation",
        "LINEAR",
        &[0.0, 3.0],
        &[-1.5, 1.5, 0.0, -1.5, -1.5, 0.0],
    );
    // This one makes the loop four seconds long.
    model.channel("/materials/0/emissiveFactor", "STEP", &[4.0], &[0.0; 3]);
    let (mut model, mut renderer) = (read(&model).unwrap(), files().renderer());
    let mut scene = white_scene(&mut model, &mut renderer);
    assert_eq!(covered(&mut renderer, &scene), "#... .... .... ....");
    for (time, expected) in
        [(2.0, ".... .... ###. ...."), (3.5, ".... .... .... ###."), (4.0, "#... .... .... ....")]
    {
        model.pose(&mut scene, Some(0), time);
        assert_eq!(covered(&mut renderer, &scene), expected);
    }
    // The camera frames what can be shown, and not the square that never is.
    let material = scene.objects[0].material;
    assert_eq!(model.scene(|_| Some(material)).camera.target, Vec3::new(-0.5, 1.5, 0.0));
}

#[test]
fn a_model_that_is_hidden_altogether_draws_nothing() {
    let model = squares(
        json!([{ "mesh": 0, "extensions": { "KHR_node_visibility": { "visible": false } } }]),
    );
    let mut renderer = files().renderer();
    let white = add(&mut renderer, &files().unlit("#fff", ""));
    let scene = read(&model).unwrap().scene(|_| Some(white));
    assert_eq!(covered(&mut renderer, &scene), ".... .... .... ....");
}

#[test]
fn generated_tangents_follow_the_set_of_the_texture_that_holds_directions() {
    let second = json!({ "index": 0, "texCoord": 1 });
    let moved = |from: u8, to: u8| json!({ "index": 0, "texCoord": from, "extensions": { "KHR_texture_transform": { "texCoord": to } } });
    let mut renderer = files().renderer();
    let showing = add(&mut renderer, &files().unlit("world_tangent", ""));
    for (material, expected) in [
        (json!({ "normalTexture": moved(0, 1) }), [0.0, 1.0]),
        (json!({ "normalTexture": moved(1, 0) }), [1.0, 0.0]),
        (
            json!({ "extensions": { "KHR_materials_clearcoat": { "clearcoatNormalTexture": second } } }),
            [0.0, 1.0],
        ),
        (
            json!({ "extensions": { "KHR_materials_anisotropy": { "anisotropyTexture": second } } }),
            [0.0, 1.0],
        ),
    ] {
        let mut model = squares(json!([{ "mesh": 0 }]));
        model.0["materials"] = json!([material]);
        let scene = read(&model).unwrap().scene(|_| Some(showing));
        assert_close(&draw(&mut renderer, &scene, 3).pixel(1, 1)[..2], &expected, 2e-3);
    }
}
