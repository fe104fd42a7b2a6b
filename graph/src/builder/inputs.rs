//! The built-in inputs: what the mesh, the object, the camera and the scene give.

use super::{GraphBuilder, Numeric, Operand, Wire};
use crate::{Color, Geometry, Node, Rgba};

macro_rules! inputs {
    (
        geometry {$($(#[$doc:meta])* $method:ident $geometry:ident $rust:ty;)*}
        nodes {$($(#[$node_doc:meta])* $node_method:ident $op:literal $node_rust:ty;)*}
    ) => {
        impl GraphBuilder {
            $(
                $(#[$doc])*
                pub fn $method(&self) -> Wire<'_, $rust> {
                    self.add(Node::geometry(Geometry::$geometry))
                }
            )*
            $(
                $(#[$node_doc])*
                pub fn $node_method(&self) -> Wire<'_, $node_rust> {
                    self.node($op).out()
                }
            )*
        }

        #[cfg(test)]
        const GEOMETRY: &[(&str, Geometry, crate::Type)] =
            &[$((stringify!($method), Geometry::$geometry, <$rust as crate::ValueType>::TYPE)),*];

        #[cfg(test)]
        const NODES: &[(&str, crate::Type)] = &[$(($op, <$node_rust as crate::ValueType>::TYPE)),*];
    };
}

inputs! {
    geometry {
        /// The first set of texture coordinates, with v pointing up.
        uv Uv [f32; 2];
        /// The position in object space.
        position Position [f32; 3];
        /// The normal in object space.
        normal Normal [f32; 3];
        /// The tangent in object space.
        tangent Tangent [f32; 3];
        /// The bitangent in object space.
        bitangent Bitangent [f32; 3];
        /// The position in world space.
        world_position WorldPosition [f32; 3];
        /// The normal in world space.
        world_normal WorldNormal [f32; 3];
        /// The tangent in world space.
        world_tangent WorldTangent [f32; 3];
        /// The bitangent in world space.
        world_bitangent WorldBitangent [f32; 3];
        /// The direction from the camera to the point, in world space.
        view_direction ViewDirection [f32; 3];
        /// The first vertex colour.
        vertex_color VertexColor Rgba;
        /// The camera's position in world space.
        camera_position CameraPosition [f32; 3];
        /// The pixel's place on the screen, from 0 at the bottom left to 1 at the top right.
        screen_uv ScreenUv [f32; 2];
        /// How far the point is in front of the camera.
        view_depth ViewDepth f32;
        /// The host's time, in seconds.
        time Time f32;
        /// The host's frame number.
        frame Frame f32;
    }
    nodes {
        /// The object's origin in world space.
        object_origin "objectorigin" [f32; 3];
        /// The lengths of the object's axes in world space.
        object_scale "objectscale" [f32; 3];
        /// Whether the front of the triangle is seen.
        front_facing "frontfacing" bool;
        /// The direction towards the light for which the host runs the graph, in world space.
        light_direction "lightdirection" [f32; 3];
        /// That light's irradiance at the point, with its shadow.
        light_color "lightcolor" Color;
    }
}

impl GraphBuilder {
    /// One of four sets of texture coordinates, counted from 0.
    pub fn uv_set(&self, index: i32) -> Wire<'_, [f32; 2]> {
        self.node("texcoord").with("index", index).out()
    }

    /// One of two vertex colours, counted from 0.
    pub fn vertex_color_set(&self, index: i32) -> Wire<'_, Rgba> {
        self.node("geomcolor").with("index", index).out()
    }

    /// A vertex attribute that the host names, or `default` where the mesh has none.
    pub fn attribute<T: Numeric>(
        &self,
        name: &str,
        default: impl Operand<Type = T>,
    ) -> Wire<'_, T> {
        self.node("geompropvalue").with("geomprop", name).with("default", default).out()
    }

    /// The host's picture so far, at a place on the screen.
    pub fn scene_color(&self, screen_uv: impl Operand<Type = [f32; 2]>) -> Wire<'_, Color> {
        self.node("scenecolor").with("texcoord", screen_uv).out()
    }

    /// How far the nearest opaque surface is in front of the camera, at a place on the screen.
    pub fn scene_depth(&self, screen_uv: impl Operand<Type = [f32; 2]>) -> Wire<'_, f32> {
        self.node("scenedepth").with("texcoord", screen_uv).out()
    }

    /// Where the nearest opaque surface is in world space, at a place on the screen.
    pub fn scene_position(&self, screen_uv: impl Operand<Type = [f32; 2]>) -> Wire<'_, [f32; 3]> {
        self.node("sceneposition").with("texcoord", screen_uv).out()
    }
}

#[cfg(test)]
mod tests {
    use super::{GEOMETRY, NODES};
    use crate::{Geometry, NodeDef};

    #[test]
    fn every_built_in_input_has_a_method_of_its_name_and_type() {
        for &input in Geometry::ALL {
            assert!(GEOMETRY.contains(&(input.name(), input, input.ty())), "{input:?}");
        }
    }

    #[test]
    fn every_node_without_ports_has_a_method_of_its_type() {
        // Nodes in a namespace, such as Blender's, are added by name, which keeps the API small.
        let names = NodeDef::builtin_names().filter(|name| !name.contains('.'));
        let defs = names.filter_map(NodeDef::builtin);
        for def in defs.filter(|def| def.ports().is_empty()) {
            let is_geometry = Geometry::ALL.iter().any(|input| input.node().0 == def.name());
            let typed = (def.name(), def.signatures()[0].outputs()[0]);
            assert!(is_geometry || NODES.contains(&typed), "{typed:?}");
        }
    }
}
