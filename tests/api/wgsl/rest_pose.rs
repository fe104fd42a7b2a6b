//! Solid patterns on skinned meshes.

use matgraph::compiler::{PassSource, Point};
use matgraph::{Script, ShaderOptions};
use matgraph_render::glam::{Mat4, Vec3};
use matgraph_render::{Mesh, Renderer};

use super::screen::{draw, fragment_pass};
use crate::support::probe::probe;
use crate::support::stage::{self, add, assert_picture, layers};
use crate::support::{Files, GPU, assert_close, files, pixel_png, shader};

pub fn axis_files() -> Files {
    files().with("x.png", pixel_png([255, 0, 0, 255])).with("z.png", pixel_png([0, 0, 255, 255]))
}

const TRIPLANAR: &str = "triplanarprojection(filex = 'x.png', filez = 'z.png', type = 'color3')";

/// `renderer` reads [`axis_files`].
pub fn a_pattern_stays_on_a_skin(mut renderer: Renderer) {
    let color = format!("vec3(position.zy + 2, {TRIPLANAR}.r + world_position.x / 2)");
    let mut scene = layers(&[(add(&mut renderer, &axis_files().unlit(&color, "")), 0.0)]);
    // At rest the square faces +x, and has half of its size. Its one joint turns it to the camera.
    let mut mesh = Mesh::square();
    for vertex in &mut mesh.vertices {
        let [x, y, _] = vertex.position;
        (vertex.position, vertex.normal) = ([0.0, y / 2.0, -x / 2.0], [1.0, 0.0, 0.0]);
        vertex.weights = [1.0, 0.0, 0.0, 0.0];
    }
    mesh.bones = 1;
    scene.meshes = vec![mesh.into()];
    scene.joints =
        vec![Mat4::from_rotation_y(-90f32.to_radians()) * Mat4::from_scale(Vec3::splat(2.0))];
    scene.objects[0].first_joint = Some(0);
    let frame = stage::draw(&mut renderer, &scene, 4);
    assert_picture(&frame, 3e-3, |x, y| [2.0 - x / 2.0, 2.0 + y / 2.0, 1.0 + x / 2.0]);
}

#[test]
fn a_point_without_a_rest_pose_has_its_own_and_directions_stay_posed() {
    let files = axis_files();
    let posed = "triplanarprojection(filex = 'x.png', filez = 'z.png', normal = world_normal, type = 'color3')";
    let material =
        files.unlit(&format!("vec3(position.x, {TRIPLANAR}.r, normal.z + {posed}.b)"), "");
    let mut renderer = files.renderer();
    let instance = add(&mut renderer, &material);
    // The second pixel's point is a `var` of the host's, whose other fields are zero.
    let body = "
        var bare: MgPoint;
        bare.normal = p.normal;
        bare.transform = p.transform;
        if pixel.x == 1u { p = bare; }
        p.position.x = 5.0;
        p.transform[3].x = 2.0;
        if pixel.x == 2u {
            p.rest_position = vec4f(0.0, 0.0, 0.0, 1.0);
            p.rest_normal = vec3f(1.0, 0.0, 0.0);
        }
        return vec4f(mg_surface(material, p).emission, 1.0);";
    let pass = fragment_pass(&mut renderer.library, "", body);
    let frame = draw(&GPU, &mut renderer.library, instance, pass, [3, 1]);
    let expected = [[3.0, 0.0, 2.0, 1.0], [3.0, 0.0, 2.0, 1.0], [0.0, 1.0, 2.0, 1.0]];
    assert_close(frame.pixels().as_flattened(), expected.as_flattened(), 1e-3);

    let mut point = Point::default();
    (point.position[0], point.transform[3][0]) = (5.0, 2.0);
    let mut at_rest = point.clone();
    (at_rest.rest_position, at_rest.rest_normal) = (Some([0.0; 3]), Some([1.0, 0.0, 0.0]));
    let points = [point.clone(), point, at_rest.clone(), at_rest];
    for (surface, expected) in files.evaluator(&material).shade_quad(&points).iter().zip(expected) {
        assert_close(surface.get("emission").unwrap(), &expected[..3], 1e-5);
    }
}

#[test]
fn derivatives_in_a_compute_pass_follow_the_position_that_is_read() {
    let library = &mut files().renderer().library;
    let material = library.add(&files().unlit("dpdx(position)", "")).unwrap().into();
    let posed = "p.position.x = x; p.transform[0].x = 4.0;";
    let at_rest = format!("{posed} p.rest_position = vec4f(3.0 * x, 0.0, 0.0, 1.0);");
    assert_eq!(probe(library, material, posed, "s.emission.xxxx")[0], 0.25);
    assert_eq!(probe(library, material, &at_rest, "s.emission.xxxx")[0], 3.0);
}

#[test]
fn a_pass_has_no_code_for_the_fields_that_it_does_not_name() {
    let shader = shader(
        &files()
            .unlit(&format!("{TRIPLANAR} * hextiledimage(file = 'x.png', type = 'color3')"), ""),
    );
    let options = ShaderOptions::default();
    let fields = ["rest_position", "rest_normal", "mip_bias"];
    for named in fields {
        let code = format!(
            "@fragment fn shade() {{ var p = mg_point(); p.{named} *= 1.0; _ = mg_surface(0u, p); }}"
        );
        let pass = PassSource::new(&Script::new("pass.wgsl", &code), &options, &[], None).unwrap();
        let wgsl = shader.wgsl(Some(&pass), &options).unwrap();
        let generated = wgsl.split("fn mg_surface(").nth(1).unwrap().split("\n}\n").next().unwrap();
        assert_eq!(
            fields.map(|field| generated.contains(field)),
            fields.map(|field| field == named)
        );
    }
}
