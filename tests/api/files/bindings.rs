//! Generated bindings compile, and set what they name.

use matgraph::{Color, Loader, Pack, Type, UvTransform};

use crate::support::files;
use crate::support::stage::assert_color;

#[rustfmt::skip]
mod generated {
    include!("../../format1/bindings.rs");
}

use generated::{Base, BaseStyle, TemplateId};

fn pack() -> Pack {
    Pack::from_bytes("format1.mglib", include_bytes!("../../format1/format1.mglib").to_vec())
        .unwrap()
}

#[test]
fn the_bindings_are_what_the_generator_writes() {
    let materials = Loader::default()
        .load("tests/format1/format1.mglib")
        .materials
        .into_iter()
        .map(|material| (String::new(), material));
    let code = matgraph::packing::rust_bindings(&materials.collect::<Vec<_>>());
    assert!(
        code == include_str!("../../format1/bindings.rs"),
        "run `matgraph bindings tests/format1/format1.mglib -o tests/format1/bindings.rs`"
    );
}

#[test]
fn typed_setters_and_switches_change_the_picture() {
    let mut renderer = files().renderer();
    let library = &mut renderer.library;
    let base = Base::create(library, &pack()).unwrap();
    let instance = base.instantiate(library).unwrap();
    base.set_gain(library, instance, 0.5).unwrap();
    base.set_pulse(library, instance, 0.0).unwrap();
    base.set_weights(library, instance, &Vec::from([0.1, 0.75])).unwrap();
    base.set_placement(library, instance, UvTransform::IDENTITY).unwrap();
    base.set_0_odd_name(library, instance, Color::linear(0.0, 0.0, 0.0)).unwrap();
    base.set_style(library, instance, BaseStyle::Bright).unwrap();
    base.set_doubled(library, instance, true).unwrap();
    assert_color(&mut renderer, instance.into(), [0.2, 0.4, 0.75]);

    assert_eq!(TemplateId::ALL.map(TemplateId::name), ["base", "child", "plain"]);
    assert_eq!(TemplateId::Child.parameters()[1], ("gain", Type::Float));
    let other = renderer.library.add(&files().unlit("1", "")).unwrap();
    assert!(Base::new(&renderer.library, other).is_err());
}

#[test]
fn materials_of_one_name_get_types_that_differ() {
    let materials = ["wood2", "Wood", "wood", "wood_instance"]
        .map(|name| (String::new(), files().toml(&format!("name = '{name}'\n[surface]"))));
    let code = matgraph::packing::rust_bindings(&materials);
    assert!(code.contains("[Self::Wood2, Self::Wood, Self::Wood3, Self::WoodInstance2]"), "{code}");
}
