//! Saves a material into a MaterialX file.
//!
//! New values are set in the file's own text, and count only if that then loads as the edited
//! material. Anything else needs the exporter, which writes the whole document anew.

use std::collections::HashSet;
use std::ops::Range;

use matgraph::files::{Place, to_materialx};
use matgraph::graph::{Input, Node};
use matgraph::{Material, Value};

use super::{Buffer, Obstacle, Rewrite, file_name, replace};
use crate::sheet::spelling;

type Splice = (Range<usize>, String);

pub fn updated(buffer: &Buffer, xml: &str, rewrite: Rewrite) -> Result<String, Obstacle> {
    let (loader, path) = (buffer.loader(), &buffer.path);
    let refused = |faults: matgraph::Diagnostics| {
        let cause = faults.iter().find(|fault| fault.severity() == matgraph::Severity::Error);
        Obstacle::NeedsName(format!(
            "MaterialX cannot hold this material: {}.",
            cause.map_or("", |fault| fault.message())
        ))
    };
    let edited = loader.draft(path, buffer.text()).document.into_material().map_err(refused)?;
    let originals = loader.load_bytes(path, xml).materials;
    let mut materials = originals.clone();
    let own = materials
        .iter()
        .position(|material| buffer.element.as_deref().is_none_or(|name| material.name() == name));
    match own {
        Some(own) => {
            materials[own] = edited;
            let patched = with_values(buffer, xml, &originals[own], &materials[own]);
            // Equal materials can differ in the names of their nodes.
            let names = |text: &str| {
                loader
                    .draft(path, text)
                    .graph
                    .map(|graph| graph.names().map(str::to_owned).collect::<HashSet<_>>())
            };
            let reloaded = loader.load_bytes(path, &patched).materials;
            if reloaded == materials && names(&reloaded[own].to_toml(path)) == names(buffer.text())
            {
                return Ok(patched);
            }
        }
        None => materials.push(edited),
    }
    let exported = to_materialx(&materials, path).map_err(refused)?;
    // What the exporter wrote, it can write again without loss.
    let is_exported = to_materialx(&originals, path).is_ok_and(|again| again == xml);
    if !xml.is_empty() && !is_exported {
        if rewrite == Rewrite::Forbidden {
            return Err(Obstacle::Lossy);
        }
        let mut copies =
            (1..).map(|number| path.with_file_name(format!("{}.{number}.bak", file_name(path))));
        let copy = copies.find(|copy| !copy.exists()).unwrap_or_default();
        replace(&copy, buffer.original.as_bytes()).map_err(Obstacle::Failed)?;
    }
    Ok(exported)
}

fn with_values(buffer: &Buffer, xml: &str, original: &Material, edited: &Material) -> String {
    let (old, new) = (original.graph(), edited.graph());
    let mut splices = Vec::new();
    for (_, node) in old.nodes() {
        let twin = node.name().and_then(|name| new.node(new.lookup(name)?.node()?));
        for port in node.def().ports().iter().map(|port| port.name()) {
            let (value, place) = match (node.input(port), twin.and_then(|twin| twin.input(port))) {
                (Some(Input::Parameter(id)), _) => {
                    let parameter = &old.parameters()[id.index()];
                    let value = edited
                        .get(&parameter.name)
                        .ok()
                        .filter(|value| **value != parameter.default);
                    (value, parameter.place.as_ref().or(node.input_place(port)))
                }
                (was, now @ Some(Input::Value(value))) if was != now => {
                    (Some(value), node.input_place(port))
                }
                _ => continue,
            };
            splices.extend(value.and_then(|value| splice(buffer, xml, (node, port), place, value)));
        }
    }
    splices.sort_by_key(|splice| std::cmp::Reverse(splice.0.start));
    splices.dedup();
    let (mut text, mut limit) = (xml.to_owned(), xml.len());
    for (range, new) in splices {
        if range.end <= limit {
            limit = range.start;
            text.replace_range(range, &new);
        }
    }
    text
}

/// Sets the value of the input at `place`, or else gives the node such an input.
fn splice(
    buffer: &Buffer,
    xml: &str,
    (node, port): (&Node, &str),
    place: Option<&Place>,
    value: &Value,
) -> Option<Splice> {
    let escaped =
        |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
    let (ty, text) = match value {
        Value::Texture(texture) => ("filename", spelling::reference(texture.path(), &buffer.path)),
        Value::String(text) => ("string", text.to_string()),
        Value::Boolean(_) | Value::Integer(_) => (value.ty().name(), spelling::term(value)?),
        _ => (
            value.ty().name(),
            value.floats().iter().map(f32::to_string).collect::<Vec<_>>().join(", "),
        ),
    };
    let at =
        place.or(node.place()).filter(|place| place.source().path() == buffer.path)?.range().start;
    let start = xml.get(..at)?.rfind('<')?;
    let end = at + xml[at..].find('>')?;
    if place.is_some() {
        let value = start + xml[start..end].find("value=\"")? + "value=\"".len();
        return Some((value..value + xml[value..].find('"')?, escaped(&text)));
    }
    let line = &xml[xml[..start].rfind('\n')?..start];
    let line = if xml.contains("\r\n") { format!("\r{line}") } else { line.to_owned() };
    let input = format!(
        "{line}  <input name=\"{}\" type=\"{ty}\" value=\"{}\" />",
        escaped(port),
        escaped(&text)
    );
    Some((end + 1..end + 1, input))
}
