//! What one file says of its prims, as far as composition and shading need it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use openusd::sdf::{self, LayerOffset, ListOp, Specifier};
use rustc_hash::FxHashMap;

use super::paths;
use super::values::Datum;
use crate::materialx::{self, ElementId, Mtlx};
use crate::{Place, Source, Type};

/// USD's rate of time codes, where a layer states none.
const USUAL_RATE: f64 = 24.0;

/// Whether shading reads an attribute. No other is parsed, so meshes cost little.
pub(super) fn is_shading_attribute(name: &str) -> bool {
    ["inputs:", "outputs:", "info:", "config:mtlx:", "colorSpace:"]
        .iter()
        .any(|prefix| name.starts_with(prefix))
}

pub(super) struct Layer {
    /// The layer's file. Its text is empty for a binary one.
    pub(super) source: Source,
    pub(super) sublayers: Vec<String>,
    pub(super) sublayer_offsets: Vec<LayerOffset>,
    pub(super) sublayer_ranges: Vec<Range<usize>>,
    pub(super) default_prim: Option<String>,
    pub(super) has_relocates: bool,
    time_codes_per_second: Option<f64>,
    frames_per_second: Option<f64>,
    pub(super) prims: Vec<PrimSpec>,
    by_path: FxHashMap<Rc<str>, usize>,
}

/// The opinions about one prim, or those of one variant of it.
#[derive(Default)]
pub(super) struct PrimSpec {
    pub(super) path: Rc<str>,
    pub(super) range: Option<Range<usize>>,
    pub(super) specifier: Option<Specifier>,
    pub(super) type_name: Option<String>,
    pub(super) is_active: Option<bool>,
    pub(super) is_instanceable: Option<bool>,
    pub(super) has_clips: bool,
    pub(super) children: Vec<String>,
    /// The prim's composition arcs. They are boxed, since few prims have any.
    pub(super) arcs: Option<Box<Arcs>>,
    pub(super) attributes: BTreeMap<String, AttributeSpec>,
    pub(super) origin: Option<Origin>,
}

#[derive(Default)]
pub(super) struct Arcs {
    pub(super) inherits: ListOp<Target>,
    pub(super) references: ListOp<Target>,
    pub(super) payloads: ListOp<Target>,
    pub(super) specializes: ListOp<Target>,
    pub(super) variant_sets: ListOp<String>,
    pub(super) selections: BTreeMap<String, String>,
}

/// Where an arc leads. An empty asset means the same layer stack, and an empty prim means its
/// default prim.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Target {
    pub(super) asset: String,
    pub(super) prim: String,
    pub(super) offset: LayerOffset,
}

#[derive(Default)]
pub(super) struct AttributeSpec {
    pub(super) range: Option<Range<usize>>,
    pub(super) type_name: Option<String>,
    pub(super) default: Option<Datum>,
    pub(super) samples: Vec<(f64, Datum)>,
    pub(super) has_spline: bool,
    pub(super) connections: Option<Box<ListOp<String>>>,
    pub(super) color_space: Option<String>,
    pub(super) label: Option<String>,
    pub(super) group: Option<String>,
    pub(super) is_hidden: Option<bool>,
    /// The input whose value is this attribute's default.
    pub(super) origin: Option<Origin>,
}

/// The element of a MaterialX document that a prim or an attribute stands for.
#[derive(Clone)]
pub(super) struct Origin {
    pub(super) document: Rc<Mtlx>,
    pub(super) element: ElementId,
}

impl Origin {
    pub(super) fn place(&self) -> Place {
        self.document.elements[self.element].place.clone()
    }

    pub(super) fn ty(&self) -> Option<Type> {
        materialx::type_of(&self.document.elements[self.element]).ok()?
    }

    /// The colour space in which this node reads its image.
    pub(super) fn color_space_of_file(&self) -> Option<String> {
        let elements = &self.document.elements;
        let input = elements.input(self.element, "file").unwrap_or(self.element);
        Some(elements.inherited(input, "colorspace")?.1.to_owned())
    }
}

impl Layer {
    pub(super) fn new(source: Source) -> Layer {
        let mut layer = Layer {
            source,
            sublayers: Vec::new(),
            sublayer_offsets: Vec::new(),
            sublayer_ranges: Vec::new(),
            default_prim: None,
            has_relocates: false,
            time_codes_per_second: None,
            frames_per_second: None,
            prims: Vec::new(),
            by_path: FxHashMap::default(),
        };
        layer.prim_mut(paths::ROOT);
        layer
    }

    pub(super) fn path(&self) -> &Path {
        self.source.path()
    }

    /// How many time codes are in a second.
    pub(super) fn rate(&self) -> f64 {
        let stated = self.time_codes_per_second.or(self.frames_per_second);
        stated.filter(|rate| rate.is_normal() && *rate > 0.0).unwrap_or(USUAL_RATE)
    }

    pub(super) fn find(&self, path: &str) -> Option<usize> {
        self.by_path.get(path).copied()
    }

    pub(super) fn prim_mut(&mut self, path: &str) -> &mut PrimSpec {
        let index = self.find(path).unwrap_or_else(|| {
            let path = Rc::<str>::from(path);
            self.by_path.insert(path.clone(), self.prims.len());
            self.prims.push(PrimSpec { path, ..PrimSpec::default() });
            self.prims.len() - 1
        });
        &mut self.prims[index]
    }

