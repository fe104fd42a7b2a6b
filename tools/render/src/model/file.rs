//! Parses a glTF file. The `gltf` crate keeps no extensions of nodes, and refuses a channel that has
//! no node, so those are read from the JSON first.

use gltf::json::{self, Index, Root, Value, deserialize};

use super::accessor::Outcome;

pub(super) struct File {
    /// Without its materials and their textures, and without the channels that move no node.
    pub(super) root: Root,
    /// The buffer that a GLB file holds.
    pub(super) binary: Option<Vec<u8>>,
    /// By node.
    pub(super) nodes: Vec<NodeExtensions>,
    /// By material: the set of texture coordinates that generated tangents follow.
    pub(super) tangent_sets: Vec<usize>,
    /// By animation: its channels that show and hide nodes.
    pub(super) visibility_channels: Vec<Vec<VisibilityChannel>>,
}

pub(super) struct NodeExtensions {
    /// `KHR_node_visibility`.
    pub(super) is_visible: bool,
    /// `EXT_mesh_gpu_instancing`: the accessors of the translations, the rotations and the scales.
    pub(super) instances: [Option<Index<json::Accessor>>; 3],
}

pub(super) struct VisibilityChannel {
    pub(super) node: Index<json::Node>,
    pub(super) sampler: Index<json::animation::Sampler>,
}

impl File {
    pub(super) fn parse(bytes: &[u8]) -> Outcome<File> {
        let (text, binary) = if bytes.starts_with(b"glTF") {
            let glb = gltf::Glb::from_slice(bytes).map_err(|error| error.to_string())?;
            (glb.json, glb.bin.map(Vec::from))
        } else {
            (bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).into(), None)
        };
        // Some exporters pad with zeros, where the specification asks for spaces.
        let end = text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        let mut value: Value =
            deserialize::from_slice(&text[..end]).map_err(|error| error.to_string())?;
        let nodes = list(&value["nodes"]).iter().map(NodeExtensions::read).collect();
        let tangent_sets = list(&value["materials"]).iter().map(tangent_set).collect();
        let animations = value.get_mut("animations").and_then(Value::as_array_mut);
        let visibility_channels = animations.into_iter().flatten().map(resolve_pointers).collect();
        if let Some(lists) = value.as_object_mut() {
            lists.retain(|key, _| {
                !["materials", "textures", "samplers", "images"].contains(&key.as_str())
            });
        }
        let root = deserialize::from_value(value).map_err(|error| error.to_string())?;
        Ok(File { root, binary, nodes, tangent_sets, visibility_channels })
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn index<T>(value: &Value) -> Option<Index<T>> {
    Some(Index::new(value.as_u64()?.try_into().unwrap_or(u32::MAX)))
}

impl NodeExtensions {
    fn read(node: &Value) -> NodeExtensions {
        let extensions = &node["extensions"];
        let attributes = &extensions["EXT_mesh_gpu_instancing"]["attributes"];
        NodeExtensions {
            is_visible: extensions["KHR_node_visibility"]["visible"] != false,
            instances: ["TRANSLATION", "ROTATION", "SCALE"].map(|name| index(&attributes[name])),
        }
    }
}

/// The set of the first of a material's textures that holds directions. A texture transform can
/// replace a texture's own set.
fn tangent_set(material: &Value) -> usize {
    let extensions = &material["extensions"];
    let textures = [
        &material["normalTexture"],
        &extensions["KHR_materials_clearcoat"]["clearcoatNormalTexture"],
        &extensions["KHR_materials_anisotropy"]["anisotropyTexture"],
    ];
    let set = textures.into_iter().find(|texture| texture.is_object()).and_then(|texture| {
        let replaced = texture["extensions"]["KHR_texture_transform"]["texCoord"].as_u64();
        replaced.or(texture["texCoord"].as_u64())
    });
    set.unwrap_or(0) as usize
}

/// Leaves an animation the channels that move nodes, with each `KHR_animation_pointer` to a node
/// written as a plain target. Returns the channels that show and hide nodes.
fn resolve_pointers(animation: &mut Value) -> Vec<VisibilityChannel> {
    let mut visibility = Vec::new();
    let Some(channels) = animation.get_mut("channels").and_then(Value::as_array_mut) else {
        return visibility;
    };
    channels.retain_mut(|channel| {
        let pointer = channel["target"]["extensions"]["KHR_animation_pointer"]["pointer"].as_str();
        let target = pointer.and_then(|pointer| {
            let (node, path) = pointer.strip_prefix("/nodes/")?.split_once('/')?;
            Some((node.parse::<u32>().ok()?, path.to_owned()))
        });
        let Some((node, path)) = target else { return channel["target"]["node"].is_number() };
        if let ("extensions/KHR_node_visibility/visible", Some(sampler)) =
            (path.as_str(), index(&channel["sampler"]))
        {
            visibility.push(VisibilityChannel { node: Index::new(node), sampler });
            return false;
        }
        channel["target"] = Value::from_iter([("node", Value::from(node)), ("path", path.into())]);
        true
    });
    visibility
}
