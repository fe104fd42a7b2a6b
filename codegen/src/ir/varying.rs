//! The inputs of a program.

/// An input that comes from the host's `MgPoint` or from its pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub(crate) enum Varying {
    Position,
    Normal,
    Tangent,
    /// 1 on front faces, and -1 on back ones.
    Facing,
    CameraPosition,
    Uv(u8),
    Color(u8),
    /// An axis of the object, or its origin.
    ToWorld(u8),
    ToObject(u8),
    ScreenUv,
    ViewDepth,
    Attribute(u8),
    Object(u8),
    /// A feature of the host's. Like the shading path, it becomes a constant once the pass is
    /// known.
    Feature(u8),
    Path,
    /// Which of a material's extra passes is drawn, from 1.
    ExtraPass,
    /// A column of the matrix from clip space to world space.
    FromClip(u8),
    Pixel,
    LightDirection,
    LightColor,
    /// The position, taken into object space. It is one input so that the vertex stage can work it out.
    ObjectPosition,
    /// The position in the rest pose. Its w is 1 if the host gives it, and 0 otherwise.
    RestPosition,
    /// The normal in the rest pose, or zero if the host gives none.
    RestNormal,
    /// The factor of gradients that applies the host's mip bias.
    MipScale,
    /// The place within the mesh's bounds. Its w is 1 where the host gives it, and else 0.
    BoundsPosition,
    /// 1 where the host's z axis points up, and 0 where its y axis does.
    IsZUp,
}

impl Varying {
    pub(crate) const UV_SETS: u8 = 4;
    pub(crate) const COLOR_SETS: u8 = 2;
    /// How many named attributes there are, and how many object values.
    pub(crate) const NAMED: u8 = matgraph_graph::limits::NAMED_VALUES as u8;

    /// Every input but the features.
    pub(crate) fn all() -> impl Iterator<Item = Varying> {
        use Varying::*;
        let sets = |make: fn(u8) -> Varying, count: u8| (0..count).map(make);
        #[rustfmt::skip]
        let plain = [
            Position, Normal, Tangent, Facing, CameraPosition, ScreenUv, ViewDepth, Path, ExtraPass, Pixel,
            LightDirection, LightColor, ObjectPosition, RestPosition, RestNormal, MipScale,
        ];
        (plain.into_iter().chain(sets(Uv, Self::UV_SETS)).chain(sets(Color, Self::COLOR_SETS)))
            .chain([ToWorld, ToObject, FromClip].into_iter().flat_map(move |make| sets(make, 4)))
            .chain([Attribute, Object].into_iter().flat_map(move |make| sets(make, Self::NAMED)))
            .chain([BoundsPosition, IsZUp])
    }

    pub(crate) fn width(self) -> usize {
        match self {
            Self::Facing | Self::ViewDepth | Self::Feature(_) | Self::Path | Self::ExtraPass => 1,
            Self::Uv(_) | Self::ScreenUv | Self::Pixel => 2,
            Self::MipScale | Self::IsZUp => 1,
            Self::LightDirection | Self::LightColor | Self::ObjectPosition | Self::RestNormal => 3,
            Self::FromClip(_) | Self::RestPosition | Self::BoundsPosition => 4,
            Self::Position
            | Self::Normal
            | Self::CameraPosition
            | Self::ToWorld(_)
            | Self::ToObject(_) => 3,
            Self::Tangent | Self::Color(_) | Self::Attribute(_) | Self::Object(_) => 4,
        }
    }

    /// Whether the input can differ between the pixels of one triangle.
    pub(crate) fn is_interpolated(self) -> bool {
        use Varying::*;
        matches!(
            self,
            Position
                | Normal
                | Tangent
                | Uv(_)
                | Color(_)
                | Attribute(_)
                | ScreenUv
                | ViewDepth
                | Pixel
                | ObjectPosition
                | RestPosition
                | RestNormal
                | BoundsPosition
        )
    }

    pub(super) fn code(self) -> [u32; 2] {
        let (kind, index) = match self {
            Self::Position => (0, 0),
            Self::Normal => (1, 0),
            Self::Tangent => (2, 0),
            Self::Facing => (3, 0),
            Self::CameraPosition => (4, 0),
            Self::Uv(set) => (5, set),
            Self::Color(set) => (6, set),
            Self::ToWorld(row) => (7, row),
            Self::ToObject(row) => (8, row),
            Self::ScreenUv => (9, 0),
            Self::ViewDepth => (10, 0),
            Self::Attribute(index) => (11, index),
            Self::Object(index) => (12, index),
            Self::Feature(index) => (13, index),
            Self::Path => (14, 0),
            Self::ExtraPass => (15, 0),
            Self::FromClip(column) => (16, column),
            Self::Pixel => (17, 0),
            Self::LightDirection => (18, 0),
            Self::LightColor => (19, 0),
            Self::ObjectPosition => (20, 0),
            Self::RestPosition => (21, 0),
            Self::RestNormal => (22, 0),
            Self::MipScale => (23, 0),
            Self::BoundsPosition => (24, 0),
            Self::IsZUp => (25, 0),
        };
        [kind, index.into()]
    }
}
