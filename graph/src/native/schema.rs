//! The JSON Schema of native files, for editors' completion. The reader is stricter about types.

use serde_json::{Map, Value, json};

use super::FORMAT;
use super::read::DEFAULT_MODEL;
use crate::{
    BlendFactor, BlendOperation, ColorSpace, Compare, Cull, Geometry, Interpolation, NodeDef,
    Preset, Repeat, Semantic, StencilOperation, Type, Wave,
};

fn reference(name: &str) -> Value {
    json!({ "$ref": format!("#/definitions/{name}") })
}

fn record(properties: Value) -> Value {
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

fn table_of(name: &str) -> Value {
    json!({ "type": "object", "additionalProperties": reference(name) })
}

/// The JSON Schema of `*.mat.json` and `*.mat.toml`, made from the node table.
pub fn json_schema() -> String {
    let defs: Vec<_> = NodeDef::builtin_names().filter_map(NodeDef::builtin).collect();
    let by_key = |key: &str, is_wanted: fn(&NodeDef) -> bool| {
        let case = |name: &str| json!({ "if": { "properties": { key: { "const": name } }, "required": [key] }, "then": reference(&format!("node.{name}")) });
        let names: Vec<&str> =
            defs.iter().filter(|def| is_wanted(def)).map(|def| def.name()).collect();
        // A subgraph may have any name.
        let kind = json!({ "anyOf": [{ "enum": names }, { "type": "string" }] });
        json!({ "type": "object", "properties": { key: kind }, "allOf": names.into_iter().map(case).collect::<Value>() })
    };
    let mut surface =
        by_key("model", |def| def.signatures().iter().any(|s| s.outputs() == [Type::Surface]));
    surface["if"] = json!({ "anyOf": [{ "required": ["model"] }, { "required": ["op"] }] });
    surface["else"] = reference(&format!("node.{DEFAULT_MODEL}"));

    let mut definitions = values();
    definitions["node"] = by_key("op", |_| true);
    definitions["node"]["required"] = json!(["op"]);
    definitions["surface"] = surface;
    let mut lines: Vec<(String, Value)> =
        definitions.as_object().cloned().into_iter().flatten().collect();
    lines.extend(defs.iter().map(|def| (format!("node.{}", def.name()), node(def))));
    // One definition a line keeps the file short, and its changes easy to read.
    let lines: Vec<String> =
        lines.iter().map(|(name, schema)| format!("    \"{name}\": {schema}")).collect();
    let head = format!("{:#}", root());
    format!(
        "{},\n  \"definitions\": {{\n{}\n  }}\n}}",
        head.trim_end_matches(['}', '\n']),
        lines.join(",\n")
    )
}

fn root() -> Value {
    let mut root = json!({ "$schema": "http://json-schema.org/draft-07/schema#", "title": "A matgraph material" });
    let input = reference("input");
    let surface = json!({ "anyOf": [{ "type": "string" }, reference("surface")] });
    let vertex = record(json!({ "offset": input, "normal": input }));
    let pass = record(json!({ "surface": surface, "vertex": vertex, "state": reference("state") }));
    let files = json!({ "type": "object", "additionalProperties": { "type": "string" } });
    let script = |keys: Value| json!({ "anyOf": [{ "type": "string" }, record(keys)] });
    let custom = script(json!({ "function": { "type": "string" }, "files": files }));
    root["properties"] = json!({
        "$schema": { "type": "string" },
        "format": { "const": FORMAT },
        "name": { "type": "string" },
        "parent": { "type": "string", "description": "The file, or `file#name`, that this is an instance of." },
        "values": table_of("literal"),
        "parameters": table_of("parameter"),
        "switches": table_of("parameter"),
        "globals": table_of("parameter"),
        "object": table_of("parameter"),
        "features": table_of("parameter"),
        "custom": { "type": "object", "additionalProperties": custom },
        "shader": script(json!({ "files": files })),
        "layout": { "type": "object", "description": "Where the editor draws each node." },
        "paths": { "type": "object", "additionalProperties": surface },
        "animations": table_of("animation"),
        "clips": { "type": "object", "additionalProperties": table_of("animation") },
        "subgraphs": table_of("subgraph"),
        "functions": { "type": "object", "additionalProperties": { "type": "string" } },
        "nodes": table_of("input"),
        "surface": surface,
        "target": { "type": "string" },
        "passes": { "type": "object", "additionalProperties": pass },
        "vertex": record(json!({ "offset": input, "normal": input, "bound": input })),
        "state": reference("state"),
        "outputs": table_of("input"),
    });
    root["required"] = json!(["format"]);
    root["additionalProperties"] = json!(false);
    root
}

fn values() -> Value {
    let text = json!({ "type": "string" });
    let flag = json!({ "type": "boolean" });
    let pair =
        json!({ "type": "array", "items": { "type": "number" }, "minItems": 2, "maxItems": 2 });
    let number = json!({ "type": "number" });
    let factor = json!({ "enum": BlendFactor::NAMES.map(|entry| entry.1) });
    let blend = record(
        json!({ "source": factor, "destination": factor, "operation": { "enum": BlendOperation::NAMES.map(|entry| entry.1) } }),
    );
    let compare = json!({ "enum": Compare::NAMES.map(|entry| entry.1) });
    let operation = json!({ "enum": StencilOperation::NAMES.map(|entry| entry.1) });
    let plain = json!({ "type": ["boolean", "number", "string", "array"] });
    json!({
        "type": { "enum": Type::NAMES.map(|entry| entry.1) },
        "texture": record(json!({
            "path": text,
            "color_space": { "anyOf": [{ "enum": ColorSpace::names().collect::<Value>() }, text] },
            "decode": { "enum": super::literal::DECODES.map(|entry| entry.1) },
            "data": text,
            "host": text,
        })),
        "uvtransform": record(json!({ "scale": { "anyOf": [{ "type": "number" }, pair] }, "rotation": { "type": "number" }, "offset": pair })),
        "literal": { "anyOf": [plain, reference("texture"), reference("uvtransform")] },
        "input": { "anyOf": [reference("literal"), reference("node")] },
        "parameter": { "anyOf": [plain, record(json!({
            "type": reference("type"),
            "default": reference("literal"),
            "label": text,
            "group": text,
            "range": pair,
            "hidden": flag,
            "semantic": { "enum": Semantic::NAMES.map(|entry| entry.1) },
            "fixed": flag,
            "choices": { "type": "array", "items": text },
            "geometry": { "enum": Geometry::ALL.iter().map(|input| input.name()).collect::<Value>() },
        }))] },
        "state": record(json!({
            "preset": { "enum": Preset::NAMES.map(|entry| entry.1) },
            "double_sided": flag,
            "cull": { "enum": Cull::NAMES.map(|entry| entry.1) },
            "blend": blend,
            "alpha_blend": blend,
            "write_mask": { "type": "string", "pattern": "^[rgba]*$" },
            "depth_test": compare,
            "depth_write": flag,
            "depth_bias": record(json!({ "constant": number, "slope": number })),
            "stencil": record(json!({
                "compare": compare, "reference": number, "read_mask": number, "write_mask": number,
                "pass": operation, "fail": operation, "depth_fail": operation,
            })),
            "alpha_to_coverage": flag,
            "priority": number,
            "deferred": flag,
            "cutoff": reference("input"), "depth_offset": reference("input"),
            "skip": { "type": "array", "items": text },
        })),
        "animation": { "anyOf": [
            record(json!({
                "keys": { "type": "array", "items": { "type": "array", "minItems": 2, "maxItems": 2 } },
                "interpolation": { "enum": Interpolation::NAMES.map(|entry| entry.1) },
                "repeat": { "enum": Repeat::NAMES.map(|entry| entry.1) },
            })),
            record(json!({
                "wave": { "enum": Wave::NAMES.map(|entry| entry.1) },
                "from": reference("literal"), "to": reference("literal"), "period": number, "phase": number,
            })),
        ] },
        "subgraph": record(json!({
            "repeat": reference("input"), "while": reference("input"),
            "inputs": table_of("parameter"),
            "switches": table_of("parameter"),
            "nodes": table_of("input"),
            "outputs": table_of("input"),
        })),
    })
}

fn node(def: &NodeDef) -> Value {
    let mut keys = Map::from_iter(["op", "model"].map(|key| (key.to_owned(), json!(true))));
    keys.insert("type".into(), reference("type"));
    for port in def.ports() {
        let schema = match port.choices() {
            [] => reference("input"),
            choices => {
                json!({ "anyOf": [{ "enum": choices.iter().map(|choice| choice.as_str()).collect::<Value>() }, reference("input")] })
            }
        };
        keys.insert(port.name().into(), schema);
    }
    let mut schema = record(keys.into());
    schema["description"] = def.description().into();
    schema
}
