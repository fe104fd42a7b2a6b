//! What a MaterialX node definition says of its nodes: units, inheritance, and being disabled.

use matgraph::graph::Semantic;
use matgraph::{Code, Preset};

use crate::files::materialx::value;
use crate::support::{assert_close, files, summary};

/// The node `custom`, which gives what the node `inner` makes of its float input `x`.
fn custom(declaration: &str, inner: &str) -> String {
    format!(
        "<nodedef name='ND_custom' node='custom'><input name='x' type='float' {declaration}/>
           <output name='out' type='float' defaultinput='x'/></nodedef>
         <nodegraph name='NG_custom' nodedef='ND_custom'>{inner}<output name='out' type='float' nodename='inner'/></nodegraph>"
    )
}

const DOUBLE: &str = "<multiply name='inner' type='float'>
    <input name='in1' type='float' interfacename='x'/><input name='in2' type='float' value='2'/></multiply>";

#[track_caller]
fn assert_gives(ty: &str, body: &str, expected: &[f32]) {
    assert_close(&value(&files(), "1.39", ty, body)[..expected.len()], expected, 1e-4);
}

#[test]
fn a_value_converts_to_the_unit_of_its_definition() {
    let own_unit =
        "<unitdef name='UD' unittype='distance'><unit name='hand' scale='0.1016'/></unitdef>";
    for (declared, given, expected) in [
        ("unit='radian'", "value='0.5' unit='radian'", 0.5),
        ("unit='radian'", "value='90' unit='degree'", std::f32::consts::FRAC_PI_2),
        ("unit='radian'", "value='0.5'", 0.5),
        ("unit='radian' value='0.25'", "", 0.25),
        ("unit='centimeter'", "value='2' unit='inch'", 5.08),
        ("unit='hand'", "value='1' unit='foot'", 3.0),
        ("unittype='distance'", "value='20' unit='centimeter'", 0.2),
    ] {
        let node = format!(
            "<custom name='last' type='float'><input name='x' type='float' {given}/></custom>"
        );
        assert_gives("float", &(custom(declared, DOUBLE) + own_unit + &node), &[2.0 * expected]);
    }
}

#[test]
fn units_convert_along_interfaces_and_into_built_in_nodes() {
    // The definition takes radians, and `rotate2d` degrees.
    let turned = "<rotate2d name='turned' type='vector2'>
          <input name='in' type='vector2' value='1, 0'/><input name='amount' type='float' interfacename='x'/></rotate2d>
        <extract name='inner' type='float'><input name='in' type='vector2' nodename='turned'/></extract>";
    let body = custom("unittype='angle' unit='radian'", turned)
        + "<input name='angle' type='float' value='60' unittype='angle' unit='degree'/>
           <custom name='last' type='float'><input name='x' type='float' interfacename='angle'/></custom>";
    let mut material = files().mtlx(&(body + "<output name='out' type='float' nodename='last'/>"));
    assert_eq!(material.graph().parameters()[0].semantic, Some(Semantic::Angle));
    files().assert_bakes(&material, |_, _| [0.5]);
    material.set("angle", 30.0).unwrap();
    files().assert_bakes(&material, |_, _| [0.866]);

    let sine = "<sin name='last' type='float'><input name='in' type='float' value='30' unit='degree'/></sin>";
    assert_gives("float", sine, &[0.5]);
    let film = files().mtlx(
        "<dielectric_bsdf name='b' type='BSDF'><input name='thinfilm_thickness' type='float' value='0.4' unit='micron'/></dielectric_bsdf>
         <surface name='s' type='surfaceshader'><input name='bsdf' type='BSDF' nodename='b'/></surface>",
    );
    assert_close(
        files().surface(&film, [0.5; 2]).get("thin_film_thickness").unwrap(),
        &[400.0],
        1e-5,
    );
}

#[test]
fn a_definition_can_exempt_an_input_from_colour_management() {
    let body = "<nodedef name='ND_mask' node='masks'><input name='c' type='color3' colorspace='none'/><output name='out' type='color3'/></nodedef>
        <nodegraph name='NG' nodedef='ND_mask'><output name='out' type='color3' interfacename='c'/></nodegraph>
        <masks name='last' type='color3' colorspace='srgb_texture'><input name='c' type='color3' value='0.5, 0.5, 0.5'/></masks>";
    assert_gives("color3", body, &[0.5; 3]);
}

#[test]
fn a_definition_inherits_the_inputs_defaults_and_outputs_of_a_standard_one() {
    // Each graph shows one inherited input.
    for (base, output, port, ty, expected) in [
        ("ND_multiply_float", "float", "in2", "float", &[1.0][..]),
        ("ND_multiply_color3FA", "color3", "in2", "float", &[1.0; 3]),
        ("ND_mix_color3", "color3", "mix", "float", &[0.0; 3]),
        ("ND_clamp_vector2", "vector2", "high", "vector2", &[1.0; 2]),
        ("ND_ifgreater_color3I", "color3", "value1", "integer", &[1.0; 3]),
        ("ND_image_vector3", "vector3", "texcoord", "vector2", &[0.25, 0.5]),
        ("ND_checkerboard_color3", "color3", "color1", "color3", &[1.0; 3]),
    ] {
        let body = format!(
            "<nodedef name='ND_mine' node='mine' inherit='{base}'/>
             <nodegraph name='NG_mine' nodedef='ND_mine'>
               <convert name='c' type='{output}'><input name='in' type='{ty}' interfacename='{port}'/></convert>
               <output name='out' type='{output}' nodename='c'/>
             </nodegraph><mine name='last' type='{output}'/>"
        );
        assert_gives(output, &body, expected);
    }
}

