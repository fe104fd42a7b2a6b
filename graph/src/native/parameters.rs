//! Reads and writes the declarations of parameters, switches and subgraph inputs.

use std::path::Path;

use smol_str::SmolStr;

use super::literal;
use crate::tree::{Entry, Kind, Reader, Tree};
use crate::{Code, Diagnostic, Geometry, Graph, Parameter, ParameterKind, Semantic, Type, Value};

const KEYS: [&str; 10] = [
    "type", "default", "label", "group", "range", "hidden", "semantic", "fixed", "choices",
    "geometry",
];

impl Reader<'_> {
    pub(super) fn declare(&mut self, graph: &mut Graph, table: Option<&Tree>, kind: ParameterKind) {
        for entry in self.table(table) {
            let added = match self.parameter(entry, kind) {
                Some(parameter) => graph.add_parameter(parameter).map(drop),
                // The name stays known, so that its uses add no messages.
                None => graph.reserve(Some(&entry.key)).map(drop),
            };
            self.keep_at(added, self.key_place(entry));
        }
    }

    fn parameter(&mut self, entry: &Entry, kind: ParameterKind) -> Option<Parameter> {
        let owner = if kind == ParameterKind::Switch { "a switch" } else { "a parameter" };
        let is_table = matches!(entry.value.kind, Kind::Table(_));
        let [ty, default, label, group, range, hidden, semantic, fixed, choices, geometry] =
            self.fields(is_table.then_some(&entry.value), owner, KEYS);
        let default = if is_table { default } else { Some(&entry.value) };

        let mut parameter = Parameter { kind, ..Parameter::new(&entry.key, false) };
        parameter.place = Some(self.key_place(entry));
        parameter.label = label.and_then(|label| self.text(label)).map(SmolStr::new);
        parameter.group = group.and_then(|group| self.text(group)).map(SmolStr::new);
        parameter.range = range.and_then(|range| self.pair(range));
        parameter.hidden = hidden.and_then(|hidden| self.boolean(hidden)) == Some(true);
        parameter.semantic = semantic.and_then(|word| self.word(word, "semantic", Semantic::NAMES));
        parameter.choices = choices.and_then(|choices| self.choices(choices)).unwrap_or_default();
        let inputs = Geometry::ALL.iter().map(|&input| (input, input.name()));
        parameter.geometry = geometry.and_then(|word| self.word(word, "built-in input", inputs));
        if let Some(fixed) = fixed.filter(|fixed| self.boolean(fixed) == Some(true)) {
            if kind.is_hosts() {
                let message = format!("the host gives `{}`, so it cannot be fixed", entry.key);
                let diagnostic = Diagnostic::error(Code::InvalidValue, message);
                self.faults.push(
                    diagnostic.with_help("declare it under `parameters`").at(self.place(fixed)),
                );
            } else if kind == ParameterKind::Value {
                parameter.kind = ParameterKind::Fixed;
            }
        }
        let ty = match ty {
            Some(ty) => Some(self.word(ty, "type", Type::NAMES)?),
            None if choices.is_some() => Some(Type::String),
            None => parameter.geometry.map(Geometry::ty),
        };
        parameter.default = match (ty, default) {
            (None, None) => {
                let message = format!("`{}` has neither a type nor a default", entry.key);
                let diagnostic =
                    Diagnostic::error(Code::Incomplete, message).with_help("give it one or both");
                return self.keep_at(Err(diagnostic), self.key_place(entry));
            }
            (Some(ty), None) => {
                parameter.choices.first().cloned().map_or_else(|| Value::neutral(ty), Value::String)
            }
            // Without a type, `1` is a float: few parameters are counts.
            (None, Some(default)) => {
                let value = self.literal(default, None)?;
                value
                    .convert(Type::Float)
                    .filter(|_| kind != ParameterKind::Feature)
                    .unwrap_or(value)
            }
            (Some(ty), Some(default)) => {
                let value = self.literal(default, Some(ty))?;
                parameter.default =
                    if value.ty() == ty { value.clone() } else { Value::neutral(ty) };
                self.keep_at(parameter.accept(&value), self.place(default))?
            }
        };
        Some(parameter)
    }

    pub(super) fn choices(&mut self, tree: &Tree) -> Option<Vec<SmolStr>> {
        match &tree.kind {
            Kind::List(items) => {
                items.iter().map(|item| self.text(item).map(SmolStr::new)).collect()
            }
            _ => self.expected(tree, "a list of names"),
        }
    }
}

pub(super) fn write(parameter: &Parameter, default: &Value, file: &Path) -> Kind {
    let is_switch = parameter.kind == ParameterKind::Switch;
    let text = |text: &SmolStr| Kind::text(text.as_str());
    let choices = parameter.choices.iter().map(|choice| text(choice).into()).collect();
    let values = [
        (!is_switch).then(|| Kind::text(parameter.ty().name())),
        (!parameter.ty().is_closure()).then(|| literal::write(default, file)),
        parameter.label.as_ref().map(text),
        parameter.group.as_ref().map(text),
        parameter.range.map(|range| Kind::floats(&range)),
        parameter.hidden.then_some(Kind::Boolean(true)),
        parameter.semantic.map(|semantic| Kind::text(semantic.name())),
        (parameter.kind == ParameterKind::Fixed).then_some(Kind::Boolean(true)),
        (!parameter.choices.is_empty()).then_some(Kind::List(choices)),
        parameter.geometry.map(|input| Kind::text(input.name())),
    ];
    let entries: Vec<_> =
        KEYS.into_iter().zip(values).filter_map(|(key, v)| Some((key, v?))).collect();
    match &entries[..] {
        [("default", only)] if is_switch => only.clone(),
        _ => Kind::table(entries),
    }
}
