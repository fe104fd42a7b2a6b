//! The built-in inputs: what expressions name without declaring, and ports read by default.

use crate::Type;

macro_rules! geometry {
    ($($(#[$doc:meta])* $input:ident $name:literal $ty:ident = $node:literal $space:expr;)*) => {
        /// A property of the point that is being shaded.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Geometry {
            $($(#[$doc])* $input,)*
        }

        impl Geometry {
            pub(crate) const ALL: &[Geometry] = &[$(Geometry::$input),*];

            /// The name that expressions use.
            pub fn name(self) -> &'static str {
                match self {
                    $(Geometry::$input => $name,)*
                }
            }

            /// The type of the property.
            pub fn ty(self) -> Type {
                match self {
                    $(Geometry::$input => Type::$ty,)*
                }
            }

            /// The node that reads it, and that node's `space` where it is not the default.
            #[doc(hidden)]
            pub fn node(self) -> (&'static str, Option<&'static str>) {
                match self {
                    $(Geometry::$input => ($node, $space),)*
                }
            }
        }
    };
}

geometry! {
    /// The first set of texture coordinates, with v pointing up.
    Uv "uv" Vector2 = "texcoord" None;
    /// The position in object space.
    Position "position" Vector3 = "position" None;
    /// The normal in object space.
    Normal "normal" Vector3 = "normal" None;
    /// The tangent in object space.
    Tangent "tangent" Vector3 = "tangent" None;
    /// The bitangent in object space.
    Bitangent "bitangent" Vector3 = "bitangent" None;
    /// The position in world space.
    WorldPosition "world_position" Vector3 = "position" Some("world");
    /// The normal in world space.
    WorldNormal "world_normal" Vector3 = "normal" Some("world");
    /// The tangent in world space.
    WorldTangent "world_tangent" Vector3 = "tangent" Some("world");
    /// The bitangent in world space.
    WorldBitangent "world_bitangent" Vector3 = "bitangent" Some("world");
    /// The direction from the camera to the point, in world space.
    ViewDirection "view_direction" Vector3 = "viewdirection" None;
    /// The first vertex colour.
    VertexColor "vertex_color" Color4 = "geomcolor" None;
    /// The camera's position in world space.
    CameraPosition "camera_position" Vector3 = "cameraposition" None;
    /// The pixel's place on the screen, from 0 at the bottom left to 1 at the top right.
    ScreenUv "screen_uv" Vector2 = "screenuv" None;
    /// How far the point is in front of the camera.
    ViewDepth "view_depth" Float = "viewdepth" None;
    /// The host's time, in seconds.
    Time "time" Float = "time" None;
    /// The host's frame number.
    Frame "frame" Float = "frame" None;
}

impl Geometry {
    /// The input that expressions call `name`. MaterialX's `texcoord` means `uv`.
    pub fn from_name(name: &str) -> Option<Geometry> {
        let name = if name == "texcoord" { "uv" } else { name };
        Geometry::ALL.iter().copied().find(|input| input.name() == name)
    }
}
