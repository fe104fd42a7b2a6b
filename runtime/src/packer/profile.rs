//! Which kinds of GPU a pack's images are compressed for.

/// The GPUs that a pack is for. Where a profile has two forms of each image, a device reads only
/// one. A device that has none of the formats gets the texels decoded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Profile {
    /// BC.
    #[default]
    Desktop,
    /// ASTC, and ETC2 for older phones.
    Mobile,
    /// BC and ASTC, one of which every browser with WebGPU has.
    Web,
    /// ASTC alone.
    Astc,
    /// ETC2 alone.
    Etc2,
}

/// A family of compressed formats. The numbers are those that a pack stores.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Family {
    Bc = 1,
    Astc,
    Etc2,
}

impl Profile {
    /// Every profile.
    pub const ALL: &'static [Profile] =
        &[Profile::Desktop, Profile::Mobile, Profile::Web, Profile::Astc, Profile::Etc2];

    /// Its name on the command line and in a project file.
    pub fn name(self) -> &'static str {
        ["desktop", "mobile", "web", "astc", "etc2"][self as usize]
    }

    /// The profile's families, from the best.
    pub(super) fn families(self) -> &'static [Family] {
        match self {
            Profile::Desktop => &[Family::Bc],
            Profile::Mobile => &[Family::Astc, Family::Etc2],
            Profile::Web => &[Family::Bc, Family::Astc],
            Profile::Astc => &[Family::Astc],
            Profile::Etc2 => &[Family::Etc2],
        }
    }
}
