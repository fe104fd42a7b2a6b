//! Edits a wave, or a list of keys.

use egui::Ui;
use matgraph::Value;
use matgraph::animation::{Animation, Interpolation, Repeat, Wave};
use matgraph::graph::{Parameter, ParameterKind};

use super::value::Field;
use crate::widgets::{Icon, choose, labelled};

/// The animation that a parameter begins with, if it can have one.
pub fn start(parameter: &Parameter, value: &Value) -> Option<Animation> {
    let is_numeric =
        parameter.kind == ParameterKind::Value && (1..=4).contains(&value.floats().len());
    let high = parameter.range.map_or(1.0, |range| range[1]);
    let ends = [high, parameter.range.map_or(0.0, |range| range[0])]
        .map(|end| Value::Float(end).convert(value.ty()));
    let other = ends.into_iter().flatten().find(|end| is_numeric && end != value)?;
    Some(Animation::wave(Wave::Sine, [value.clone(), other], 2.0, 0.0))
}

pub fn edit(ui: &mut Ui, field: &Field<'_>, old: &Animation) -> Option<Animation> {
    let mut animation = old.clone();
    let value = |ui: &mut Ui, part: &str, value: &mut Value| {
        let field = Field { name: format!("{} {part}", field.name), ..field.clone() };
        *value = field.show(ui, value).unwrap_or_else(|| value.clone());
    };
    let seconds = |ui: &mut Ui, part: &str, number: &mut f32| {
        if let Some(Value::Float(new)) =
            Field::plain(&format!("{} {part}", field.name)).show(ui, &(*number).into())
        {
            *number = new;
        }
    };
    let mut is_switched = false;
    let kind = if matches!(old, Animation::Keys { .. }) { "keys" } else { "wave" };
    labelled(ui, "Motion", |ui| {
        is_switched = choose(ui, "Motion", kind, &["wave", "keys"], |word| word).is_some()
    });
    match &mut animation {
        Animation::Wave { from, to, period, .. } if is_switched => {
            let keys = [(0.0, from.clone()), (*period / 2.0, to.clone())];
            return Some(Animation::keys(keys, Interpolation::Smooth, Repeat::PingPong));
        }
        Animation::Keys { keys, .. } if is_switched => {
            return Some(Animation::wave(
                Wave::Sine,
                [keys.first()?.1.clone(), keys.last()?.1.clone()],
                2.0,
                0.0,
            ));
        }
        Animation::Wave { shape, from, to, period, phase, .. } => {
            labelled(ui, "Wave", |ui| {
                *shape = choose(ui, "Wave", *shape, Wave::ALL, Wave::name).unwrap_or(*shape)
            });
            labelled(ui, "From", |ui| value(ui, "from", from));
            labelled(ui, "To", |ui| value(ui, "to", to));
            labelled(ui, "Period", |ui| seconds(ui, "period", period));
            labelled(ui, "Phase", |ui| seconds(ui, "phase", phase));
        }
        Animation::Keys { keys, interpolation, repeat, .. } => {
            labelled(ui, "Between keys", |ui| {
                *interpolation = choose(
                    ui,
                    "Between keys",
                    *interpolation,
                    Interpolation::ALL,
                    Interpolation::name,
                )
                .unwrap_or(*interpolation);
            });
            labelled(ui, "Repeat", |ui| {
                *repeat =
                    choose(ui, "Repeat", *repeat, Repeat::ALL, Repeat::name).unwrap_or(*repeat)
            });
            let (mut number, can_remove) = (0, keys.len() > 1);
            keys.retain_mut(|key| {
                number += 1;
                let size =
                    egui::vec2(ui.available_width() / 2.0 - 24.0, ui.spacing().interact_size.y);
                let row = ui.horizontal(|ui| {
                    ui.allocate_ui(size, |ui| seconds(ui, &format!("time {number}"), &mut key.0));
                    ui.allocate_ui(size, |ui| value(ui, &format!("key {number}"), &mut key.1));
                    Icon::new("🗑", &format!("Remove key {number}")).shown_if(can_remove).clicked(ui)
                });
                !row.inner
            });
            if ui.button("Add key").clicked() {
                keys.extend(keys.last().cloned().map(|(time, value)| (time + 1.0, value)));
            }
        }
        _ => {}
    }
    (animation != *old).then_some(animation)
}
