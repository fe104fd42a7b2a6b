//! Render state. It is set at import or explicitly, never by a change of value.

/// How a material's pixels meet the frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct RenderState {
    /// What opacity does.
    pub preset: Preset,
    /// Whether back faces are drawn.
    pub double_sided: bool,
}

/// What a surface's opacity does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Preset {
    /// It is ignored.
    #[default]
    Opaque,
    /// Pixels below the cutoff are dropped, and the others are opaque.
    Masked,
    /// It blends the pixel over the frame. Depth is not written.
    Blended,
    /// It scales the pixel, which is added to the frame. Depth is not written.
    Additive,
    /// It darkens the frame, and the pixel is added whole. Depth is not written.
    Premultiplied,
}

impl Preset {
    pub(crate) const NAMES: [(Preset, &'static str); 5] = [
        (Preset::Opaque, "opaque"),
        (Preset::Masked, "masked"),
        (Preset::Blended, "blended"),
        (Preset::Additive, "additive"),
        (Preset::Premultiplied, "premultiplied"),
    ];

    /// The name that files use.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    /// Whether the frame shows through, so that objects must be drawn from far to near.
    pub fn is_transparent(self) -> bool {
        !matches!(self, Preset::Opaque | Preset::Masked)
    }
}

impl From<Preset> for RenderState {
    fn from(preset: Preset) -> RenderState {
        RenderState { preset, double_sided: false }
    }
}
