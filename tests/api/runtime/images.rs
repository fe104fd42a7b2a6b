//! Images: their origin, their encodings, their absence, and how they share bindings.

use matgraph::{Code, Texture};
use matgraph_render::Rig;

use crate::support::{files, pixel_png, png, summary};

#[test]
fn v_points_up_and_the_first_row_is_the_top() {
    let rows = [0, 85, 170, 255].map(|red| [red, 0, 0, 255]);
    let files = files().with("rows.png", png(1, &rows));
    let material = files
        .toml("[outputs]\nout = { op = 'image', type = 'float', file = 'rows.png', filtertype = 'closest' }");
    files.assert_bakes(&material, |_, v| [(3.0 - (v * 4.0).floor()) / 3.0]);
}

#[test]
fn only_colours_are_decoded_and_never_their_alpha() {
    let files = files().with("grey.png", pixel_png([128; 4]));
    let material = files.toml(
        "[nodes]
         color = { op = 'image', type = 'color4', file = 'grey.png' }
         data = { op = 'image', type = 'vector3', file = 'grey.png' }
         [outputs]\nout = 'vec3(color.r, color.a, data.x)'",
    );
    files.assert_bakes(&material, |_, _| [0.2159, 0.502, 0.502]);
}

#[test]
fn native_files_decode_before_filtering_and_materialx_after() {
    let files = files().with("edge.png", png(2, &[[0, 0, 0, 255], [255; 4]]));
    let native = files.toml(
        "[outputs]\nout = { op = 'image', type = 'color3', file = 'edge.png', texcoord = 0.5 }",
    );
    files.assert_bakes(&native, |_, _| [0.5]);
    let imported = files.mtlx(
        r#"<constant name="middle" type="vector2"><input name="value" type="vector2" value="0.5, 0.5"/></constant>
           <image name="edge" type="color3">
             <input name="file" type="filename" value="edge.png" colorspace="srgb_texture"/>
             <input name="texcoord" type="vector2" nodename="middle"/>
           </image>
           <output name="out" type="color3" nodename="edge"/>"#,
    );
    files.assert_bakes(&imported, |_, _| [0.214]);
    files.assert_bakes(
        &files.loader().load_bytes("a.mat.toml", imported.to_toml("a.mat.toml")).materials[0],
        |_, _| [0.214],
    );
}

#[test]
fn an_absent_image_is_a_warning_and_stays_a_slot_that_an_instance_can_fill() {
    let files = files().with("red.png", pixel_png([255, 0, 0, 255]));
    let document = files.toml_document(
        "[parameters]\nmap = { type = 'texture', default = 'lost.png' }
         [outputs]\nout = { op = 'image', type = 'color3', file = 'map', default = [0, 0, 1] }",
    );
    assert_eq!(summary(&document.diagnostics), [(Code::MissingImage, 3)]);
    let mut renderer = files.renderer();
    let template = renderer.library.add(&document.materials[0]).unwrap();
    let [first, second] = [(); 2].map(|()| renderer.library.instantiate(template).unwrap());
    for instance in [first, second] {
        renderer.library.set_by_name(instance, "map", Texture::new("red.png")).unwrap();
    }
    assert_eq!(
        renderer.draw_rig(template, Rig::Square, 1).unwrap().pixel(0, 0),
        [0.0, 0.0, 1.0, 1.0]
    );
    assert_eq!(
        renderer.draw_rig(second, Rig::Square, 1).unwrap().pixel(0, 0),
        [1.0, 0.0, 0.0, 1.0]
    );
    let stats = renderer.library.stats();
    assert_eq!((stats.pipelines, stats.textures), (1, 1));
}
