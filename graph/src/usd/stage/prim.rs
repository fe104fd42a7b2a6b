//! A composed prim: the strongest opinion on each thing.

use std::collections::BTreeSet;
use std::rc::Rc;

use indexmap::IndexSet;
use openusd::sdf::{LayerOffset, Specifier};

use super::arcs::edit;
use super::index::{ArcKind, Index, Opinion};
use super::layers::Layers;
use crate::usd::layer::{AttributeSpec, Layer, Origin, PrimSpec};
use crate::usd::values::Datum;
use crate::{Code, Diagnostic, Place};

pub(in crate::usd) struct Prim {
    pub(super) index: Index,
    /// The opinions from the strongest, each with its site.
    opinions: Vec<(usize, Opinion)>,
}

/// What tells the prototypes of instances apart: the specs that their arcs bring.
pub(super) type Prototype = Vec<*const PrimSpec>;

/// A composed attribute.
#[derive(Clone)]
pub(in crate::usd) struct Attribute {
    pub(in crate::usd) type_name: String,
    pub(in crate::usd) value: Option<Authored>,
    /// The path of the first property that it is connected to.
    pub(in crate::usd) connection: Option<String>,
    pub(in crate::usd) color_space: Option<String>,
    pub(in crate::usd) label: Option<String>,
    pub(in crate::usd) group: Option<String>,
    pub(in crate::usd) is_hidden: bool,
    /// The place of the opinion that gives the connection or the value.
    pub(in crate::usd) place: Place,
}

#[derive(Clone)]
pub(in crate::usd) enum Authored {
    /// `keys` has the time samples, in seconds. Asset paths are relative to `layer`.
    Usd {
        default: Datum,
        keys: Vec<(f64, Datum)>,
        layer: Rc<Layer>,
    },
    MaterialX(Origin),
}

impl Attribute {
    pub(in crate::usd) fn text(&self) -> Option<&str> {
        match &self.value {
            Some(Authored::Usd { default, .. }) => default.text().filter(|text| !text.is_empty()),
            _ => None,
        }
    }
}

impl Prim {
    pub(super) fn new(index: Index) -> Prim {
        let of_site = |at: usize| index.sites[at].opinions.iter().map(move |own| (at, own.clone()));
        Prim { opinions: index.order().into_iter().flat_map(of_site).collect(), index }
    }

    pub(in crate::usd) fn path(&self) -> &str {
        &self.index.sites[0].path
    }

    fn specs(&self) -> impl DoubleEndedIterator<Item = &PrimSpec> {
        self.opinions.iter().map(|(_, opinion)| opinion.spec())
    }

    pub(in crate::usd) fn place(&self) -> Option<Place> {
        let typed = self.opinions.iter().find(|(_, own)| own.spec().type_name.is_some());
        typed.or(self.opinions.first()).map(|(_, opinion)| opinion.place())
    }

    pub(in crate::usd) fn type_name(&self) -> &str {
        self.specs().find_map(|spec| spec.type_name.as_deref()).unwrap_or_default()
    }

    pub(in crate::usd) fn origin(&self) -> Option<&Origin> {
        self.specs().find_map(|spec| spec.origin.as_ref())
    }

    pub(super) fn is_present(&self) -> bool {
        !self.opinions.is_empty() && self.specs().find_map(|spec| spec.is_active) != Some(false)
    }

    pub(super) fn has_clips(&self) -> bool {
        self.specs().any(|spec| spec.has_clips)
    }

    /// Whether it is a `def`, and neither a `class` nor a mere `over`.
    pub(in crate::usd) fn is_defined(&self) -> bool {
        let inherits = |at: usize| {
            let mut links = self.index.links(at);
            links.any(|link| {
                link.kind == ArcKind::Inherit && link.to == self.index.sites[link.parent].path
            })
        };
        let verdict =
            self.opinions.iter().find_map(|(at, opinion)| match opinion.spec().specifier? {
                Specifier::Def => Some(true),
                Specifier::Class if !inherits(*at) => Some(false),
                Specifier::Class | Specifier::Over => None,
            });
        verdict == Some(true)
    }

    /// The prototype of an instance, or `None` for any other prim.
    pub(super) fn prototype(&self) -> Option<Prototype> {
        self.specs().find_map(|spec| spec.is_instanceable).filter(|&flag| flag)?;
        let brought = self.opinions.iter().filter(|(at, _)| self.index.is_direct(*at));
        let specs: Prototype =
            brought.map(|(_, opinion)| std::ptr::from_ref(opinion.spec())).collect();
        (!specs.is_empty()).then_some(specs)
    }

    pub(in crate::usd) fn child_names(&self) -> IndexSet<&str> {
        self.specs().rev().flat_map(|spec| &spec.children).map(String::as_str).collect()
    }

