//! Reads and writes literal values.

use std::path::Path;

use crate::load::paths;
use crate::tree::{Kind, Reader, Tree, find};
use crate::{ColorSpace, Decode, Place, Texture, Type, UvTransform, Value};
use base64::prelude::{BASE64_STANDARD, Engine};

pub(super) const DECODES: [(Decode, &str); 2] =
    [(Decode::BeforeFiltering, "before_filtering"), (Decode::AfterFiltering, "after_filtering")];

impl Reader<'_> {
    /// Reads a value. `wanted` settles what text means; the caller checks the type.
    pub(super) fn literal(&mut self, tree: &Tree, wanted: Option<Type>) -> Option<Value> {
        match (&tree.kind, wanted) {
            (Kind::Boolean(value), _) => Some(Value::Boolean(*value)),
            (Kind::Integer(n), _) => Some(Value::Integer(*n)),
            (Kind::Float(x), _) => Some(Value::Float(*x)),
            (Kind::Text(text), Some(Type::String)) => Some(text.as_str().into()),
            (Kind::Text(path), Some(Type::Texture)) => {
                Some(self.texture(path, self.place(tree)).into())
            }
            (Kind::Text(text), _) => match (Value::from_hex(text.trim()), wanted) {
                (Some(Value::Color3([r, g, b])), Some(Type::Color4)) => {
                    Some(Value::Color4([r, g, b, 1.0]))
                }
                (Some(color), _) => Some(color),
                (None, _) => self.expected(tree, "a number, a list of numbers or a #rrggbb colour"),
            },
            (Kind::List(items), Some(array)) if array.element().is_some() => {
                self.array(items, array)
            }
            (Kind::List(items), _) => numbers(items)
                .or_else(|| self.expected(tree, "2, 3 or 4 numbers, or a 3×3 or 4×4 matrix")),
            (Kind::Table(entries), _) if find(entries, "path").is_some() => {
                self.texture_table(tree)
            }
            (Kind::Table(entries), _) if find(entries, "host").is_some() => {
                let [name] = self.fields(tree, "a host's texture", ["host"]);
                Some(Texture::host(self.text(name?)?).into())
            }
            (Kind::Table(_), Some(Type::Texture)) => self.texture_table(tree),
            (Kind::Table(_), None | Some(Type::UvTransform)) => self.uv_transform(tree),
            (Kind::Table(_) | Kind::Other, _) => self.expected(tree, "a value"),
        }
    }

    pub(super) fn pair(&mut self, tree: &Tree) -> Option<[f32; 2]> {
        match self.literal(tree, None)? {
            pair @ Value::Vector2(numbers) if pair.is_finite() => Some(numbers),
            _ => self.expected(tree, "a list of two finite numbers"),
        }
    }

    fn array(&mut self, items: &[Tree], array: Type) -> Option<Value> {
        let ty = array.element()?;
        let element = |item: &Tree| {
            let value = self.literal(item, Some(ty))?.convert(ty);
            Some(value.or_else(|| self.expected(item, &format!("a {ty}")))?.row(0))
        };
        Some(Value::Array(array, items.iter().map(element).collect::<Option<_>>()?))
    }

    pub(super) fn texture(&mut self, reference: &str, place: Place) -> Texture {
        if reference.is_empty() {
            return Texture::none();
        }
        let path = self.request.locate(reference);
        if self.request.lacks_image(&path) {
            self.faults.push(self.request.missing_image(&path).at(place));
        }
        Texture::new(path)
    }

    fn texture_table(&mut self, tree: &Tree) -> Option<Value> {
        let [path, space, decode, data] =
            self.fields(tree, "a texture", ["path", "color_space", "decode", "data"]);
        let path = path.or_else(|| self.expected(tree, "a texture with a `path`"))?;
        let reference = self.text(path)?;
        let mut texture = match data {
            Some(data) => {
                let bytes = BASE64_STANDARD.decode(self.text(data)?).ok();
                Texture::embedded(
                    reference,
                    bytes.or_else(|| self.expected(data, "an image file in Base64"))?,
                )
            }
            None => self.texture(reference, self.place(path)),
        };
        if let Some(space) = space {
            let known = ColorSpace::names().map(|name| (ColorSpace::Linear, name));
            let named = ColorSpace::from_name(self.text(space)?);
            texture = texture
                .with_color_space(named.or_else(|| self.word(space, "colour space", known))?);
        }
        if let Some(decode) = decode {
            texture = texture.with_decode(self.word(decode, "way to decode", DECODES)?);
        }
        Some(texture.into())
    }

    fn uv_transform(&mut self, tree: &Tree) -> Option<Value> {
        let keys = ["scale", "rotation", "offset"];
        let [scale, rotation, offset] = self.fields(tree, "a UV transform", keys);
        let mut transform = UvTransform::IDENTITY;
        if let Some(scale) = scale {
            transform.scale = scale.kind.as_float().map(|x| [x; 2]).or_else(|| self.pair(scale))?;
        }
        if let Some(rotation) = rotation {
            let degrees = rotation.kind.as_float();
            transform.rotation = degrees.or_else(|| self.expected(rotation, "degrees"))?;
        }
        if let Some(offset) = offset {
            transform.offset = self.pair(offset)?;
        }
        Some(transform.into())
    }
}

