//! Colours and their encodings. Graphs work in linear Rec. 709.

/// A linear Rec. 709 colour. Each constructor states the encoding of its numbers.
///
/// ```
/// use matgraph::Color;
///
/// let [grey, ..] = Color::srgb(0.5, 0.5, 0.5).to_array();
/// assert!((grey - 0.214).abs() < 1e-3);
/// assert_eq!(Color::linear(1.0, 0.5, 0.0).with_alpha(0.25).to_array(), [1.0, 0.5, 0.0, 0.25]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Color([f32; 3]);

/// A linear Rec. 709 colour and its alpha.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rgba([f32; 4]);

impl Color {
    /// A colour from linear components.
    pub const fn linear(red: f32, green: f32, blue: f32) -> Color {
        Color([red, green, blue])
    }

    /// A colour from sRGB components between 0 and 1, as a colour picker shows them.
    pub fn srgb(red: f32, green: f32, blue: f32) -> Color {
        Color(ColorSpace::Srgb.to_linear([red, green, blue]))
    }

    /// Adds an alpha.
    pub const fn with_alpha(self, alpha: f32) -> Rgba {
        Rgba([self.0[0], self.0[1], self.0[2], alpha])
    }

    /// The linear components.
    pub const fn to_array(self) -> [f32; 3] {
        self.0
    }
}

impl Rgba {
    /// The linear components, then the alpha.
    pub const fn to_array(self) -> [f32; 4] {
        self.0
    }
}

/// How the numbers in an image or a file encode a colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ColorSpace {
    /// Linear Rec. 709, or data that is no colour.
    Linear,
    /// sRGB.
    Srgb,
    /// Rec. 709 primaries, gamma 1.8.
    Gamma18,
    /// Rec. 709 primaries, gamma 2.2.
    Gamma22,
    /// Rec. 709 primaries, gamma 2.4.
    Rec709Display,
    /// Linear AP1.
    AcesCg,
    /// AP1 primaries, gamma 2.2.
    Gamma22Ap1,
    /// Adobe RGB (1998).
    AdobeRgb,
    /// Linear Adobe RGB.
    LinearAdobeRgb,
    /// Display P3.
    DisplayP3,
    /// Linear Display P3.
    LinearDisplayP3,
    /// AP1 primaries, gamma 1.8.
    Gamma18Ap1,
    /// AP1 primaries, with sRGB's curve.
    SrgbAp1,
    /// Linear AP0, which is ACES2065-1.
    Aces2065,
    /// Linear Rec. 2020.
    LinearRec2020,
    /// CIE XYZ, with a D65 white.
    CieXyz,
}

/// The curve between stored and linear values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Transfer {
    Linear,
    Srgb,
    Gamma18,
    Gamma22,
    Gamma24,
    AdobeRgb,
}

/// The chromaticities of red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Primaries {
    Rec709,
    Ap1,
    AdobeRgb,
    DisplayP3,
    Ap0,
    Rec2020,
    CieXyz,
}

