//! Edits the fields of a render state. One that is not set shows what it inherits.

use egui::{DragValue, RichText, Ui};
use matgraph::state::{
    Blend, BlendFactor, BlendOperation, Compare, Cull, DepthBias, Stencil, StencilOperation,
};
use matgraph::{Preset, RenderState};

use crate::theme;
use crate::widgets::{Icon, choose, labelled, line, named};

pub fn edit(ui: &mut Ui, state: RenderState, old: RenderState) -> Option<RenderState> {
    let (mut own, is_opaque) = (old, !state.preset().is_transparent());
    field(ui, "Preset", &mut own.preset, state.preset(), |ui, name, preset| {
        pick(ui, name, preset, Preset::ALL, Preset::name)
    });
    field(ui, "Cull", &mut own.cull, state.cull.unwrap_or(Cull::Back), |ui, name, cull| {
        pick(ui, name, cull, Cull::ALL, Cull::name)
    });
    field(
        ui,
        "Depth test",
        &mut own.depth_test,
        state.depth_test.unwrap_or(Compare::LessEqual),
        compare,
    );
    field(ui, "Depth write", &mut own.depth_write, state.depth_write.unwrap_or(is_opaque), flag);
    field(
        ui,
        "Depth bias",
        &mut own.depth_bias,
        state.depth_bias.unwrap_or_default(),
        |ui, _, bias| {
            let (mut constant, mut slope) = bias.parts();
            ui.horizontal(|ui| {
                named(ui.add(DragValue::new(&mut constant)), "Constant bias")
                    .on_hover_text("Constant");
                named(ui.add(DragValue::new(&mut slope).speed(0.05)), "Slope bias")
                    .on_hover_text("By slope");
            });
            *bias = DepthBias::new(constant, slope);
        },
    );
    field(
        ui,
        "Alpha to coverage",
        &mut own.alpha_to_coverage,
        state.alpha_to_coverage.unwrap_or(false),
        flag,
    );
    field(ui, "Deferred", &mut own.deferred, state.deferred.unwrap_or(is_opaque), flag);
    field(ui, "Priority", &mut own.priority, state.priority.unwrap_or(0), |ui, name, priority| {
        drop(named(ui.add(DragValue::new(priority)), name))
    });
    field(
        ui,
        "Write mask",
        &mut own.write_mask,
        state.write_mask.unwrap_or([true; 4]),
        |ui, _, mask| {
            ui.horizontal(|ui| {
                mask.iter_mut()
                    .zip(["R", "G", "B", "A"])
                    .for_each(|(is_set, channel)| drop(ui.toggle_value(is_set, channel)))
            });
        },
    );
    let over = Blend::new(BlendFactor::SrcAlpha, BlendFactor::OneMinusSrcAlpha);
    part(ui, "Own blend", &mut own.blend, state.blend, over, blend);
    part(ui, "Own alpha blend", &mut own.alpha_blend, state.alpha_blend, over, blend);
    part(ui, "Stencil", &mut own.stencil, state.stencil, Stencil::default(), stencil);
    (own != old).then_some(own)
}

fn field<T: Copy + PartialEq>(
    ui: &mut Ui,
    name: &str,
    own: &mut Option<T>,
    shown: T,
    edit: impl FnOnce(&mut Ui, &str, &mut T),
) {
    let (mut edited, is_set) = (shown, own.is_some());
    let label = if is_set { RichText::new(name).color(theme::ACCENT) } else { name.into() };
    let reset = |ui: &mut Ui| Icon::new("⟲", &format!("Reset {name}")).shown_if(is_set).clicked(ui);
    if ui.push_id(name, |ui| line(ui, label, 1, |ui| edit(ui, name, &mut edited), reset)).inner {
        *own = None;
    } else if edited != shown {
        *own = Some(edited);
    }
}

/// A field that has fields, which show while it is on.
fn part<T: Copy + PartialEq>(
    ui: &mut Ui,
    name: &str,
    own: &mut Option<T>,
    shown: Option<T>,
    first: T,
    edit: fn(&mut Ui, &mut T),
) {
    let (was_on, mut is_on) = (own.map(|_| true), own.map(|_| true));
    field(ui, name, &mut is_on, shown.is_some(), flag);
    if is_on != was_on {
        *own = is_on.filter(|&is_on| is_on).map(|_| first);
    } else if let Some(mut edited) = shown {
        ui.indent(name, |ui| edit(ui, &mut edited));
        *own = Some(edited).filter(|_| Some(edited) != shown).or(*own);
    }
}

fn pick<T: Copy + PartialEq>(
    ui: &mut Ui,
    name: &str,
    value: &mut T,
    all: &[T],
    word: fn(T) -> &'static str,
) {
    *value = choose(ui, name, *value, all, word).unwrap_or(*value);
}

fn flag(ui: &mut Ui, name: &str, flag: &mut bool) {
    named(ui.checkbox(flag, ""), name);
}

fn compare(ui: &mut Ui, name: &str, test: &mut Compare) {
    pick(ui, name, test, Compare::ALL, Compare::name);
}

fn blend(ui: &mut Ui, blend: &mut Blend) {
    for (name, factor) in [("Source", &mut blend.source), ("Destination", &mut blend.destination)] {
        labelled(ui, name, |ui| pick(ui, name, factor, BlendFactor::ALL, BlendFactor::name));
    }
    labelled(ui, "Operation", |ui| {
        pick(ui, "Operation", &mut blend.operation, BlendOperation::ALL, BlendOperation::name)
    });
}

fn stencil(ui: &mut Ui, stencil: &mut Stencil) {
    labelled(ui, "Test", |ui| compare(ui, "Test", &mut stencil.compare));
    for (name, operation) in [
        ("Pass", &mut stencil.pass),
        ("Fail", &mut stencil.fail),
        ("Depth fail", &mut stencil.depth_fail),
    ] {
        labelled(ui, name, |ui| {
            pick(ui, name, operation, StencilOperation::ALL, StencilOperation::name)
        });
    }
    for (name, byte) in [
        ("Reference", &mut stencil.reference),
        ("Bits read", &mut stencil.read_mask),
        ("Bits written", &mut stencil.write_mask),
    ] {
        labelled(ui, name, |ui| drop(named(ui.add(DragValue::new(byte)), name)));
    }
}