/// A vector, or a matrix as a flat list or a list of rows.
fn numbers(items: &[Tree]) -> Option<Value> {
    let is_nested = matches!(items.first()?.kind, Kind::List(_));
    let mut floats = Vec::new();
    for item in items {
        match &item.kind {
            Kind::List(row) if is_nested && row.len() == items.len() => {
                floats.extend(row.iter().map(|x| x.kind.as_float()));
            }
            kind => floats.push(kind.as_float().filter(|_| !is_nested)),
        }
    }
    let floats: Vec<f32> = floats.into_iter().collect::<Option<_>>()?;
    let types = [Type::Matrix33, Type::Matrix44, Type::Vector2, Type::Vector3, Type::Vector4];
    types[..if is_nested { 2 } else { 5 }].iter().find_map(|&ty| Value::from_floats(ty, &floats))
}

/// Writes a value for the file at `file`. Colours become plain lists.
pub(super) fn write(value: &Value, file: &Path) -> Kind {
    let rows = |width| value.floats().chunks(width).map(|row| Kind::floats(row).into()).collect();
    match value {
        Value::Boolean(value) => Kind::Boolean(*value),
        Value::Integer(n) => Kind::Integer(*n),
        Value::Float(x) => Kind::Float(*x),
        Value::Color3(_) | Value::Color4(_) => Kind::floats(value.floats()),
        Value::Vector2(_) | Value::Vector3(_) | Value::Vector4(_) => Kind::floats(value.floats()),
        Value::Matrix33(_) => Kind::List(rows(3)),
        Value::Matrix44(_) => Kind::List(rows(4)),
        Value::UvTransform(transform) => Kind::table([
            ("scale", Kind::floats(&transform.scale)),
            ("rotation", Kind::Float(transform.rotation)),
            ("offset", Kind::floats(&transform.offset)),
        ]),
        Value::Array(..) => {
            let element = |channels: &[f32]| match channels {
                &[only] => Kind::Float(only).into(),
                _ => Kind::floats(channels).into(),
            };
            Kind::List(value.unpadded_elements().map(element).collect())
        }
        Value::Texture(texture) if let Some(name) = texture.host_name() => {
            Kind::table([("host", Kind::text(name))])
        }
        Value::Texture(texture) => write_texture(texture, file),
        Value::String(text) => Kind::text(text.as_str()),
        Value::Nothing(_) => Kind::Other,
    }
}

fn write_texture(texture: &Texture, file: &Path) -> Kind {
    let path = match texture.is_none() || texture.is_embedded() {
        true => texture.path().to_string_lossy().into_owned(),
        false => paths::reference(file, &texture.found_path()),
    };
    let usual = Texture::new(texture.path());
    let mut entries = vec![("path", Kind::Text(path))];
    if (texture.color_space(), texture.follows_file())
        != (usual.color_space(), usual.follows_file())
    {
        entries.push(("color_space", Kind::text(texture.color_space().name())));
    }
    if texture.decode() != usual.decode() {
        entries.push(("decode", Kind::text(DECODES[texture.decode() as usize].1)));
    }
    entries.extend(
        texture.contents().map(|bytes| ("data", Kind::Text(BASE64_STANDARD.encode(bytes)))),
    );
    Kind::table(entries)
}
