//! Reads a material file, and writes what it holds as a pack.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use matgraph_graph::packed::{MaterialFile, PackWriter};
use matgraph_graph::{Loader, Material, Resolver, Texture};
use serde::Deserialize;
use serde_json::json;

use crate::faults::{self, Outcome};
use crate::link;

/// A reader keeps nothing between calls, so that loads can interleave.
#[derive(Default)]
pub(crate) struct Reader {}

/// The bytes of the call are those of the files, in turn.
#[derive(Deserialize)]
pub(crate) struct Request {
    path: String,
    element: Option<String>,
    files: Vec<Answer>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    path: PathBuf,
    length: usize,
    /// Why the file could not be fetched.
    failure: Option<String>,
    is_absent: bool,
}

/// The files so far. For any other, it answers "not yet".
struct Fetched(HashMap<PathBuf, (Answer, Vec<u8>)>);

impl Resolver for Fetched {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let (answer, bytes) = self.0.get(path).ok_or(ErrorKind::WouldBlock)?;
        let kind = if answer.is_absent { ErrorKind::NotFound } else { ErrorKind::Other };
        match &answer.failure {
            Some(cause) => Err(io::Error::new(kind, cause.clone())),
            None => Ok(bytes.clone()),
        }
    }
}

impl Reader {
    pub(crate) fn run(&mut self, request: Request, bytes: &mut Vec<u8>) -> Outcome {
        let mut files = HashMap::new();
        for answer in request.files.into_iter().rev() {
            let own = bytes.split_off(bytes.len().saturating_sub(answer.length));
            files.insert(answer.path.clone(), (answer, own));
        }
        let loader = Loader::new(Arc::new(Fetched(files)));
        let document = match &request.element {
            Some(element) => loader.load_element(&request.path, element),
            None => loader.load(&request.path),
        };
        let pending: Vec<_> = document.pending().map(Path::to_string_lossy).collect();
        if !document.materials.is_empty() {
            write_pack(&request.path, &document.materials, bytes)?;
        }
        Ok(json!({ "pending": pending, "diagnostics": faults::describe(&document.diagnostics) }))
    }
}

fn write_pack(path: &str, materials: &[Material], bytes: &mut Vec<u8>) -> Outcome<()> {
    let (mut writer, mut graphs) = (PackWriter::default(), HashMap::new());
    for material in materials {
        let graph = *graphs
            .entry(Arc::as_ptr(material.graph()))
            .or_insert_with(|| writer.add_graph(material.graph(), &linked));
        writer.add(MaterialFile { path, distinct_path: path }, material, graph, &linked, &linked);
    }
    Ok(writer.finish().layout(&[], u64::MAX)?.write(|part| {
        bytes.extend(part);
        Ok(())
    })?)
}

fn linked(texture: &Texture) -> Texture {
    let has_no_file = texture.is_none() || texture.host_name().is_some();
    if has_no_file || texture.is_embedded() || texture.is_composite() {
        return texture.clone();
    }
    let paths = [texture.path()].into_iter().chain(texture.fallbacks().iter().map(|own| &**own));
    let paths: Vec<_> = paths.map(Path::to_string_lossy).collect();
    let link = json!({ "paths": paths, "followsFile": texture.follows_file() }).to_string();
    Texture::embedded(texture.path(), [link::SIGNATURE, link.as_bytes()].concat())
        .encoded_as(texture)
}