/// MaterialX's name for each space, then other names that exporters write.
const NAMES: [(ColorSpace, &[&str]); 16] = [
    (
        ColorSpace::Linear,
        &[
            "lin_rec709",
            "lin_rec709_scene",
            "lin_srgb",
            "linear",
            "none",
            "raw",
            "data",
            "Non-Color",
            "Linear Rec.709",
            "",
            "Utility - Raw",
            "Utility - Linear - sRGB",
            "Linear Rec.709 (sRGB)",
            "scene-linear Rec.709-sRGB",
        ],
    ),
    (
        ColorSpace::Srgb,
        &[
            "srgb_texture",
            "srgb_rec709_scene",
            "srgb_tx",
            "srgb",
            "sRGB - Texture",
            "Utility - sRGB - Texture",
            "sRGB Encoded Rec.709 (sRGB)",
        ],
    ),
    (
        ColorSpace::Gamma18,
        &[
            "g18_rec709",
            "g18_rec709_scene",
            "g18_rec709_tx",
            "gamma18",
            "Gamma 1.8 Encoded Rec.709",
        ],
    ),
    (
        ColorSpace::Gamma22,
        &[
            "g22_rec709",
            "g22_rec709_scene",
            "g22_rec709_tx",
            "gamma22",
            "Gamma 2.2 Encoded Rec.709",
        ],
    ),
    (
        ColorSpace::Rec709Display,
        &[
            "rec709_display",
            "g24_rec709",
            "g24_rec709_scene",
            "g24_rec709_tx",
            "gamma24",
            "Gamma 2.4 Encoded Rec.709",
        ],
    ),
    (ColorSpace::AcesCg, &["acescg", "lin_ap1", "lin_ap1_scene", "ACES - ACEScg"]),
    (ColorSpace::Gamma22Ap1, &["g22_ap1", "g22_ap1_scene", "g22_ap1_tx", "Gamma 2.2 Encoded AP1"]),
    (ColorSpace::AdobeRgb, &["adobergb", "g22_adobergb_scene", "Gamma 2.2 Encoded AdobeRGB"]),
    (ColorSpace::LinearAdobeRgb, &["lin_adobergb", "lin_adobergb_scene", "Linear AdobeRGB"]),
    (ColorSpace::DisplayP3, &["srgb_displayp3", "srgb_p3d65_scene", "sRGB Encoded P3-D65"]),
    (
        ColorSpace::LinearDisplayP3,
        &["lin_displayp3", "lin_p3d65_scene", "lin_p3d65", "Linear P3-D65"],
    ),
    (ColorSpace::Gamma18Ap1, &["g18_ap1", "g18_ap1_scene", "g18_ap1_tx"]),
    (ColorSpace::SrgbAp1, &["srgb_ap1_scene", "srgb_ap1", "srgb_ap1_tx", "sRGB Encoded AP1"]),
    (ColorSpace::Aces2065, &["lin_ap0_scene", "lin_ap0", "ACES2065-1", "ACES - ACES2065-1"]),
    (ColorSpace::LinearRec2020, &["lin_rec2020_scene", "lin_rec2020", "Linear Rec.2020"]),
    (
        ColorSpace::CieXyz,
        &["lin_ciexyzd65_scene", "cie_xyz_d65_scene", "CIE XYZ-D65 - Scene-referred"],
    ),
];

impl ColorSpace {
    /// MaterialX's name for the space, which native files use too.
    pub fn name(self) -> &'static str {
        NAMES[self as usize].1[0]
    }

    /// Reads MaterialX's names and their common aliases, in any letter case.
    pub fn from_name(name: &str) -> Option<ColorSpace> {
        let matches = |aliases: &[&str]| aliases.iter().any(|a| a.eq_ignore_ascii_case(name));
        NAMES.iter().find(|entry| matches(entry.1)).map(|entry| entry.0)
    }

    /// Converts a colour in this space to linear Rec. 709.
    pub fn to_linear(self, color: [f32; 3]) -> [f32; 3] {
        let (transfer, primaries) = self.parts();
        primaries.to_rec709(color.map(|channel| transfer.decode(channel)))
    }

    #[doc(hidden)]
    pub fn parts(self) -> (Transfer, Primaries) {
        match self {
            ColorSpace::Linear => (Transfer::Linear, Primaries::Rec709),
            ColorSpace::Srgb => (Transfer::Srgb, Primaries::Rec709),
            ColorSpace::Gamma18 => (Transfer::Gamma18, Primaries::Rec709),
            ColorSpace::Gamma22 => (Transfer::Gamma22, Primaries::Rec709),
            ColorSpace::Rec709Display => (Transfer::Gamma24, Primaries::Rec709),
            ColorSpace::AcesCg => (Transfer::Linear, Primaries::Ap1),
            ColorSpace::Gamma22Ap1 => (Transfer::Gamma22, Primaries::Ap1),
            ColorSpace::AdobeRgb => (Transfer::AdobeRgb, Primaries::AdobeRgb),
            ColorSpace::LinearAdobeRgb => (Transfer::Linear, Primaries::AdobeRgb),
            ColorSpace::DisplayP3 => (Transfer::Srgb, Primaries::DisplayP3),
            ColorSpace::LinearDisplayP3 => (Transfer::Linear, Primaries::DisplayP3),
            ColorSpace::Gamma18Ap1 => (Transfer::Gamma18, Primaries::Ap1),
            ColorSpace::SrgbAp1 => (Transfer::Srgb, Primaries::Ap1),
            ColorSpace::Aces2065 => (Transfer::Linear, Primaries::Ap0),
            ColorSpace::LinearRec2020 => (Transfer::Linear, Primaries::Rec2020),
            ColorSpace::CieXyz => (Transfer::Linear, Primaries::CieXyz),
        }
    }

    /// The [`name`](Self::name) of each space.
    pub fn names() -> impl Iterator<Item = &'static str> {
        NAMES.iter().map(|entry| entry.1[0])
    }
}

