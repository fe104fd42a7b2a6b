//! Render state: how a material's pixels are blended, culled and tested.
//!
//! The state is part of a pipeline. So it is set at import or by an explicit call, and never by a
//! change of value, which must not make anyone wait for a pipeline.

mod numbers;

/// An enum whose variants files name by these words.
macro_rules! named {
    ($($(#[$doc:meta])* $ty:ident { $($(#[$variant_doc:meta])* $variant:ident $name:literal,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[allow(missing_docs)] // Those without a comment are WebGPU's.
        pub enum $ty {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $ty {
            pub(crate) const NAMES: [($ty, &'static str); [$($name),*].len()] = [$(($ty::$variant, $name)),*];

            /// Every variant, for a user interface to offer.
            pub const ALL: &[$ty] = &[$($ty::$variant),*];

            /// The name that files use.
            pub fn name(self) -> &'static str {
                Self::NAMES[self as usize].1
            }
        }
    )*};
}
pub(crate) use named;

/// How a material's pixels meet the frame: a preset, and overrides of its parts.
///
/// A field that is `None` comes from the parent instance, or else from the preset.
///
/// ```
/// use matgraph::state::Cull;
/// use matgraph::{Preset, RenderState};
///
/// let mut leaf = RenderState::from(Preset::Masked);
/// leaf.cull = Some(Cull::None);
/// assert!(RenderState::default().over(leaf).is_double_sided());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct RenderState {
    /// What opacity does. By default, nothing.
    pub preset: Option<Preset>,
    /// Which faces are left out. By default, the back ones.
    pub cull: Option<Cull>,
    /// How the colour joins the frame's.
    pub blend: Option<Blend>,
    /// How the alpha joins the frame's. By default, as the preset has it.
    pub alpha_blend: Option<Blend>,
    /// Which of red, green, blue and alpha are written.
    pub write_mask: Option<[bool; 4]>,
    /// The depth test, in which less is nearer whichever way the host's depth runs.
    pub depth_test: Option<Compare>,
    /// Whether depth is written.
    pub depth_write: Option<bool>,
    /// Moves the depth away from the camera.
    pub depth_bias: Option<DepthBias>,
    /// The stencil test, for passes that have a stencil buffer.
    pub stencil: Option<Stencil>,
    /// Whether opacity picks samples, in passes that have several.
    pub alpha_to_coverage: Option<bool>,
    /// Materials of a higher priority sort later. By default, 0.
    pub priority: Option<i8>,
    /// Whether a G-buffer may hold the material. By default, if it is opaque or masked and has
    /// only the lobes that one holds when it is added.
    pub deferred: Option<bool>,
}

named! {
    /// What a surface's opacity does.
    Preset {
        /// The opacity is ignored.
        Opaque "opaque",
        /// Pixels below the cutoff are dropped, and the others are opaque.
        Masked "masked",
        /// The opacity blends the pixel over the frame. Depth is not written.
        Blended "blended",
        /// The opacity scales the pixel, which is added to the frame. Depth is not written.
        Additive "additive",
        /// The opacity darkens the frame, and the pixel is added whole. Depth is not written.
        Premultiplied "premultiplied",
    }
    /// The faces that are not drawn.
    Cull { Back "back", Front "front", None "none", }
    /// A depth or stencil test.
    Compare {
        Never "never", Less "less", Equal "equal", LessEqual "less_equal",
        Greater "greater", NotEqual "not_equal", GreaterEqual "greater_equal", Always "always",
    }
    /// What one side of a blend is multiplied by.
    BlendFactor {
        Zero "zero", One "one", Src "src", OneMinusSrc "one_minus_src",
        SrcAlpha "src_alpha", OneMinusSrcAlpha "one_minus_src_alpha",
        Dst "dst", OneMinusDst "one_minus_dst", DstAlpha "dst_alpha", OneMinusDstAlpha "one_minus_dst_alpha",
    }
    /// How the two sides of a blend are joined.
    BlendOperation { Add "add", Subtract "subtract", ReverseSubtract "reverse_subtract", Min "min", Max "max", }
    /// What a pixel does to the stencil buffer.
    StencilOperation {
        Keep "keep", Zero "zero", Replace "replace", Invert "invert",
        IncrementClamp "increment_clamp", DecrementClamp "decrement_clamp",
        IncrementWrap "increment_wrap", DecrementWrap "decrement_wrap",
    }
}

/// `operation(pixel * source, frame * destination)`. `Min` and `Max` ignore the factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Blend {
    pub source: BlendFactor,
    pub destination: BlendFactor,
    pub operation: BlendOperation,
}

impl Blend {
    /// The sum of both sides.
    pub const fn new(source: BlendFactor, destination: BlendFactor) -> Blend {
        Blend { source, destination, operation: BlendOperation::Add }
    }
}

/// A shift of depth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DepthBias {
    constant: i32,
    slope_bits: u32,
}

