//! Turns a material's factors into parameters, and its texture references into image nodes.

use super::Importer;
use super::fields::Object;
use crate::tree::{Reader, Tree};
use crate::{
    ColorSpace, Graph, Input, Node, Parameter, Semantic, Texture, Type, UvTransform, Value,
};

/// The extensions that give a texture its image in another format, the ones that we decode first.
const OTHER_FORMATS: [&str; 4] =
    ["EXT_texture_webp", "KHR_texture_basisu", "MSFT_texture_dds", "EXT_texture_avif"];

/// glTF's numbers for the choices of an `image` node. The first is the default of both.
const ADDRESS_MODES: [(usize, &str); 3] =
    [(10497, "periodic"), (33071, "clamp"), (33648, "mirror")];
const FILTERS: [(usize, &str); 2] = [(9729, "linear"), (9728, "closest")];

/// A material's graph while it is built.
pub(super) struct Wiring<'w, 'a> {
    pub(super) importer: &'w mut Importer<'a>,
    pub(super) graph: Graph,
    /// The group of the parameters that are being added.
    pub(super) group: &'static str,
}

impl Wiring<'_, '_> {
    pub(super) fn add(&mut self, node: Node) -> Input {
        self.graph.add_unnamed(node).into()
    }

    pub(super) fn declare(&mut self, mut parameter: Parameter) -> Input {
        parameter.group = Some(self.group.into());
        self.graph.add_parameter(parameter).expect("glTF's keys differ").into()
    }

    /// The parameter for a number or a colour, named as its key is.
    pub(super) fn factor(
        &mut self,
        owner: Object<'_>,
        key: &str,
        default: impl Into<Value>,
    ) -> Input {
        let value = self.importer.reader.numbers(owner.get(key), default.into());
        self.declare(Parameter::new(key, value))
    }

    /// The parameter for the number `field` of the texture reference `key`.
    pub(super) fn texture_factor(
        &mut self,
        owner: Object<'_>,
        key: &str,
        field: &str,
        name: &str,
    ) -> Input {
        let reader = &mut self.importer.reader;
        let written = reader.object(owner.get(key)).get(field);
        let value = reader.numbers(written, Value::Float(1.0));
        self.declare(Parameter::new(name, value))
    }

    pub(super) fn times(&mut self, factor: Input, other: Option<Input>) -> Input {
        match other {
            Some(other) => {
                self.add(Node::standard("multiply").wired("in1", factor).wired("in2", other))
            }
            None => factor,
        }
    }

    pub(super) fn channel(&mut self, source: &Input, index: i32) -> Input {
        self.add(Node::standard("extract").wired("in", source.clone()).wired("index", index))
    }

    /// A factor from 0 to 1, times one channel of its texture if it has one.
    pub(super) fn scalar(
        &mut self,
        owner: Object<'_>,
        stem: &str,
        default: f32,
        channel: i32,
    ) -> Input {
        let factor = self.factor(owner, &format!("{stem}Factor"), default);
        let texel = self.sample(owner, &format!("{stem}Texture"), Value::Vector4([1.0; 4]));
        let texel = texel.map(|texel| self.channel(&texel, channel));
        self.times(factor, texel)
    }

    /// A linear colour, times its sRGB texture if it has one.
    pub(super) fn color(&mut self, owner: Object<'_>, stem: &str, default: Value) -> Input {
        let white = Value::Float(1.0).convert(default.ty()).expect("a colour can be white");
        let factor = self.factor(owner, &format!("{stem}Factor"), default);
        let texel = self.sample(owner, &format!("{stem}Texture"), white);
        self.times(factor, texel)
    }

    /// The world-space normal of the normal map `{stem}Texture`.
    pub(super) fn normal(&mut self, owner: Object<'_>, stem: &str) -> Option<Input> {
        let key = format!("{stem}Texture");
        let texel = self.sample(owner, &key, Value::Vector3([0.5, 0.5, 1.0]))?;
        let scale = self.texture_factor(owner, &key, "scale", &format!("{stem}Scale"));
        Some(self.add(Node::standard("normalmap").wired("in", texel).wired("scale", scale)))
    }

