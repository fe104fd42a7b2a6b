//! Materials that read more named values than any host can give.

use indexmap::IndexMap;

use super::wires::Wires;
use crate::limits::NAMED_VALUES;
use crate::nodes::StandardAttribute;
use crate::{Code, Diagnostic, Diagnostics, ParameterKind, Place, Type, Value};

pub(super) fn check(wires: &Wires<'_>, warnings: &mut Diagnostics) {
    let parameters = wires.material.graph().parameters().iter();
    let objects = parameters.filter(|parameter| parameter.kind == ParameterKind::Object);
    let objects = objects.map(|parameter| (parameter.name.as_str(), parameter.place.as_ref()));
    warnings.extend(excess(objects, "object value"));

    let mut attributes = IndexMap::new();
    for site in wires.sites() {
        let port = match site.op() {
            "geompropvalue" => "geomprop",
            "UsdPrimvarReader" => "varname",
            _ => continue,
        };
        let is_uniform = matches!(site.node.declared_type(), Some(Type::String | Type::Texture));
        if let Some(Value::String(name)) = wires.port(site, port).value()
            && !(is_uniform || name.is_empty() || StandardAttribute::from_name(name).is_some())
        {
            attributes.entry(name.as_str()).or_insert(site.node.place());
        }
    }
    warnings.extend(excess(attributes.into_iter(), "named attribute"));
}

/// The warning for the first name that a host has no room for.
fn excess<'m>(
    mut names: impl Iterator<Item = (&'m str, Option<&'m Place>)>,
    kind: &str,
) -> Option<Diagnostic> {
    let (name, place) = names.nth(NAMED_VALUES)?;
    let message = format!(
        "`{name}` is the material's fifth {kind}, and a renderer can give {NAMED_VALUES}, so some \
         always keep their defaults"
    );
    let help = "join several in one vector, which holds four numbers";
    Some(Diagnostic::warning(Code::Limit, message).with_help(help).at(place.cloned()))
}
