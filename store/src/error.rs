//! What can go wrong in a store or a library.

use matgraph_graph::{Code, Diagnostic, Diagnostics, Severity};

/// Why a call failed. A call that fails changes nothing.
///
/// ```
/// use matgraph::{Code, Error, Loader};
///
/// let error = Error::from(Loader::default().load("absent.mat.toml").into_material().unwrap_err());
/// assert_eq!(error.code(), Code::Unreadable);
/// ```
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The handle's object has been removed, or belongs to another library.
    #[error("what this handle named is gone, or is another library's")]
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
    Pipeline(Diagnostics),
    /// An instance reads more images than the bind group holds.
    #[error(
        "the material reads {count} images, and the limit is {limit}; \
         pack some into one image, use the bindless tier, or ask the device for more textures and samplers"
    )]
    #[non_exhaustive]
    TooManyImages {
        /// The distinct pairs of an image and a sampler.
        count: usize,
        /// How many fit.
        limit: u32,
    },
    /// An instance reads more arrays, cubes, volumes or depth buffers than the bind group holds.
    #[error(
        "the material reads {count} {kind} textures, and the limit is {limit}; join some, or give their nodes one filter and address mode"
    )]
    #[non_exhaustive]
    TooManyOfKind {
        /// `array`, `cube`, `volume` or `depth`.
        kind: &'static str,
        /// The distinct pairs of such an image and a sampler.
        count: usize,
        /// How many fit.
        limit: usize,
    },
    /// The bindless tier's array has no room for an instance's images.
    #[error(
        "the library holds its limit of {limit} images; remove materials, or raise `Options::bindless_images`"
    )]
    #[non_exhaustive]
    ImageArrayFull {
        /// How many fit.
        limit: u32,
    },
    /// The rows of all instances, or the values of one, do not fit in the device's largest binding.
    #[error(
        "one binding of the material table needs {bytes} bytes, and the limit is {limit}; \
         remove instances, shorten arrays, or ask the device for larger limits"
    )]
    #[non_exhaustive]
    TableFull {
        /// The size that is needed.
        bytes: u64,
        /// The size that fits.
        limit: u64,
    },
    /// The device has no memory for a table or a bind group. On DX12, each group of the bindless tier
    /// takes a descriptor for every image that it could hold, from a heap of a million.
    #[error(
        "the device has no room; remove materials, or lower `Options::bindless_images`: {cause}"
    )]
    #[non_exhaustive]
    DeviceRefused {
        /// What wgpu says.
        cause: String,
    },
}

impl Error {
    /// The kind of error. If this holds several diagnostics, it is that of the first error among
    /// them.
    pub fn code(&self) -> Code {
        match self {
            Error::StaleHandle => Code::StaleHandle,
            Error::NoSuchParameter(fault)
            | Error::WrongType(fault)
            | Error::InvalidValue(fault) => fault.code(),
            Error::Compile(faults) | Error::Pipeline(faults) => faults
                .iter()
                .find(|fault| fault.severity() == Severity::Error)
                .map_or(Code::Shader, Diagnostic::code),
            Error::TooManyImages { .. }
            | Error::TooManyOfKind { .. }
            | Error::ImageArrayFull { .. }
            | Error::DeviceRefused { .. }
            | Error::TableFull { .. } => Code::Limit,
        }
    }

    #[doc(hidden)]
    pub fn device_refused(cause: String) -> Error {
        Error::DeviceRefused { cause }
    }

    #[doc(hidden)]
    pub fn into_diagnostics(self) -> Diagnostics {
        match self {
            Error::Compile(faults) | Error::Pipeline(faults) => faults,
            Error::NoSuchParameter(fault)
            | Error::WrongType(fault)
            | Error::InvalidValue(fault) => fault.into(),
            other => Diagnostic::error(other.code(), other.to_string()).into(),
        }
    }

    /// Classifies the reason for which a parameter refused a value.
    pub(crate) fn refused(reason: Diagnostic) -> Error {
        match reason.code() {
            Code::TypeMismatch => Error::WrongType(reason),
            _ => Error::InvalidValue(reason),
        }
    }
}