impl DepthBias {
    /// A bias of `constant` times the depth format's smallest step, plus `slope` times the depth's
    /// change over a pixel.
    pub fn new(constant: i32, slope: f32) -> DepthBias {
        DepthBias { constant, slope_bits: if slope.is_normal() { slope.to_bits() } else { 0 } }
    }

    /// The constant part and the slope.
    pub fn parts(self) -> (i32, f32) {
        (self.constant, f32::from_bits(self.slope_bits))
    }
}

/// The stencil test of both faces. The default passes, and writes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Stencil {
    /// Compares `reference` with the buffer.
    pub compare: Compare,
    /// The value to compare with. It is set for each draw, and is no part of a pipeline.
    pub reference: u8,
    /// What happens where both the stencil test and the depth test pass.
    pub pass: StencilOperation,
    /// What happens where the stencil test fails.
    pub fail: StencilOperation,
    /// What happens where only the depth test fails.
    pub depth_fail: StencilOperation,
    /// The bits that are compared.
    pub read_mask: u8,
    /// The bits that are written.
    pub write_mask: u8,
}

impl Default for Stencil {
    fn default() -> Stencil {
        let [pass, fail, depth_fail] = [StencilOperation::Keep; 3];
        Stencil {
            compare: Compare::Always,
            reference: 0,
            pass,
            fail,
            depth_fail,
            read_mask: 255,
            write_mask: 255,
        }
    }
}

/// Makes each field of a state from the same field of two others.
macro_rules! each_field {
    (|$a:ident, $b:ident| $value:expr, $first:expr, $second:expr) => {
        each_field!(@ $a $b $value, $first, $second, preset cull blend alpha_blend write_mask
            depth_test depth_write depth_bias stencil alpha_to_coverage priority deferred)
    };
    (@ $a:ident $b:ident $value:expr, $first:expr, $second:expr, $($field:ident)*) => {
        RenderState { $($field: { let ($a, $b) = ($first.$field, $second.$field); $value },)* }
    };
}

impl RenderState {
    /// The preset that applies.
    pub fn preset(&self) -> Preset {
        self.preset.unwrap_or(Preset::Opaque)
    }

    /// Whether both faces are drawn.
    pub fn is_double_sided(&self) -> bool {
        self.cull == Some(Cull::None)
    }

    /// This state, with `parent`'s fields where it has none.
    #[doc(hidden)]
    pub fn over(self, parent: RenderState) -> RenderState {
        each_field!(|own, inherited| own.or(inherited), self, parent)
    }

    /// The fields in which this state differs from `other`.
    #[doc(hidden)]
    pub fn apart_from(self, other: RenderState) -> RenderState {
        each_field!(|own, other| own.filter(|_| own != other), self, other)
    }

    /// The state that an importer gives, which sets only the fields that differ from the default.
    pub(crate) fn plain(preset: Preset, is_double_sided: bool) -> RenderState {
        let preset = (preset != Preset::Opaque).then_some(preset);
        RenderState {
            preset,
            cull: is_double_sided.then_some(Cull::None),
            ..RenderState::default()
        }
    }
}

impl Preset {
    /// Whether the frame shows through, so that objects must be drawn from far to near.
    pub fn is_transparent(self) -> bool {
        !matches!(self, Preset::Opaque | Preset::Masked)
    }
}

impl From<Preset> for RenderState {
    fn from(preset: Preset) -> RenderState {
        RenderState { preset: Some(preset), ..RenderState::default() }
    }
}
