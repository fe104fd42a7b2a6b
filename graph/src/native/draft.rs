//! Reads a file for an editor, which must show a graph that has errors too.

use std::path::Path;
use std::sync::{Arc, Mutex};

use crate::{Document, Graph, Loader, NodeDef, Request};

/// All that can be read of a native file. A node that cannot be read is left out, but keeps its name.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Draft {
    /// What [`Loader::load_bytes`] gives.
    pub document: Document,
    /// The graph. An instance has none, nor has text that is not well formed.
    pub graph: Option<Graph>,
    /// The file's subgraphs, named by their keys.
    pub subgraphs: Vec<Graph>,
    /// The file's own kinds of node that have no errors, by the `op` that names them.
    pub kinds: Vec<(String, Arc<NodeDef>)>,
}

impl Loader {
    /// As [`load_bytes`](Loader::load_bytes) of a `.mat.toml` file, whatever `path` ends in.
    pub fn draft(&self, path: impl AsRef<Path>, text: &str) -> Draft {
        let mut request = Request::new(self, path.as_ref(), text.as_bytes(), None, None);
        request.draft = Some(Mutex::default());
        let document = self.run_as(&super::load_toml, &request);
        let draft = request.draft.and_then(|draft| draft.into_inner().ok()).unwrap_or_default();
        Draft { document, ..draft }
    }
}

impl Request<'_> {
    /// Does nothing unless a draft is wanted.
    pub(super) fn add_to_draft(&self, add: impl FnOnce(&mut Draft)) {
        if let Some(Ok(mut draft)) = self.draft.as_ref().map(Mutex::lock) {
            add(&mut draft);
        }
    }
}
