//! A pack embeds every image. In a reader's pack, a link stands for each image that is yet to be fetched.

/// No image format starts so. The link follows as JSON.
pub(crate) const SIGNATURE: &[u8] = b"matgraph link\n";
