//! The values of parameters in Bevy's types, which its reflection can reach.

use std::borrow::Cow;

use bevy::asset::uuid::Uuid;
use bevy::asset::{AssetIndex, UntypedAssetId};
use bevy::prelude::*;
use matgraph_store::{Texture, Type, Value};

/// The value of one parameter, switch or global.
#[derive(Clone, Debug, PartialEq, Reflect)]
#[reflect(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum GraphValue {
    /// A `boolean`, or a switch that is off or on.
    Boolean(bool),
    /// An `integer`.
    Integer(i32),
    /// A `float`. It also fills every channel of a vector or a colour.
    Float(f32),
    /// A `vector2`.
    Vector2(Vec2),
    /// A `vector3`.
    Vector3(Vec3),
    /// A `vector4`.
    Vector4(Vec4),
    /// A `color4`, or without its alpha a `color3`.
    Color(LinearRgba),
    /// The choice of a switch.
    Choice(String),
    /// A `texture`. The image's format says whether it is sRGB, and the graph picks the sampler.
    Image(Handle<Image>),
    /// Any other value, such as a matrix, an array or the path of an image.
    Other(OpaqueValue),
}

/// A value of matgraph's own, which reflection cannot look into.
#[derive(Clone, Debug, PartialEq, Reflect)]
#[reflect(opaque, Clone, Debug, PartialEq)]
pub struct OpaqueValue(pub Value);

/// Values by the names of their parameters.
///
/// On an entity, they override those of its [`GraphMaterial`](crate::GraphMaterial). A change
/// rewrites the entity's row of one buffer, so entities with different values still share a draw call.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
pub struct GraphValues(Vec<(Cow<'static, str>, GraphValue)>);

/// The globals of all graphs, such as the wind. An image here is the host texture of its name.
#[derive(Resource, Clone, Debug, Default, Deref, DerefMut, Reflect)]
#[reflect(Resource, Clone, Debug, Default)]
pub struct GraphGlobals(pub GraphValues);

impl GraphGlobals {
    /// Adds or replaces a global. Without this method, the call would reach `Reflect::set`.
    pub fn set(&mut self, name: impl Into<Cow<'static, str>>, value: impl Into<GraphValue>) {
        self.0.set(name, value);
    }
}

impl GraphValues {
    /// These values and one more.
    pub fn with(
        mut self,
        name: impl Into<Cow<'static, str>>,
        value: impl Into<GraphValue>,
    ) -> GraphValues {
        self.set(name, value);
        self
    }

    /// Adds or replaces a value. One that the material cannot take is logged, and left out.
    pub fn set(&mut self, name: impl Into<Cow<'static, str>>, value: impl Into<GraphValue>) {
        let name = name.into();
        match self.get_mut(&name) {
            Some(known) => *known = value.into(),
            None => self.0.push((name, value.into())),
        }
    }

    /// The value of this name.
    pub fn get(&self, name: &str) -> Option<&GraphValue> {
        self.0.iter().find(|(own, _)| own == name).map(|(_, value)| value)
    }

    /// The value of this name, to change in place.
    pub fn get_mut(&mut self, name: &str) -> Option<&mut GraphValue> {
        self.0.iter_mut().find(|(own, _)| own == name).map(|(_, value)| value)
    }

    /// Drops a value, so that the parameter has the material's again.
    pub fn remove(&mut self, name: &str) -> Option<GraphValue> {
        let at = self.0.iter().position(|(own, _)| own == name)?;
        Some(self.0.remove(at).1)
    }

    /// Each name with its value, in the order in which they were added.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &GraphValue)> {
        self.0.iter().map(|(name, value)| (name.as_ref(), value))
    }

    /// Becomes a copy of other values, in the memory that it has.
    pub(crate) fn copy_from(&mut self, other: &GraphValues) {
        self.0.clone_from(&other.0);
    }
}

impl GraphValue {
    /// The value for a parameter of this type. The store refuses it if it does not fit.
    pub(crate) fn to_value(&self, ty: Type) -> Value {
        match self {
            GraphValue::Boolean(flag) => Value::Boolean(*flag),
            GraphValue::Integer(number) => Value::Integer(*number),
            GraphValue::Float(number) => Value::Float(*number),
            GraphValue::Vector2(vector) => Value::Vector2(vector.to_array()),
            GraphValue::Vector3(vector) => Value::Vector3(vector.to_array()),
            GraphValue::Vector4(vector) => Value::Vector4(vector.to_array()),
            GraphValue::Color(color) if matches!(ty, Type::Color4 | Type::Vector4) => {
                Value::Color4(color.to_f32_array())
            }
            GraphValue::Color(color) => Value::Color3(color.to_f32_array_no_alpha()),
            GraphValue::Choice(choice) => choice.as_str().into(),
            GraphValue::Image(image) => Value::Texture(Texture::host(&image_name(image.id()))),
            GraphValue::Other(OpaqueValue(value)) => value.clone(),
        }
    }
}

/// The name of the host texture that stands for one of Bevy's images.
fn image_name(image: AssetId<Image>) -> String {
    match image.untyped() {
        UntypedAssetId::Index { index, .. } => format!("bevy image {}", index.to_bits()),
        UntypedAssetId::Uuid { uuid, .. } => format!("bevy image {}", uuid.hyphenated()),
    }
}

/// The reverse of [`image_name`].
pub(crate) fn named_image(name: &str) -> Option<AssetId<Image>> {
    let id = name.strip_prefix("bevy image ")?;
    match id.parse() {
        Ok(bits) => Some(AssetIndex::from_bits(bits).into()),
        Err(_) => Uuid::parse_str(id).ok().map(AssetId::from),
    }
}

impl From<Value> for GraphValue {
    fn from(value: Value) -> GraphValue {
        match value {
            Value::Boolean(flag) => flag.into(),
            Value::Integer(number) => number.into(),
            Value::Float(number) => number.into(),
            Value::Vector2(vector) => Vec2::from(vector).into(),
            Value::Vector3(vector) => Vec3::from(vector).into(),
            Value::Vector4(vector) => Vec4::from(vector).into(),
            Value::Color3(color) => LinearRgba::from_f32_array_no_alpha(color).into(),
            Value::Color4(color) => LinearRgba::from_f32_array(color).into(),
            Value::String(choice) => choice.as_str().into(),
            other => GraphValue::Other(OpaqueValue(other)),
        }
    }
}

macro_rules! conversions {
    ($($ty:ty => $variant:ident,)*) => {$(
        impl From<$ty> for GraphValue {
            fn from(value: $ty) -> GraphValue {
                GraphValue::$variant(value.into())
            }
        }
    )*};
}

conversions! {
    bool => Boolean,
    i32 => Integer,
    f32 => Float,
    Vec2 => Vector2,
    Vec3 => Vector3,
    Vec4 => Vector4,
    Color => Color,
    LinearRgba => Color,
    Srgba => Color,
    &str => Choice,
    Handle<Image> => Image,
}