    /// The texel of the texture reference `key`, with the type of the `default` that stands in
    /// for an absent image.
    pub(super) fn sample(&mut self, owner: Object<'_>, key: &str, default: Value) -> Option<Input> {
        let (root, reader) = (self.importer.root, &mut self.importer.reader);
        let reference =
            reader.object_of(Some(owner.get(key)?), &["index", "texCoord", "scale", "strength"]);
        let index =
            reference.get("index").or_else(|| reader.expected(owner.get(key)?, "an `index`"));
        let (_, texture) = reader.item(root, "textures", index)?;
        let texture = reader.object_of(Some(texture), &["sampler", "source"]);
        let sampler = reader.item(root, "samplers", texture.get("sampler")).map(|item| item.1);
        let sampler = reader.object_of(sampler, &["magFilter", "minFilter", "wrapS", "wrapT"]);
        let [u, v] = ["wrapS", "wrapT"].map(|key| reader.choice(sampler.get(key), &ADDRESS_MODES));
        let filter = reader.choice(sampler.get("magFilter"), &FILTERS);
        let is_color = matches!(default.ty(), Type::Color3 | Type::Color4);
        let image = self.image(texture).with_color_space(if is_color {
            ColorSpace::Srgb
        } else {
            ColorSpace::Linear
        });
        let semantic = key.to_lowercase().ends_with("normaltexture").then_some(Semantic::NormalMap);
        let file = self.declare(Parameter { semantic, ..Parameter::new(key, image) });
        let coordinates = self.coordinates(reference, key);
        let mut node = Node::standard("image")
            .typed(default.ty())
            .wired("default", default)
            .wired("file", file);
        for (port, choice) in [("uaddressmode", u), ("vaddressmode", v), ("filtertype", filter)] {
            if let Some(choice) = choice {
                node = node.wired(port, choice);
            }
        }
        Some(self.add(node.wired("texcoord", coordinates)))
    }

    fn image(&mut self, texture: Object<'_>) -> Texture {
        let reader = &mut self.importer.reader;
        let extensions = reader.extensions(texture, &OTHER_FORMATS);
        let other = || {
            OTHER_FORMATS.iter().find_map(|name| reader.object(extensions.get(name)).get("source"))
        };
        let source = texture.get("source").or_else(other);
        self.importer.image(source)
    }

    fn coordinates(&mut self, reference: Object<'_>, key: &str) -> Input {
        let reader = &mut self.importer.reader;
        let written =
            reader.extensions(reference, &["KHR_texture_transform"]).get("KHR_texture_transform");
        let transform = reader.object_of(written, &["offset", "rotation", "scale", "texCoord"]);
        let set: Option<&Tree> = transform.get("texCoord").or(reference.get("texCoord"));
        let mut uv = Node::standard("texcoord").typed(Type::Vector2);
        if let Some((index @ 1.., set)) = reader.index(set).zip(set) {
            uv = uv.wired("index", index.min(i32::MAX as usize) as i32).at(reader.place(set));
        }
        let (offset, rotation, scale) = reader.transform_parts(transform);
        let uv = self.add(uv);
        if written.is_none() {
            return uv;
        }
        let transform = uv_transform(offset, rotation, scale);
        let transform = self.declare(Parameter::new(&format!("{key}Transform"), transform));
        self.add(Node::standard("transformuv").wired("texcoord", uv).wired("transform", transform))
    }
}

impl Reader<'_> {
    /// The offset, the rotation and the scale of a `KHR_texture_transform`.
    pub(super) fn transform_parts(&mut self, transform: Object<'_>) -> ([f32; 2], f32, [f32; 2]) {
        let mut read = |key: &str, default: Value| self.numbers(transform.get(key), default).row(0);
        let [x, y, ..] = read("offset", Value::Vector2([0.0; 2]));
        let [width, height, ..] = read("scale", Value::Vector2([1.0; 2]));
        ([x, y], read("rotation", Value::Float(0.0))[0], [width, height])
    }
}

/// A `KHR_texture_transform` in our coordinates. glTF's v points down, so its origin is our (0, 1).
pub(super) fn uv_transform(offset: [f32; 2], radians: f32, scale: [f32; 2]) -> UvTransform {
    let (sin, cos) = libm::sincosf(radians);
    let origin = [offset[0] + sin * scale[1], 1.0 - offset[1] - cos * scale[1]];
    UvTransform::new(scale, radians.to_degrees(), origin)
}
