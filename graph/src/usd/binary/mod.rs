//! Reads a binary layer, which USD calls a crate file.
//!
//! `openusd` trusts a file's counts, indices and offsets. A wrong one makes it panic, loop or ask
//! for any amount of memory, and the last two cannot be caught. So `tables` checks the file's
//! tables before `openusd` opens them, and `fields` lets it decode only the values that hold no
//! index.

mod cursor;
mod fields;
mod tables;

use std::path::Path;

use openusd::sdf::{SpecData, SpecType};
use openusd::usdc::CrateFile;

use self::fields::Fields;
use super::budget::Budget;
use super::layer::{Layer, is_shading_attribute};
use super::paths;
use crate::{Code, Diagnostic, Limits, Source};

pub(super) const MAGIC: &[u8] = b"PXR-USDC";

#[rustfmt::skip]
const PRIM_FIELDS: &[&str] = &[
    "defaultPrim", "subLayers", "subLayerOffsets", "timeCodesPerSecond", "framesPerSecond",
    "layerRelocates", "specifier", "typeName", "active", "instanceable", "primChildren",
    "inheritPaths", "specializes", "references", "payload", "variantSelection", "variantSetNames",
    "relocates", "clips",
];
#[rustfmt::skip]
const ATTRIBUTE_FIELDS: &[&str] = &[
    "typeName", "default", "timeSamples", "spline", "connectionPaths", "colorSpace", "displayName",
    "displayGroup", "hidden",
];

pub(super) fn read(
    path: &Path,
    bytes: &[u8],
    limits: &Limits,
    budget: &Budget,
) -> Result<Layer, Diagnostic> {
    tables::check(bytes, budget)?;
    let mut file = CrateFile::open(std::io::Cursor::new(bytes))
        .and_then(|file| file.validate().map(|()| file))
        .map_err(|error| damaged(&error.root_cause().to_string()))?;
    let specs = std::mem::take(&mut file.specs);
    let mut fields = Fields { file, bytes, limits, budget };
    let mut layer = Layer::new(Source::new(path, ""));
    for spec in specs {
        let path = fields.file.paths[spec.path_index].to_string();
        budget.spend_bytes(path.len())?;
        let is_shading =
            || paths::split_property(&path).is_some_and(|(_, name)| is_shading_attribute(name));
        let wanted = match spec.spec_type {
            SpecType::PseudoRoot | SpecType::Prim | SpecType::Variant => PRIM_FIELDS,
            SpecType::Attribute if is_shading() => ATTRIBUTE_FIELDS,
            _ => continue,
        };
        let found = fields.of_spec(spec.fieldset_index, wanted);
        let found = found.map_err(|error| error.at(layer.place(None, &path)))?;
        layer.add_spec(&path, SpecData { ty: spec.spec_type, fields: found }, None);
    }
    Ok(layer)
}

fn damaged(cause: &str) -> Diagnostic {
    Diagnostic::error(Code::Syntax, format!("this binary USD layer is damaged: {cause}"))
        .with_help("copy or export the file again")
}