    /// Where a message points. A file without text shows the path of the prim or the property.
    pub(super) fn place(&self, range: Option<Range<usize>>, path: &str) -> Place {
        match range {
            Some(range) => self.source.place(range),
            None => Source::new(self.path(), path).place(0..path.len()),
        }
    }

    /// The place of the layer's own metadata.
    pub(super) fn head(&self) -> Place {
        self.place(self.prims[0].range.clone(), paths::ROOT)
    }

    /// The place of a sublayer's asset path.
    pub(super) fn place_of_sublayer(&self, index: usize) -> Place {
        self.place(self.sublayer_ranges.get(index).cloned(), &self.sublayers[index])
    }

    /// Takes in the fields of the layer, a prim, a variant or an attribute.
    pub(super) fn add_spec(
        &mut self,
        path: &str,
        spec: sdf::SpecData,
        range: Option<Range<usize>>,
    ) {
        match spec.ty {
            sdf::SpecType::PseudoRoot | sdf::SpecType::Prim | sdf::SpecType::Variant => {
                self.prim_mut(path).range = range;
                for (field, value) in spec.fields {
                    self.set_field(path, &field, value);
                }
            }
            sdf::SpecType::Attribute => {
                let Some((prim, name)) = paths::split_property(path) else { return };
                let mut attribute = AttributeSpec { range, ..AttributeSpec::default() };
                for (field, value) in spec.fields {
                    attribute.set_field(&field, value);
                }
                self.prim_mut(prim).attributes.insert(name.to_owned(), attribute);
            }
            _ => {}
        }
    }

    fn set_field(&mut self, path: &str, field: &str, value: sdf::Value) {
        match (field, value) {
            ("relocates" | "layerRelocates", _) => self.has_relocates = true,
            ("subLayers", sdf::Value::StringVec(all)) => self.sublayers = all,
            ("subLayerOffsets", sdf::Value::LayerOffsetVec(all)) => self.sublayer_offsets = all,
            ("defaultPrim", value) => self.default_prim = text(value),
            ("timeCodesPerSecond", value) => self.time_codes_per_second = Datum::of(value).number(),
            ("framesPerSecond", value) => self.frames_per_second = Datum::of(value).number(),
            (_, value) => self.prim_mut(path).set_field(field, value),
        }
    }
}

impl PrimSpec {
    fn set_field(&mut self, field: &str, value: sdf::Value) {
        match (field, value) {
            ("specifier", sdf::Value::Specifier(specifier)) => self.specifier = Some(specifier),
            ("typeName", value) => self.type_name = text(value),
            ("active", value) => self.is_active = Some(Datum::of(value).is_true()),
            ("instanceable", value) => self.is_instanceable = Some(Datum::of(value).is_true()),
            ("clips", _) => self.has_clips = true,
            ("primChildren", sdf::Value::TokenVec(names)) => {
                self.children = names.into_iter().map(Into::into).collect();
            }
            ("propertyChildren" | "variantSetChildren", _) => {}
            (_, value) => self.arcs.get_or_insert_default().set_field(field, value),
        }
    }
}

impl Arcs {
    fn set_field(&mut self, field: &str, value: sdf::Value) {
        use sdf::Value as V;
        let class = |path: sdf::Path| Target { prim: path.to_string(), ..Target::default() };
        let payload = |payload: sdf::Payload| Target {
            asset: payload.asset_path,
            prim: payload.prim_path.to_string(),
            offset: payload.layer_offset.unwrap_or_default(),
        };
        match (field, value) {
            ("inheritPaths", V::PathListOp(list)) => self.inherits = list.map(class),
            ("specializes", V::PathListOp(list)) => self.specializes = list.map(class),
            ("references", V::ReferenceListOp(list)) => {
                self.references = list.map(|reference| Target {
                    asset: reference.asset_path,
                    prim: reference.prim_path.to_string(),
                    offset: reference.layer_offset,
                });
            }
            ("payload", V::PayloadListOp(list)) => self.payloads = list.map(payload),
            ("variantSetNames", V::StringListOp(list)) => self.variant_sets = list,
            ("variantSetNames", V::TokenListOp(list)) => self.variant_sets = list.map(Into::into),
            ("variantSelection", V::VariantSelectionMap(map)) => self.selections.extend(map),
            _ => {}
        }
    }
}

impl AttributeSpec {
    fn set_field(&mut self, field: &str, value: sdf::Value) {
        match (field, value) {
            ("typeName", value) => self.type_name = text(value),
            ("default", value) => self.default = Some(Datum::of(value)),
            ("timeSamples", sdf::Value::TimeSamples(samples)) => {
                self.samples = samples.into_iter().map(|(at, own)| (at, Datum::of(own))).collect();
                self.samples.sort_by(|a, b| a.0.total_cmp(&b.0));
            }
            ("spline", _) => self.has_spline = true,
            ("connectionPaths", sdf::Value::PathListOp(list)) => {
                let list = list.map(|path| paths::without_variants(path.as_str()));
                self.connections = Some(list.into());
            }
            ("colorSpace", value) => self.color_space = text(value),
            ("displayName", value) => self.label = text(value),
            ("displayGroup", value) => self.group = text(value),
            ("hidden", value) => self.is_hidden = Some(Datum::of(value).is_true()),
            _ => {}
        }
    }
}

fn text(value: sdf::Value) -> Option<String> {
    Datum::of(value).text().filter(|text| !text.is_empty()).map(str::to_owned)
}
