//! What can go wrong in a [`Library`](crate::Library).

use matgraph_graph::{Code, Diagnostic, Diagnostics};

/// Why a call failed. A call that fails changes nothing.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The instance was removed, or the handle is from another library.
    #[error("the instance was removed, or the handle is from another library")]
    StaleHandle,
    /// The material has no parameter or switch of that name, or the handle is another graph's.
    #[error(transparent)]
    NoSuchParameter(Diagnostic),
    /// The parameter has another type.
    #[error(transparent)]
    WrongType(Diagnostic),
    /// The value is not finite, or is none of the switch's choices.
    #[error(transparent)]
    InvalidValue(Diagnostic),
    /// The graph, or the variant that a new value picks, does not compile.
    #[error(transparent)]
    Compile(#[from] Diagnostics),
    /// The pass's WGSL is not valid, or does not fit its descriptor or the device.
    #[error(transparent)]
    Pipeline(Diagnostic),
    /// An instance reads more images than the bind group holds.
    #[error(
        "the material reads {count} images, and the limit is {limit}; \
         pack some into one image, or raise `ShaderOptions::textures`"
    )]
    TooManyImages {
        /// The distinct pairs of an image and a sampler.
        count: usize,
        /// How many fit.
        limit: u32,
    },
    /// The instances' values outgrew the device's largest storage binding.
    #[error(
        "the material table needs {bytes} bytes, and the limit is {limit}; \
         remove instances, or ask for a larger `max_storage_buffer_binding_size`"
    )]
    TableFull {
        /// The size of the table.
        bytes: u64,
        /// The size that fits.
        limit: u64,
    },
}

impl Error {
    /// Classifies the reason for which a parameter refused a value.
    pub(crate) fn refused(reason: Diagnostic) -> Error {
        match reason.code() {
            Code::TypeMismatch => Error::WrongType(reason),
            _ => Error::InvalidValue(reason),
        }
    }
}