    pub(in crate::usd) fn attribute_names(&self) -> BTreeSet<&str> {
        self.specs().flat_map(|spec| spec.attributes.keys()).map(String::as_str).collect()
    }

    /// A measure of the work that listing its children and attributes takes.
    pub(in crate::usd) fn size(&self) -> usize {
        self.specs().map(|spec| 1 + spec.children.len() + spec.attributes.len()).sum()
    }

    /// Composes one attribute. Only a spent budget is an `Err`.
    pub(in crate::usd) fn attribute(
        &self,
        name: &str,
        layers: &mut Layers<'_>,
    ) -> Result<Option<Attribute>, Diagnostic> {
        layers.budget.spend(self.opinions.len() * (1 + name.len() / 32))?;
        let found = self
            .opinions
            .iter()
            .filter_map(|(at, own)| Some((*at, own, own.spec().attributes.get(name)?)));
        let found: Vec<(usize, &Opinion, &AttributeSpec)> = found.collect();
        let place_of = |&(_, opinion, spec): &(usize, &Opinion, &AttributeSpec)| match &spec.origin
        {
            Some(origin) => origin.place(),
            None => {
                opinion.layer.place(spec.range.clone(), &format!("{}.{name}", opinion.spec().path))
            }
        };
        let Some(mut blamed) = found.first() else { return Ok(None) };

        let mut value = None;
        let has_value = |spec: &AttributeSpec| {
            spec.default.is_some()
                || !spec.samples.is_empty()
                || spec.has_spline
                || spec.origin.is_some()
        };
        if let Some(entry @ &(at, opinion, spec)) = found.iter().find(|entry| has_value(entry.2)) {
            blamed = entry;
            let samples = spec.samples.iter().map(|sample| &sample.1);
            samples
                .chain(&spec.default)
                .try_for_each(|datum| layers.budget.spend_bytes(datum.size()))?;
            if spec.has_spline && spec.samples.is_empty() {
                let warning = Diagnostic::warning(
                    Code::Unsupported,
                    format!("the spline of `{name}` does not play"),
                );
                layers
                    .faults
                    .push(warning.with_help("export it as time samples").at(place_of(entry)));
            }
            value = self.value(at, opinion, spec);
        }

        let mut connections = Vec::new();
        for entry @ &(at, _, spec) in found.iter().rev() {
            let Some(edits) = &spec.connections else { continue };
            let mapped =
                |path: String| self.index.links(at).try_fold(path, |path, link| link.map(&path));
            for path in edits.iter() {
                layers.budget.spend_bytes(path.len() * (1 + self.index.links(at).count()))?;
                if mapped(path.clone()).is_none() {
                    let message = format!(
                        "`{path}` is outside the prim that is referred to, so USD drops the connection"
                    );
                    let warning = Diagnostic::warning(Code::UnknownName, message);
                    layers.faults.push(
                        warning
                            .with_help("refer to a prim that holds both ends")
                            .at(place_of(entry)),
                    );
                }
            }
            edit(&mut connections, &edits.clone().filter_map(mapped), layers.budget)?;
            if !connections.is_empty() {
                blamed = entry;
            }
        }

        let strongest = |pick: fn(&AttributeSpec) -> &Option<String>| {
            let text = found.iter().find_map(|entry| pick(entry.2).clone());
            layers.budget.spend(text.as_ref().map_or(0, String::len) / 32).map(|()| text)
        };
        Ok(Some(Attribute {
            type_name: strongest(|spec| &spec.type_name)?.unwrap_or_default(),
            value,
            connection: connections.into_iter().next(),
            color_space: strongest(|spec| &spec.color_space)?,
            label: strongest(|spec| &spec.label)?,
            group: strongest(|spec| &spec.group)?,
            is_hidden: found.iter().find_map(|entry| entry.2.is_hidden) == Some(true),
            place: place_of(blamed),
        }))
    }

    fn value(&self, at: usize, opinion: &Opinion, spec: &AttributeSpec) -> Option<Authored> {
        if let Some(origin) = &spec.origin {
            return Some(Authored::MaterialX(origin.clone()));
        }
        let compose = |inner: LayerOffset, outer: LayerOffset| outer.concatenate(&inner);
        let offset = self.index.links(at).map(|link| link.offset).fold(opinion.offset, compose);
        let rate = self.index.sites[0].stack.root().rate();
        let samples = spec.samples.iter().filter(|sample| sample.1 != Datum::Blocked);
        let keys: Vec<_> =
            samples.map(|(time, datum)| (offset.apply(*time) / rate, datum.clone())).collect();
        let default = keys.first().map(|key| &key.1).or(spec.default.as_ref())?.clone();
        (default != Datum::Blocked).then(|| Authored::Usd {
            default,
            keys,
            layer: opinion.layer.clone(),
        })
    }
}
