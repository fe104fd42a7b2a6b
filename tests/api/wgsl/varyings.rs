//! `#varyings` beside members of the pass's own.

use matgraph::{Instance, Library, Options, PassDescriptor, wgpu};
use matgraph_render::Gpu;

use super::screen::{descriptor, draw, try_draw};
use crate::support::stage::assert_picture;
use crate::support::{Files, GPU, files, png};

pub fn ramp_files() -> Files {
    files().with("ramp.png", png(2, &[[0, 0, 0, 255], [255; 4]]))
}

/// It takes 8 locations for its fields and one more for its object value. The vertex stage would pass three.
const RICH: &str = "
    object.tint = { type = 'color3', default = [1, 1, 1] }
    [nodes]
    ramp = \"image(file = 'ramp.png', texcoord = texcoord(index = 1), filtertype = 'closest', type = 'float')\"
    mesh = 'position + vertex_color.rgb * ramp + vec3(uv, 0) + world_normal * 2 + world_tangent'
    [vertex]
    offset = [0, 0, 4]
    [surface]
    model = 'surface_unlit'
    emission_color = 'mesh * sqrt(tint) + ramp * (tint + 1) + uv.x * (tint * tint)'";

fn rich(x: f32, y: f32) -> [f32; 3] {
    let (u, v, ramp) = (x / 2.0 + 0.5, y / 2.0 + 0.5, f32::from(y > 0.0));
    let position = [(x - 1.0) / 2.0, y / 2.0, 2.0];
    let mesh = [u + 0.5 * ramp, v + 0.25 * ramp + 1.0, v * ramp + 2.0];
    let tint = [4.0f32, 1.0, 0.25];
    [0, 1, 2].map(|at| {
        (position[at] + mesh[at]) * tint[at].sqrt()
            + ramp * (tint[at] + 1.0)
            + u * tint[at] * tint[at]
    })
}

/// A pass whose struct has these members before and after the directive. It adds their errors to the colour.
fn stages(before: &[u32], directive: &str, after: &[u32], inputs: &str) -> PassDescriptor {
    let declare = |own: &[u32]| -> String {
        own.iter().map(|at| format!("@location({at}) own{at}: vec4f,\n")).collect()
    };
    let each = |statement: &str| -> String {
        before.iter().chain(after).map(|at| statement.replace('N', &at.to_string())).collect()
    };
    let (before, after) = (declare(before), declare(after));
    let (sent, checked) = (each("out.ownN = vec4f(N.0);"), each("color += abs(v.ownN.rgb - N.0);"));
    let code = format!(
        "struct Varyings {{
            @builtin(position) clip: vec4f,
            @location(0) @interpolate(flat, either) material: u32,
            {before}{directive}
            {after}
        }}
        @vertex fn place(@builtin(vertex_index) corner: u32, @builtin(instance_index) material: u32) -> Varyings {{
            let uv = vec2f(vec2u(corner & 1u, corner >> 1u)) * 2.0;
            var p = mg_point();
            p.position = vec3f(uv * 2.0 - 1.0, 0.0);
            p.transform = mat4x4f(2.0, 0.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 0.0, 2.0, 0.0, 1.0, 0.0, 0.0, 1.0);
            p.tangent = vec4f(0.0, 1.0, 0.0, 1.0);
            p.uv0 = vec2f(uv.x, 1.0 - uv.y);
            p.uv1 = uv.yx;
            p.color0 = vec4f(0.5, 0.25, uv.y, 1.0);
            p.object0 = vec4f(4.0, 1.0, 0.25, 0.0);
            var out: Varyings;
            out.clip = vec4f(p.position, 1.0);
            out.material = material;
            {sent}
            mg_send(&out, p, mg_vertex(material, p));
            return out;
        }}
        @fragment fn shade(v: Varyings{inputs}) -> @location(0) vec4f {{
            var color = mg_surface(v.material, mg_receive(v)).emission;
            {checked}
            return vec4f(color, 1.0);
        }}"
    );
    descriptor(&code)
}

fn library(gpu: &Gpu, mut options: Options) -> (Library, Instance) {
    options.shader.object_values = vec!["tint".into()];
    let mut library = Library::new(&gpu.device, &gpu.queue, options);
    let material = library.add(&ramp_files().toml(RICH)).unwrap().into();
    (library, material)
}

/// `options` read [`ramp_files`].
pub fn a_rich_material_fits_in_six_locations(gpu: &Gpu, options: Options) {
    let (mut library, material) = library(gpu, options);
    let limit = gpu.device.limits().max_inter_stage_shader_variables;
    assert_eq!(library.shader_options().varyings, limit);
    for free in [limit - 1, 9, 8, 6] {
        let (first, own): (u32, Vec<u32>) = (limit - free, (1..limit - free).collect());
        let pass = library
            .add_pass(stages(&own, &format!("#varyings {first} position"), &[], ""))
            .unwrap();
        assert_picture(&draw(gpu, &mut library, material, pass, [4; 2]), 3e-3, rich);
    }
}

#[test]
fn members_after_the_directive_and_built_in_inputs_count() {
    let (mut library, material) = library(&GPU, ramp_files().options());
    // Nine locations are free, and would do but for the built-in input.
    let facing = ", @builtin(front_facing) is_front: bool";
    let pass = library.add_pass(stages(&[1], "#varyings 2", &[3, 5, 13, 14, 15], facing)).unwrap();
    assert_picture(&draw(&GPU, &mut library, material, pass, [4; 2]), 3e-3, rich);
}

#[test]
fn the_interpreter_fits_by_sharing_locations() {
    let mut options = ramp_files().options();
    options.shader_budget = Some(0);
    let (mut library, material) = library(&GPU, options);
    assert!(library.assignment(material).unwrap().shader().is_interpreter());
    let pass = library.add_pass(stages(&[1, 2, 3, 4], "#varyings 5", &[], "")).unwrap();
    assert_picture(&draw(&GPU, &mut library, material, pass, [4; 2]), 3e-3, rich);
}

#[test]
fn a_material_that_cannot_fit_is_an_error_and_others_still_draw() {
    let (mut library, material) = library(&GPU, ramp_files().options());
    let own: Vec<u32> = (1..13).collect();
    let pass = library.add_pass(stages(&own, "#varyings 13", &[], "")).unwrap();
    let error = try_draw(&GPU, &mut library, material, pass, [4; 2]).unwrap_err().to_string();
    assert!(error.contains("varyings do not fit beside the pass's own"), "{error}");

    let plain = library.add(&files().unlit("vec3(uv, 1)", "")).unwrap().into();
    let frame = draw(&GPU, &mut library, plain, pass, [4; 2]);
    assert_picture(&frame, 3e-3, |x, y| [x / 2.0 + 0.5, y / 2.0 + 0.5, 1.0]);
}

#[test]
fn the_size_of_a_point_counts() {
    let (mut library, material) = library(&GPU, ramp_files().options());
    library.set_blocking(true);
    // Nine locations are free, which would do for triangles.
    let own: Vec<u32> = (1..7).collect();
    let points = stages(&own, "#varyings 7", &[], "").topology(wgpu::PrimitiveTopology::PointList);
    let pass = library.add_pass(points).unwrap();
    assert!(library.batch(material, pass).unwrap().is_some());
}