#[test]
fn a_definition_without_a_graph_inherits_the_implementation_too() {
    let thrice = "<nodedef name='ND_thrice' node='thrice' inherit='ND_multiply_float'><input name='in2' type='float' value='3'/></nodedef>
        <thrice name='last' type='float'><input name='in1' type='float' value='0.1'/></thrice>";
    assert_gives("float", thrice, &[0.3]);
    let preset = "<nodedef name='ND_preset' node='preset' inherit='ND_custom'><input name='x' type='float' value='0.4'/></nodedef>
        <preset name='last' type='float'/>";
    assert_gives("float", &(custom("", DOUBLE) + preset), &[0.8]);

    let glass = files().mtlx_document(
        "1.39",
        "<nodedef name='ND_glass' node='glass' inherit='ND_standard_surface_surfaceshader'>
           <input name='opacity' type='color3' value='0.5, 0.5, 0.5'/><input name='samples' type='integer' value='4'/></nodedef>
         <glass name='g' type='surfaceshader'>
           <input name='samples' type='integer' value='8'/></glass>",
    );
    assert_eq!(summary(&glass.diagnostics), [(Code::Unsupported, 5)]);
    let glass = glass.into_material().unwrap();
    assert_eq!(glass.state().preset(), Preset::Blended);
    assert_close(files().surface(&glass, [0.5; 2]).get("opacity").unwrap(), &[0.5], 1e-4);

    let compiled = format!("{thrice}<implementation name='IM' nodedef='ND_thrice' file='a.osl'/>");
    assert_eq!(files().mtlx_document("1.39", &compiled).diagnostics[0].code(), Code::Unsupported);
    let orphan = files().mtlx_document("1.39", "<nodedef name='ND_a' node='a' inherit='ND_none'/>");
    assert_eq!(summary(&orphan.diagnostics), [(Code::UnknownName, 2)]);
}

const DISABLE: &str = "<input name='disable' type='boolean' value='true'/>";

#[test]
fn a_disabled_node_gives_its_default_input_or_its_default_value() {
    let float = |name: &str, x: f32| format!("<input name='{name}' type='float' value='{x}'/>");
    for (node, ty, inputs, expected) in [
        ("multiply", "float", float("in1", 0.5) + &float("in2", 0.1), &[0.5][..]),
        ("mix", "float", float("fg", 0.1) + &float("bg", 0.2) + &float("mix", 1.0), &[0.2]),
        ("invert", "float", float("in", 0.3), &[0.3]),
        ("ifgreater", "float", float("value2", 5.0) + &float("in1", 0.7), &[0.7]),
        ("ln", "float", String::new(), &[1.0]),
        ("constant", "float", float("value", 0.4), &[0.0]),
        ("combine3", "color3", float("in1", 0.4), &[0.0; 3]),
        ("heighttonormal", "vector3", float("in", 0.4), &[0.5, 0.5, 1.0]),
        (
            "normalmap",
            "vector3",
            "<input name='in' type='vector3' value='1, 0.5, 0.5'/>".into(),
            &[0.0, 0.0, 1.0],
        ),
        ("custom", "float", float("x", 0.3), &[0.3]),
        ("custom", "float", String::new(), &[0.9]),
    ] {
        let node = format!("<{node} name='last' type='{ty}'>{inputs}{DISABLE}</{node}>");
        assert_gives(ty, &(custom("value='0.9'", DOUBLE) + &node), expected);
    }
    let enabled = DISABLE.replace("true", "false");
    assert_gives("float", &format!("<invert name='last' type='float'>{enabled}</invert>"), &[1.0]);
}

#[test]
fn a_disabled_node_needs_no_implementation_and_has_a_default_for_each_output() {
    let body = format!(
        "<nodedef name='ND_two' node='two'><input name='x' type='float'/>
           <output name='a' type='float' defaultinput='x'/><output name='b' type='float' default='0.25'/></nodedef>
         <two name='t' type='multioutput'><input name='x' type='float' value='0.5'/>{DISABLE}</two>
         <combine2 name='last' type='vector2'>
           <input name='in1' type='float' nodename='t' output='a'/><input name='in2' type='float' nodename='t' output='b'/></combine2>"
    );
    assert_gives("vector2", &body, &[0.5, 0.25]);
}

#[test]
fn a_connected_disable_is_a_parameter_and_long_chains_do_not_recurse() {
    let mut material = files().mtlx(
        "<input name='off' type='boolean' value='false'/>
         <invert name='n' type='float'><input name='in' type='float' value='0.2'/><input name='disable' type='boolean' interfacename='off'/></invert>
         <output name='out' type='float' nodename='n'/>",
    );
    files().assert_bakes(&material, |_, _| [0.8]);
    material.set("off", true).unwrap();
    files().assert_bakes(&material, |_, _| [0.2]);

    crate::support::on_small_stack(|| {
        let link = |n: usize| {
            format!(
                "<invert name='n{}' type='float'><input name='in' type='float' nodename='n{n}'/>{DISABLE}</invert>",
                n + 1
            )
        };
        let first = "<constant name='n0' type='float'><input name='value' type='float' value='0.2'/></constant>";
        let body = first.to_owned() + &String::from_iter((0..5001).map(link));
        assert_gives("float", &body.replace("n5001", "last"), &[0.2]);
    });
}
