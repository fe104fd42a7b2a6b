//! Menus and bundles, which only route other wires.

use smol_str::SmolStr;

use super::Walker;
use crate::blend::sheet::{Role, Sheet};
use crate::blend::tree::{Kind, Socket};
use crate::blend::wire::{Call, Coverage, Wire};
use crate::{Input, Node, Parameter, Type};

impl Walker<'_, '_> {
    pub(super) fn combine_bundle(&mut self, call: Call<'_>) -> Vec<Wire> {
        let names = call.node.inputs.iter().map(|socket| socket.name.clone());
        self.bundles.push(names.zip(call.inputs).collect());
        vec![Wire::Bundle(self.bundles.len() - 1)]
    }

    /// Translates a Separate Bundle node, whose items are matched by name.
    pub(super) fn separate_bundle(&self, call: &Call<'_>) -> Vec<Wire> {
        let Some(&Wire::Bundle(bundle)) = call.inputs.first() else { return Vec::new() };
        call.outputs(|socket| {
            self.bundles[bundle].get(&socket.name).cloned().unwrap_or(Wire::Nothing)
        })
    }
}

/// Translates a Menu Switch node. Its first output is the chosen item, and each other output says
/// whether its item is chosen.
pub(super) fn menu_switch(sheet: &mut Sheet, call: &Call<'_>) -> Vec<Wire> {
    let Some(Wire::Menu(menu)) = call.inputs.first() else { return Vec::new() };
    let inputs = call.node.inputs.iter().zip(&call.inputs);
    let items: Vec<(&Socket, &Wire)> =
        inputs.filter(|item| item.0.identifier.starts_with("Item_")).collect();
    let wanted = format!("Item_{}", menu.item);
    let Some(&(chosen, value)) = items.iter().find(|item| item.0.identifier == wanted) else {
        return Vec::new();
    };

    // A menu that the material offers is a switch.
    let names: Vec<&str> = items.iter().map(|item| item.0.name.as_str()).collect();
    let offer =
        menu.offer.as_ref().filter(|_| chosen.kind.is_data() && sheet.role == Role::Material);
    let switch =
        offer.map(|offer| sheet.offer(offer, |name| Parameter::choice(name, &chosen.name, &names)));
    let switch = switch.filter(|id| sheet.graph.parameters()[id.index()].choices.iter().eq(&names));
    let is_chosen = |sheet: &mut Sheet, name: &SmolStr| -> Input {
        let Some(switch) = switch else { return (*name == chosen.name).into() };
        let equal = Node::standard("ifequal").typed(Type::Boolean).wired("value1", switch);
        sheet.add(equal.wired("value2", name.as_str())).into()
    };
    call.outputs(|output| match switch {
        _ if output.identifier != "Output" => {
            let flag = is_chosen(sheet, &output.name);
            let number = Node::standard("convert").typed(Type::Float).wired("in", flag);
            Wire::of(sheet.add(number), Kind::Boolean)
        }
        None => value.clone(),
        Some(_) => {
            let mut picked = sheet.fit(items[0].1, chosen.kind);
            for (socket, wire) in &items[1..] {
                let select = Node::standard("select").typed(chosen.kind.ty()).wired("else", picked);
                let select = select.wired("if", is_chosen(sheet, &socket.name));
                let select = select.wired("then", sheet.fit(wire, chosen.kind));
                picked = sheet.add(select).into();
            }
            let coverage =
                items
                    .iter()
                    .map(|item| {
                        if chosen.kind == Kind::Shader {
                            item.1.opacity()
                        } else {
                            item.1.coverage()
                        }
                    })
                    .max();
            Wire::of(picked, chosen.kind).with_coverage(coverage.unwrap_or(Coverage::Partial))
        }
    })
}
