//! Graphs that are deep, wide or circular.

use matgraph::{Code, Material, ShaderOptions};
use matgraph_render::{Renderer, Rig, bake_on_cpu};

use crate::support::stage::add;
use crate::support::{GPU, files, pixel_png, shader, toml};

/// `count` steps from `start`, each an expression in `N`. `p` is a parameter, and `k` is fixed. Both are 0.5.
fn chain(start: &str, step: &str, count: usize) -> Material {
    let line = |n| format!("n{} = '{}'\n", n + 1, step.replace('N', &format!("n{n}")));
    toml(&format!(
        "[parameters]\np = 0.5\nk = {{ default = 0.5, fixed = true }}
         [nodes]\nn0 = '{start}'\n{}[outputs]\nout = 'n{count}'",
        (0..count).map(line).collect::<String>()
    ))
}

#[test]
fn stacked_diamonds_give_their_input_and_a_shader_in_proportion() {
    let stacked = |count| chain("vec3(uv.x, p, k)", "0.5 * (N + N)", count);
    files().assert_bakes(&stacked(64), |u, _| [u, 0.5, 0.5]);
    for start in ["p", "k"] {
        files().assert_bakes(&chain(start, "k * (N + N)", 64), |_, _| [0.5]);
    }
    let lengths = [0, 64, 128]
        .map(|count| shader(&stacked(count)).wgsl(None, &ShaderOptions::default()).unwrap().len());
    assert!(lengths[2] - lengths[1] < 2 * (lengths[1] - lengths[0]), "{lengths:?}");
}

#[test]
fn ten_thousand_additions_load_draw_save_and_drop_on_a_small_stack() {
    let run = || {
        let mut renderer = files().renderer();
        for start in ["uv.x", "p", "k"] {
            let material = chain(start, "N + 0.0009765625", 10_000);
            let saved = files().loader().load_bytes("a.mat.toml", material.to_toml("a.mat.toml"));
            assert!(saved.into_material().unwrap() == material);
            assert_eq!(bake_on_cpu(&files().evaluator(&material), 1).pixel(0, 0)[0], 10.265625);
            assert_eq!(
                centre(&mut renderer, &material),
                (10.265625, start == "uv.x" && is_software())
            );
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(run).unwrap().join().unwrap();
}

#[test]
fn a_software_driver_is_spared_what_a_pack_planned_and_many_noises() {
    let packed = files().with("a.mglib", crate::support::packed(chain("uv.x", "N + 0.25", 3000)));
    let mut renderer = packed.renderer();
    let material = packed.loader().load("a.mglib").into_material().unwrap();
    assert_eq!(centre(&mut renderer, &material), (750.5, is_software()));
    // Without jitter, a point is at the centre of its cell.
    let noises = chain("uv.x", "N + 1 + worleynoise2d(texcoord = vec2(N, N), jitter = 0)", 50);
    assert_eq!(centre(&mut renderer, &noises), (50.5, is_software()));
}

fn is_software() -> bool {
    GPU.device.adapter_info().name.starts_with("llvmpipe")
}

/// The red at the centre of a material, and whether that is interpreted.
fn centre(renderer: &mut Renderer, material: &Material) -> (f32, bool) {
    let instance = add(renderer, material);
    let red = renderer.draw_rig(instance, Rig::Square, 1).unwrap().pixel(0, 0)[0];
    (red, renderer.library.assignment(instance).unwrap().shader().is_interpreter())
}

#[test]
fn a_long_chain_reads_each_value_before_and_after_an_image() {
    let step = |n| match n {
        300 => "n301 = \"n300 + image(file = 'white.png', type = 'float')\"\n".to_owned(),
        _ => format!("n{} = 'n{n} + {}'\n", n + 1, (n % 7 - 3) as f32),
    };
    let chain: String = (0..602).map(step).collect();
    let files = files().with("white.png", pixel_png([255; 4]));
    let text = format!("[nodes]\nn0 = 'uv.x'\n{chain}[outputs]\nout = 'vec2(n602, 0.25)'");
    // Each seven steps add nothing, but that the image's 1 replaces a 3.
    files.assert_bakes(&files.toml(&text), |u, _| [u - 2.0, 0.25]);
}

#[test]
fn loops_are_named_and_things_in_series_are_none() {
    let gain = |graph: &str, source: &str, factor: u8| {
        format!(
            "<nodegraph name='{graph}'><input name='x' type='float' {source}/>
               <multiply name='gain' type='float'><input name='in1' type='float' interfacename='x'/><input name='in2' type='float' value='{factor}'/></multiply>
               <output name='out' type='float' nodename='gain'/></nodegraph>"
        )
    };
    let series = files().mtlx_document(
        "1.39",
        &(gain("first", "value='0.1'", 2) + &gain("second", "nodegraph='first'", 3)),
    );
    files().assert_bakes(&series.materials[1], |_, _| [0.6]);

    let own_graph = "<nodedef name='ND_f' node='f'><output name='out' type='float'/></nodedef>
        <nodegraph name='NG_f' nodedef='ND_f'><f name='inner' type='float'/><output name='out' type='float' nodename='inner'/></nodegraph>
        <f name='used' type='float'/><output name='out' type='float' nodename='used'/>";
    for (document, path) in [
        (files().toml_document("[nodes]\na = 'a + 1'\n[outputs]\nout = 'a'"), "a → a"),
        (
            files().toml_document("[nodes]\na = 'sin(b)'\nb = 'cos(a)'\n[outputs]\nout = 'a'"),
            "a → b → a",
        ),
        (files().mtlx_document("1.39", own_graph), "ND_f → ND_f"),
    ] {
        let fault = &document.diagnostics[0];
        assert!(fault.code() == Code::Cycle && fault.message().contains(path), "{fault}");
    }
}
