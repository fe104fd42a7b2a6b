//! Tells which thumbnails an edit has changed.

use std::hash::{DefaultHasher, Hash, Hasher};

use matgraph::Value;

use crate::sheet::{Feed, Kind, Sheet};

/// By block: a hash of all that its picture depends on. `reading` stands for what a hash cannot see.
pub fn of(sheet: &Sheet, reading: u64) -> Vec<u64> {
    let mut stamps = vec![0; sheet.blocks.len()];
    for index in sheet.readers_first().into_iter().rev() {
        let (block, mut hasher) = (&sheet.blocks[index], DefaultHasher::new());
        match &block.kind {
            Kind::Node { def, .. } if matches!(def.group(), "subgraph" | "custom") => {
                reading.hash(&mut hasher)
            }
            Kind::Node { op, declared, .. } => (op, declared).hash(&mut hasher),
            // An input shows its caller's value.
            Kind::Parameter(_) if sheet.scope.is_some() => reading.hash(&mut hasher),
            Kind::Parameter(parameter) => hash(&parameter.default, &mut hasher),
            Kind::Output | Kind::Broken(_) => {}
        }
        for (index, inlet) in block.inlets.iter().enumerate() {
            match &inlet.feed {
                Feed::Default => continue,
                Feed::Value(value) => hash(value, &mut hasher),
                Feed::Wire((from, outlet)) => (stamps[*from], outlet).hash(&mut hasher),
                Feed::Text(text) => text.hash(&mut hasher),
            }
            index.hash(&mut hasher);
        }
        stamps[index] = hasher.finish();
    }
    stamps
}

fn hash(value: &Value, hasher: &mut DefaultHasher) {
    match value {
        Value::Texture(texture) => texture.hash(hasher),
        _ if value.floats().is_empty() => format!("{value:?}").hash(hasher),
        _ => value.floats().iter().for_each(|number| number.to_bits().hash(hasher)),
    }
}
