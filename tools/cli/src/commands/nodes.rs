//! `matgraph nodes`

use std::fmt::Write;
use std::sync::Arc;

use matgraph::graph::{Node, NodeDef, Port, PortDefault};
use matgraph::{Type, Value};

use crate::output::print;

#[derive(clap::Args)]
pub struct Arguments {
    /// The node to describe
    name: Option<String>,
    /// Describe every node, as Markdown
    #[arg(long, conflicts_with = "name")]
    reference: bool,
    /// Print the JSON Schema of native files
    #[arg(long, conflicts_with_all = ["name", "reference"])]
    schema: bool,
}

const INTRODUCTION: &str = "\
# Nodes

`matgraph nodes --reference` writes this page from the node table, and `matgraph nodes NAME` prints one entry.

Names, ports, defaults and results are those of MaterialX 1.39, unless an entry says otherwise. A node takes the
narrowest of its signatures that fits. An input that *picks code* cannot vary over a surface, and each of its values is
a program of its own.
";

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    if arguments.schema {
        return print(matgraph::files::json_schema());
    }
    if let Some(name) = &arguments.name {
        return print(entry(Node::builtin(name)?.def()).trim_end());
    }
    let all: Vec<Arc<NodeDef>> = NodeDef::builtin_names().filter_map(NodeDef::builtin).collect();
    let mut text = String::from(if arguments.reference { INTRODUCTION } else { "" });
    let groups = || all.chunk_by(|a, b| a.group() == b.group());
    for group in groups() {
        let names = group.iter().map(|def| match arguments.reference {
            true => format!("[{}](#{})", def.name(), def.name().to_lowercase().replace('.', "")),
            false => def.name().to_owned(),
        });
        writeln!(text, "\n{}: {}", group[0].group(), names.collect::<Vec<_>>().join(", "))?;
    }
    for group in groups().filter(|_| arguments.reference) {
        writeln!(text, "\n## The {} group", group[0].group())?;
        text.extend(group.iter().flat_map(|def| ["\n".to_owned(), entry(def)]));
    }
    print(text.trim())
}

fn entry(def: &NodeDef) -> String {
    let mut text = format!("### {}\n\n{}\n\n", def.name(), def.description());
    if !def.ports().is_empty() {
        text += "| Input | Type | Default |\n|---|---|---|\n";
        text.extend(def.ports().iter().enumerate().map(|(index, port)| input(def, index, port)));
        text += "\n";
    }
    let outputs = def.outputs().iter().enumerate().map(|(index, name)| {
        format!(
            "`{name}` ({})",
            distinct(def.signatures().iter().map(|s| s.outputs()[index].to_string()))
        )
    });
    text + "Gives " + &outputs.collect::<Vec<_>>().join(", ") + ".\n"
}

fn input(def: &NodeDef, index: usize, port: &Port) -> String {
    let signatures = || def.signatures().iter();
    let types = match port.choices() {
        [] => distinct(
            signatures()
                .filter_map(|signature| signature.input(index))
                .map(|ty: Type| ty.to_string()),
        ),
        choices => distinct(choices.iter().map(|choice| format!("`{choice}`"))),
    };
    let note = if port.is_structural() { "; picks code" } else { "" };
    let defaults =
        distinct(signatures().filter_map(|signature| signature.default(index)).map(default));
    format!("| `{}` | {types}{note} | {defaults} |\n", port.name())
}

fn default(default: &PortDefault) -> String {
    match default {
        PortDefault::Geometry(geometry) => format!("`{}`", geometry.name()),
        PortDefault::Value(Value::Boolean(flag)) => flag.to_string(),
        PortDefault::Value(Value::Integer(number)) => number.to_string(),
        PortDefault::Value(Value::String(text)) if !text.is_empty() => format!("`{text}`"),
        PortDefault::Value(value) => match value.floats() {
            [] if value.ty() == Type::UvTransform => "identity".into(),
            [] => "none".into(),
            [first, rest @ ..] if rest.iter().all(|x| x == first) => first.to_string(),
            _ if *value == Value::neutral(value.ty()) => "identity".into(),
            floats => format!("{floats:?}"),
        },
        _ => String::new(),
    }
}

fn distinct(items: impl Iterator<Item = String>) -> String {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept.join(", ")
}
