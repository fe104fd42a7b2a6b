//! A host's own passes: depth drawn ahead, and the settings of a descriptor.

use matgraph::{Instance, Library, PassDescriptor, Script, wgpu};
use matgraph_render::Frame;
use wgpu::CompareFunction;

use crate::support::stage::assert_picture;
use crate::support::{GPU, files};

const COLOR: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;
const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
const SIDE: u32 = 20;

/// A strip over the left half of the target, whose normal leans to the right.
const STRIP: &str = "
struct Varyings {
    @builtin(position) @invariant clip: vec4f,
    @location(0) @interpolate(flat, either) material: u32,
#varyings 1
}

@vertex fn place(@builtin(vertex_index) corner: u32, @builtin(instance_index) material: u32) -> Varyings {
    var p = mg_point();
    p.uv0 = vec2f(vec2u(corner & 1u, corner >> 1u));
    p.position = vec3f(p.uv0.x - 1.0, 2.0 * p.uv0.y - 1.0, 0.1 + 0.3 * p.uv0.y);
    p.normal = vec3f(0.6, 0.0, 0.8);
    let moved = mg_vertex(material, p);
    var out: Varyings;
    out.clip = vec4f(p.position + moved.offset, 1.0);
    out.material = material;
    mg_send(&out, p, moved);
    return out;
}";

const CUT: &str = "@fragment fn cut(v: Varyings) {
    if mg_coverage(v.material, mg_receive(v)) <= 0.0 { discard; }
}";

/// It discards nothing, so only the depth test shapes the picture.
const SHADE: &str = "@fragment fn shade(v: Varyings) -> @location(0) vec4f {
    return vec4f(mg_surface(v.material, mg_receive(v)).emission, 1.0);
}";

fn pass(fragment: &str, test: CompareFunction) -> PassDescriptor {
    PassDescriptor::new("strip", Script::new("strip.wgsl", &format!("{STRIP}\n{fragment}")))
        .topology(wgpu::PrimitiveTopology::TriangleStrip)
        .depth(DEPTH, test)
}

fn colored(test: CompareFunction) -> PassDescriptor {
    pass(SHADE, test).color_target(COLOR)
}

/// Each step is a render pass. Those from `first_colored` on have the colour target.
fn draw(
    library: &mut Library,
    steps: &[(PassDescriptor, Instance)],
    first_colored: usize,
    cleared_depth: f32,
) -> Frame {
    let [color, depth] = [COLOR, DEPTH].map(|format| GPU.target(format, [SIDE; 2], 1).unwrap());
    library.set_blocking(true);
    library.upload().unwrap();
    let mut encoder = GPU.device.create_command_encoder(&Default::default());
    for (step, (descriptor, material)) in steps.iter().enumerate() {
        let pass = library.add_pass(descriptor.clone()).unwrap();
        let batch = library.batch(*material, pass).unwrap().unwrap();
        let colors = [Some(wgpu::RenderPassColorAttachment {
            view: &color,
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store },
        })];
        let load = if step == 0 { wgpu::LoadOp::Clear(cleared_depth) } else { wgpu::LoadOp::Load };
        let mut drawing = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: if step < first_colored { &[] } else { &colors },
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth,
                depth_ops: Some(wgpu::Operations { load, store: wgpu::StoreOp::Store }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        library.bind(batch, &mut drawing).unwrap();
        drawing.draw(0..4, material.id()..material.id() + 1);
    }
    GPU.queue.submit([encoder.finish()]);
    GPU.read(color.texture()).unwrap()
}

fn library(shader_budget: Option<usize>) -> Library {
    let mut options = files().options();
    options.shader_budget = shader_budget;
    Library::new(&GPU.device, &GPU.queue, options)
}

#[test]
fn an_equal_test_keeps_just_what_a_depth_pass_has_cut_and_moved() {
    let rest = "opacity = 'uv.x'\n[parameters]\ncut = 0.5\nlift = 0.2
        [vertex]\noffset = 'normal * lift'\n[state]\npreset = 'masked'\ncutoff = 'cut'";
    for budget in [None, Some(0)] {
        let mut library = library(budget);
        let template = library.add(&files().unlit("vec3(uv.x, 1, 0)", rest)).unwrap();
        let instance = library.instantiate(template).unwrap();
        library.set_by_name(instance, "cut", 0.25).unwrap();
        library.set_by_name(instance, "lift", 0.55).unwrap();
        for (material, cut, lift) in [(template.into(), 0.5, 0.2), (instance, 0.25, 0.55)] {
            let passes = [pass(CUT, CompareFunction::Less), colored(CompareFunction::Equal)];
            let frame = draw(&mut library, &passes.map(|pass| (pass, material)), 1, 1.0);
            assert_picture(&frame, 5e-3, |x, _| match x + 1.0 - 0.6 * lift {
                u if (cut..1.0).contains(&u) => [u, 1.0, 0.0],
                _ => [0.0; 3],
            });
        }
    }
}

#[test]
fn a_pass_can_forbid_writing_depth_and_reverse_a_materials_test() {
    let mut library = library(None);
    let [low, high] = [("0.25", 0.0), ("0.75", 0.5)].map(|(grey, z)| {
        let rest = format!("[vertex]\noffset = [0, 0, {z}]\n[state]\ndepth_test = 'less'");
        Instance::from(library.add(&files().unlit(grey, &rest)).unwrap())
    });
    let plain = colored(CompareFunction::Always);
    for (pass, cleared_depth, shown) in [
        (plain.clone(), 1.0, 0.25),
        (plain.clone().without_depth_write(), 1.0, 0.75),
        (plain.reversed_depth(), 0.0, 0.75),
    ] {
        let frame = draw(&mut library, &[(pass.clone(), low), (pass, high)], 0, cleared_depth);
        assert_eq!(frame.pixel(SIDE / 4, SIDE / 2)[0], shown);
    }
}
