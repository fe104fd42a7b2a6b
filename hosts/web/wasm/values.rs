//! Parameters and their values as JSON.

use matgraph_store::graph::{ParameterKind, Semantic};
use matgraph_store::{Code, Diagnostic, Error, Setting, Texture, Type, UvTransform, Value};
use serde_json::{Value as Json, json};

pub(crate) fn describe(setting: &Setting<'_>) -> Json {
    let parameter = setting.descriptor.parameter;
    json!({
        "name": parameter.name.as_str(),
        "type": parameter.ty().name(),
        "value": to_json(setting.value),
        "default": to_json(&parameter.default),
        "label": parameter.label.as_deref(),
        "group": parameter.group.as_deref(),
        "range": parameter.range.map(|range| range.map(number)),
        "choices": parameter.choices.iter().map(|own| own.as_str()).collect::<Json>(),
        "semantic": parameter.semantic.map(Semantic::name),
        "isHidden": parameter.hidden,
        "isGlobal": parameter.kind == ParameterKind::Global,
        "isOverridden": setting.is_overridden,
        "picksVariant": setting.descriptor.picks_variant,
    })
}

/// The shortest decimal that gives the float, so that 0.3 comes back as 0.3.
fn number(float: f32) -> Json {
    float.to_string().parse::<f64>().ok().into()
}

pub(crate) fn to_json(value: &Value) -> Json {
    match value {
        Value::Boolean(flag) => json!(flag),
        Value::Integer(whole) => json!(whole),
        Value::Float(float) => number(*float),
        Value::String(text) => json!(text.as_str()),
        Value::Texture(texture) if texture.is_none() => Json::Null,
        Value::Texture(texture) => json!({ "image": texture.path().to_string_lossy() }),
        Value::UvTransform(own) => json!({
            "scale": own.scale.map(number),
            "rotation": number(own.rotation),
            "offset": own.offset.map(number),
        }),
        Value::Array(ty, rows) => {
            let width = ty.element().and_then(Type::shape).map_or(4, |shape| shape.width);
            rows.iter().flat_map(|row| &row[..width]).copied().map(number).collect()
        }
        other => other.floats().iter().copied().map(number).collect(),
    }
}

/// `present` says which of several types the numbers mean. The store refuses a wrong type.
pub(crate) fn from_json(name: &str, json: &Json, present: Option<&Value>) -> Result<Value, Error> {
    let ty = present.map(Value::ty);
    let value = match json {
        Json::Null => (ty == Some(Type::Texture)).then(|| Texture::none().into()),
        Json::Bool(flag) => Some((*flag).into()),
        Json::String(text) => Some(text.as_str().into()),
        Json::Number(own) => match own.as_i64().and_then(|whole| i32::try_from(whole).ok()) {
            Some(whole) if ty == Some(Type::Integer) => Some(Value::Integer(whole)),
            _ => own.as_f64().map(|float| Value::Float(float as f32)),
        },
        Json::Array(_) => floats(json).and_then(|floats| {
            let plain = [Type::Vector2, Type::Vector3, Type::Vector4, Type::FloatArray];
            ty.into_iter().chain(plain).find_map(|ty| Value::from_floats(ty, &floats))
        }),
        Json::Object(_) => match json["image"].as_str() {
            Some(path) => Some(image(path, present.and_then(Value::texture)).into()),
            None => transform(json).map(Value::UvTransform),
        },
    };
    value.ok_or_else(|| {
        let help = "give finite numbers, a boolean, a choice, `{ image }` or `{ scale, rotation, offset }`";
        let error = Diagnostic::error(Code::InvalidValue, format!("`{name}` cannot be {json}"));
        Error::InvalidValue(error.with_help(help))
    })
}

/// A new image takes the old one's colour space, so that a normal map stays data.
fn image(path: &str, present: Option<&Texture>) -> Texture {
    present.into_iter().fold(Texture::new(path), Texture::encoded_as)
}

fn floats(json: &Json) -> Option<Vec<f32>> {
    json.as_array()?.iter().map(|own| Some(own.as_f64()? as f32)).collect()
}

fn transform(json: &Json) -> Option<UvTransform> {
    let pair = |key: &str| floats(&json[key])?.try_into().ok();
    Some(UvTransform::new(pair("scale")?, json["rotation"].as_f64()? as f32, pair("offset")?))
}
