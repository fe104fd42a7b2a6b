//! The outputs that a host declares: further fields of the surface, and the fields of its targets.

use matgraph::compiler::compile_for;
use matgraph::{Code, HostField, Instance, Library, Material, Options, Pack, Target};

use super::screen::Readout;
use crate::support::{Files, GPU, assert_close, files, packed, pixel_png, summary};

const BUDGETS: [Option<usize>; 3] = [None, Some(2), Some(0)];
const AT_A_POINT: &str = "p.uv0 = vec2f(0.25, 0.5);";
const PLASTIC: &str = "[surface]\nbase_color = [0.5, 0.25, 0]\n";
const TWO_LOBES: &str = "[nodes]
    a = 'conductor_bsdf(roughness = vec2(0.1, 0.1))'
    b = 'conductor_bsdf(roughness = vec2(0.6, 0.6))'
    [surface]
    model = 'surface'
    bsdf = 'mix(fg = a, bg = b, mix = 0.5)'\n";

fn mapped() -> Files {
    files().with("map.png", pixel_png([51, 102, 0, 255]))
}

fn weather(budget: Option<usize>) -> Options {
    let mut options = mapped().options();
    options.shader_budget = budget;
    options.shader.surface_fields =
        vec![HostField::new("wetness", 0.125), HostField::new("moss", [1.0, 2.0, 3.0, 4.0])];
    options.shader.targets = vec![Target::new("toon").field("light", [0.0; 3]).field("edge", 0.5)];
    options
}

fn add_all<const N: usize>(library: &mut Library, materials: [Material; N]) -> [Instance; N] {
    materials.map(|material| library.add(&material).unwrap().into())
}

#[test]
fn a_surface_carries_the_hosts_fields_on_every_shader() {
    let read = |channel: &str| format!("image(file = 'map.png', type = 'vector3').{channel}");
    for budget in BUDGETS {
        let mut library = Library::new(&GPU.device, &GPU.queue, weather(budget));
        let bodies = [
            format!("{PLASTIC}[outputs]\nspare = 'uv'"),
            format!("[parameters]\nrain = 0.5\n{PLASTIC}[outputs]\nwetness = 'rain * 1.5'"),
            format!("{PLASTIC}[outputs]\nwetness = \"{}\"", read("x")),
            format!("{PLASTIC}[outputs]\nmoss = \"vec4(0, 0, 0, {})\"", read("y")),
            format!("{PLASTIC}[outputs]\nwetness = 'uv.x * uv.x'\nmoss = 'vec4(uv, uv)'"),
            "target = 'toon'\noutputs.edge = 'sin(uv.x)'".into(),
        ];
        let added = add_all(&mut library, bodies.map(|body| mapped().toml(&body)));
        let fields = "s.wetness, s.moss.xw";
        let setup = format!("{AT_A_POINT} let s = mg_surface(material, p);");
        let readout = Readout::new(&mut library, "", &setup, &[fields, "s.base_color"]);
        let expected = [
            [0.125, 1.0, 4.0],
            [0.75, 1.0, 4.0],
            [0.2, 1.0, 4.0],
            [0.125, 0.0, 0.4],
            [0.0625, 0.25, 0.5],
        ];
        for (instance, expected) in added.into_iter().zip(expected) {
            let found = readout.read(&mut library, instance);
            assert_close(&found(fields), &expected, 2e-3);
            assert_close(&found("s.base_color"), &[0.5, 0.25, 0.0], 2e-3);
        }

        let rain = library.param::<f32>(added[1], "rain").unwrap();
        library.set(added[1], rain, 0.25).unwrap();
        assert_eq!(readout.read(&mut library, added[1])(fields), [0.375, 1.0, 4.0]);

        let setup = format!("{AT_A_POINT} let t = mg_target_toon(material, p);");
        let toon = Readout::new(&mut library, "", &setup, &["t.light.x, t.edge, 0.0"]);
        let found = toon.read(&mut library, added[5])("t.light.x, t.edge, 0.0");
        assert_close(&found, &[0.0, 0.25f32.sin(), 0.0], 2e-3);
    }
}

#[test]
fn maps_in_the_hosts_fields_join_a_superset() {
    let mut library = Library::new(&GPU.device, &GPU.queue, weather(None));
    let read = "\"image(file = 'map.png', type = 'float')\"";
    let bodies = [
        format!("{PLASTIC}[outputs]\nwetness = {read}"),
        format!("{PLASTIC}specular_roughness = {read}"),
    ];
    let added = add_all(&mut library, bodies.map(|body| mapped().toml(&body)));
    let [wet, rough] = added.map(|own| library.assignment(own).unwrap().shader().key());
    assert_eq!(wet, rough);
}

#[test]
fn every_part_of_a_closure_has_them_from_a_pack_too() {
    let material = mapped().toml(&format!("{TWO_LOBES}[outputs]\nwetness = 'uv.x + 0.5'"));
    assert!(crate::support::program(&material).has_parts());
    let pack = Pack::from_bytes("a.mglib", packed(material.clone())).unwrap();
    let mut library = Library::new(&GPU.device, &GPU.queue, weather(None));
    let host = "fn host_shade(s: MgSurface, p: MgPoint) -> vec3f { return vec3f(s.wetness, s.moss.z, 0.0); }";
    let parts = "mg_shade_closure(c, p).xy, 0.0";
    let setup = format!("{AT_A_POINT} let c = mg_closure(material, p);");
    let readout = Readout::new(&mut library, host, &setup, &[parts]);
    for instance in add_all(&mut library, [material, pack.material("test").unwrap()]) {
        assert_eq!(readout.read(&mut library, instance)(parts), [0.75, 3.0, 0.0]);
    }
}

#[test]
fn a_target_has_room_of_its_own_for_many_fields() {
    for budget in BUDGETS {
        let mut options = weather(budget);
        let both = |target: Target, at: u8| {
            target
                .field(&format!("f{at}"), f32::from(at))
                .field(&format!("v{at}"), [f32::from(at); 3])
        };
        options.shader.targets = vec![(0..64).fold(Target::new("wide"), both)];
        let mut library = Library::new(&GPU.device, &GPU.queue, options);
        let [instance] =
            add_all(&mut library, [files().toml("target = 'wide'\noutputs.f63 = 'uv.x'")]);
        let (setup, some) =
            (format!("{AT_A_POINT} let t = mg_target_wide(material, p);"), "t.f63, t.f62, t.v63.z");
        let readout = Readout::new(&mut library, "", &setup, &[some]);
        assert_eq!(readout.read(&mut library, instance)(some), [0.25, 62.0, 63.0]);
    }
}

#[test]
fn wrong_names_and_types_are_refused() {
    let mut options = weather(None).shader;
    let faults = compile_for(&files().toml("[surface]\n[outputs]\nwetness = 'uv'"), &options);
    assert_eq!(summary(&faults.unwrap_err()), [(Code::TypeMismatch, 4)]);
    for name in ["opacity", "wetness", "a: f32, b", ""] {
        options.surface_fields = vec![HostField::new("wetness", 0.0), HostField::new(name, 0.0)];
        let faults = compile_for(&files().toml("[surface]"), &options).unwrap_err();
        assert!(faults.to_string().contains(&format!("cannot be called `{name}`")), "{faults}");
    }
}
