//! What shares a program, and what must not.

use matgraph::{Color, GraphBuilder, Material, ShaderOptions};

use crate::support::random::Recipe;
use crate::support::{files, program, shader, toml};

#[test]
fn the_builder_toml_and_materialx_give_one_program() {
    let g = GraphBuilder::new("built");
    let wear = (g.uv() * 12.0).noise() + 0.5;
    g.surface().base_color(g.param("paint", Color::srgb(0.7, 0.1, 0.1)) * wear).roughness(wear);
    let built = Material::from(g.finish().unwrap());

    let native = toml(
        "[parameters]\nsize = 3\n[nodes]
         unused = 'sin(time)'
         grime = '0 + speckle'
         speckle = { op = 'noise2d', texcoord = 'size * uv', amplitude = 1 }
         [surface]\nspecular_roughness = 'grime'\nbase_color = 'grime * #00ff00'\ncoat_weight = 1",
    );
    let imported = files().mtlx(
        r#"<surfacematerial name="M" type="material"><input name="surfaceshader" type="surfaceshader" nodename="s"/></surfacematerial>
           <open_pbr_surface name="s" type="surfaceshader">
             <input name="base_color" type="color3" nodename="d"/>
             <input name="specular_roughness" type="float" nodename="c"/>
           </open_pbr_surface>
           <multiply name="d" type="color3"><input name="in1" type="color3" value="1, 1, 1"/><input name="in2" type="float" nodename="c"/></multiply>
           <add name="c" type="float"><input name="in1" type="float" nodename="b"/></add>
           <noise2d name="b" type="float"><input name="texcoord" type="vector2" nodename="a"/></noise2d>
           <multiply name="a" type="vector2"><input name="in1" type="vector2" nodename="st"/></multiply>
           <texcoord name="st" type="vector2"/>"#,
    );
    assert_eq!(program(&native), program(&built));
    assert_eq!(program(&imported), program(&built));
    let saved = files().loader().load_bytes("a.mat.toml", imported.to_toml("a.mat.toml"));
    assert_eq!(program(&saved.into_material().unwrap()).key(), program(&imported).key());
}

#[test]
fn names_order_and_numbers_do_not_reach_the_program() {
    let wgsl = |seed, disguise| {
        shader(&Recipe { seed, disguise }.graph().into())
            .wgsl(None, &ShaderOptions::default())
            .unwrap()
    };
    for seed in 0..200 {
        assert!(wgsl(seed, 1) == wgsl(seed, 2), "seed {seed}");
        assert!(wgsl(seed, 1) != wgsl(seed + 1, 1), "seed {seed}");
    }
}

#[test]
fn work_on_parameters_alone_and_repeated_work_leave_the_shader() {
    let material = toml(
        "[parameters]\nk = 2\n[outputs]\nout = 'tan(k * 0.1) * cos(uv.x) + cos(uv.x) * exp(k)'",
    );
    let wgsl = shader(&material).wgsl(None, &ShaderOptions::default()).unwrap();
    assert_eq!(["tan(", "exp(", "cos("].map(|call| wgsl.matches(call).count()), [0, 0, 1]);
    files().assert_bakes(&material, |u, _| [(0.2f32.tan() + 2f32.exp()) * u.cos()]);
}
