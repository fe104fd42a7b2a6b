//! Warns of misspelt attributes and children. MaterialX allows any, so only near misses of those
//! that matter are reported.

use super::xml::{Element, Elements};
use crate::{Code, Diagnostic, Diagnostics};

/// The attributes that matter, with the most common first.
#[rustfmt::skip]
const ATTRIBUTES: [&str; 24] = [
    "name", "type", "value", "nodename", "output", "nodegraph", "interfacename", "colorspace", "nodedef", "node",
    "version", "channels", "defaultgeomprop", "fileprefix", "geomprop", "href", "inherit", "isdefaultversion",
    "namespace", "unit", "unittype", "uiname", "uifolder", "uivisible",
];
/// Attributes that are never reported: common ones that change no picture, and those of the
/// specification that look like near misses.
#[rustfmt::skip]
const OTHERS: [&str; 14] = [
    "xpos", "ypos", "doc", "uimin", "uimax", "uisoftmin", "uisoftmax", "uiadvanced", "uniform", "nodegroup", "material",
    "geom", "values", "nodes",
];
const PORTS: [&str; 3] = ["input", "output", "token"];

pub(super) fn check(elements: &Elements, faults: &mut Diagnostics) {
    for element in elements.since(0).map(|id| &elements[id]) {
        let names = element.attributes.iter().map(|attribute| attribute.name.as_str());
        for name in names.filter(|name| !ATTRIBUTES.contains(name) && !OTHERS.contains(name)) {
            let lacking = ATTRIBUTES.into_iter().filter(|known| element.raw(known).is_none());
            faults.extend(near_miss(name, lacking).map(|fault| fault.at(element.place_of(name))));
        }
        // A graph's children may be nodes of any name.
        let holds_ports = |parent: &Element| parent.parent.is_some() && parent.tag != "nodegraph";
        if !PORTS.contains(&element.tag.as_str())
            && element.parent.is_some_and(|id| holds_ports(&elements[id]))
        {
            faults.extend(
                near_miss(&element.tag, PORTS).map(|fault| fault.at(element.place.clone())),
            );
        }
    }
}

fn near_miss(written: &str, known: impl IntoIterator<Item = &'static str>) -> Option<Diagnostic> {
    let is_near = |known: &&str| {
        let most = if known.len() < 8 { 1 } else { 2 };
        // One edit adds at most one new letter, and counting new letters costs far less than the
        // edit distance.
        let strangers =
            written.chars().filter(|letter| !known.contains(letter.to_ascii_lowercase()));
        known.len().abs_diff(written.len()) <= most
            && strangers.count() <= most
            && strsim::osa_distance(&written.to_lowercase(), known) <= most
    };
    let meant = known.into_iter().find(is_near)?;
    let warning = Diagnostic::warning(
        Code::UnknownKey,
        format!("MaterialX has no `{written}` here, so it is left out"),
    );
    Some(warning.with_help(format!("did you mean `{meant}`?")))
}