impl Transfer {
    /// Every curve, in the order of the enum.
    pub const ALL: [Transfer; 6] =
        [Self::Linear, Self::Srgb, Self::Gamma18, Self::Gamma22, Self::Gamma24, Self::AdobeRgb];

    /// The exponent of the curve.
    pub fn gamma(self) -> f32 {
        match self {
            Transfer::Linear => 1.0,
            Transfer::Gamma18 => 1.8,
            Transfer::Gamma22 => 2.2,
            Transfer::Srgb | Transfer::Gamma24 => 2.4,
            Transfer::AdobeRgb => 563.0 / 256.0,
        }
    }

    /// From a stored value to a linear one.
    pub fn decode(self, stored: f32) -> f32 {
        match self {
            Transfer::Linear => stored,
            Transfer::Srgb if stored <= 0.04045 => stored / 12.92,
            Transfer::Srgb => libm::powf((stored + 0.055) / 1.055, 2.4),
            _ => libm::powf(stored.max(0.0), self.gamma()),
        }
    }

    /// From a linear value to a stored one.
    pub fn encode(self, linear: f32) -> f32 {
        match self {
            Transfer::Linear => linear,
            Transfer::Srgb if linear <= 0.003_130_8 => linear * 12.92,
            Transfer::Srgb => 1.055 * libm::powf(linear, 1.0 / 2.4) - 0.055,
            _ => libm::powf(linear.max(0.0), 1.0 / self.gamma()),
        }
    }
}

impl Primaries {
    /// Every set of primaries, in the order of the enum.
    pub const ALL: [Primaries; 7] = [
        Self::Rec709,
        Self::Ap1,
        Self::AdobeRgb,
        Self::DisplayP3,
        Self::Ap0,
        Self::Rec2020,
        Self::CieXyz,
    ];

    /// Red, green and blue, each in Rec. 709. Bradford's transform adapts the white of ACES.
    pub fn in_rec709(self) -> [[f32; 3]; 3] {
        match self {
            Primaries::Rec709 => [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
            Primaries::Ap1 => [
                [1.705_051, -0.130_256_4, -0.024_003_36],
                [-0.621_792_1, 1.140_804_7, -0.128_968_98],
                [-0.083_258_87, -0.010_548_32, 1.152_972_3],
            ],
            Primaries::AdobeRgb => {
                [[1.398_355_7, 0.0, 0.0], [-0.398_355_7, 1.0, -0.042_929], [0.0, 0.0, 1.042_929]]
            }
            Primaries::DisplayP3 => [
                [1.224_930_3, -0.042_058_68, -0.019_641_28],
                [-0.224_929_7, 1.042_059, -0.078_647_94],
                [0.0, 0.0, 1.098_289_3],
            ],
            Primaries::Ap0 => [
                [2.521_686, -0.276_479_9, -0.015_378_06],
                [-1.134_131, 1.372_719, -0.152_975_34],
                [-0.387_555_2, -0.096_239_17, 1.168_353_4],
            ],
            Primaries::Rec2020 => [
                [1.660_491, -0.124_550_47, -0.018_150_76],
                [-0.587_641_1, 1.132_899_9, -0.100_578_9],
                [-0.072_849_86, -0.008_349_42, 1.118_729_7],
            ],
            Primaries::CieXyz => [
                [3.240_97, -0.969_243_6, 0.055_630_08],
                [-1.537_383_2, 1.875_967_5, -0.203_976_96],
                [-0.498_610_76, 0.041_555_06, 1.056_971_5],
            ],
        }
    }

    /// Converts a linear colour to Rec. 709 primaries.
    pub fn to_rec709(self, color: [f32; 3]) -> [f32; 3] {
        let [red, green, blue] = self.in_rec709();
        [0, 1, 2].map(|i| color[0] * red[i] + color[1] * green[i] + color[2] * blue[i])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_space_keeps_white_and_its_name() {
        for (space, _) in NAMES {
            assert_eq!(ColorSpace::from_name(space.name()), Some(space));
            let d65 = [0.3127 / 0.329, 1.0, 0.3583 / 0.329];
            let white = if space == ColorSpace::CieXyz { d65 } else { [1.0; 3] };
            for channel in space.to_linear(white) {
                assert!((channel - 1.0).abs() < 1e-5, "{space:?}: {channel}");
            }
        }
    }

    #[test]
    fn encoding_undoes_decoding() {
        for transfer in Transfer::ALL {
            for stored in [0.0, 0.02, 0.5, 1.0] {
                assert!((transfer.encode(transfer.decode(stored)) - stored).abs() < 1e-5);
            }
        }
    }
}
