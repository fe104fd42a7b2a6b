//! Holds baked images on disk until the pack is written, so that memory use depends on the largest
//! image and not on all of them.

use std::io::{self, Cursor, Read, Seek, Write};
use std::path::Path;
use std::sync::Arc;

use matgraph_graph::packed::stored::{ImageForm, Part};
use matgraph_graph::packed::{PackedImage, PartFile, parts_of};
use matgraph_graph::{Code, Diagnostic, SeekingFile, Texture};

trait Scratch: Read + Write + Seek + Send {}

impl<F: Read + Write + Seek + Send> Scratch for F {}

pub(super) struct Spool {
    file: Arc<SeekingFile<Box<dyn Scratch>>>,
    parts: Arc<PartFile>,
}

fn unwritable(error: &io::Error) -> Diagnostic {
    Diagnostic::error(Code::Unreadable, format!("cannot write a temporary file: {error}"))
        .with_help("check the free space, and the permissions of the output's folder")
}

impl Spool {
    fn new(file: impl Scratch + 'static) -> Spool {
        let file = Arc::new(SeekingFile::new(Box::new(file) as Box<dyn Scratch>));
        Spool { parts: PartFile::new("a temporary file".as_ref(), file.clone()).into(), file }
    }

    pub(super) fn in_memory() -> Spool {
        Spool::new(Cursor::new(Vec::new()))
    }

    /// Makes a file without a name, on the output's disk if possible, since the system's temporary
    /// folder may be in memory.
    pub(super) fn beside(output: &Path) -> Result<Spool, Diagnostic> {
        let output = std::path::absolute(output).map_err(|error| unwritable(&error))?;
        let folder = output.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(&output);
        let file = tempfile::tempfile_in(folder).or_else(|_| tempfile::tempfile());
        file.map(Spool::new).map_err(|error| unwritable(&error))
    }

    /// Keeps a KTX2 file, and gives its parts.
    pub(super) fn add(
        &self,
        bytes: &[u8],
        cuts: &[usize],
        most_bytes: u64,
    ) -> Result<Vec<Part>, Diagnostic> {
        let start = self.file.append(bytes).map_err(|error| unwritable(&error))?;
        Ok(parts_of(bytes, start, cuts, most_bytes))
    }

    pub(super) fn texture(&self, name: &str, forms: Vec<ImageForm>) -> Texture {
        PackedImage::texture(name, self.parts.clone(), forms)
    }
}
