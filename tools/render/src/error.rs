//! What can go wrong while drawing.

/// Why a picture was not drawn.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The machine has no usable GPU.
    #[error(
        "there is no graphics adapter ({0}); install your GPU's driver, or software Vulkan: \
         `mesa-vulkan-drivers libvulkan1` on Debian and Ubuntu, `mesa-vulkan-drivers` on Fedora, \
         `vulkan-swrast` on Arch; for OpenGL, Mesa's EGL"
    )]
    NoAdapter(String),
    /// The device stopped answering.
    #[error("the GPU gave no picture: {0}")]
    Device(String),
    /// The picture is empty, or too large for the device.
    #[error("a side of {side} pixels cannot be drawn; this device takes 1 to {limit}")]
    Size {
        /// The side at fault.
        side: u32,
        /// The longest that fits.
        limit: u32,
    },
    /// A model's geometry cannot be read.
    #[error("cannot read the meshes of `{}`: {cause}; export it again, without compression", path.display())]
    Model {
        /// The model's file.
        path: std::path::PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// An environment's image cannot be read.
    #[error("cannot read `{}` as an environment: {cause}; give a latitude-longitude .hdr or .exr file", path.display())]
    Sky {
        /// The image's file.
        path: std::path::PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A scene is not one that can be drawn.
    #[error("cannot draw the scene: {0}")]
    Scene(String),
    /// The library refused.
    #[error(transparent)]
    Library(#[from] matgraph::Error),
    /// A file has faults.
    #[error(transparent)]
    Input(#[from] matgraph::Diagnostics),
}
