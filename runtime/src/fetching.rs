//! Reads files with a browser's `fetch`.

use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use js_sys::wasm_bindgen::{JsCast, JsValue};
use js_sys::{Function, Promise, Reflect, Uint8Array};
use matgraph_graph::Resolver;
use rustc_hash::FxHashMap;
use wasm_bindgen_futures::{JsFuture, spawn_local};

/// Fetches each path as a URL relative to the page, and answers "not yet" meanwhile. It is the
/// default [resolver](crate::Options::resolver) in a browser. No path can name another server.
#[derive(Clone, Default)]
pub struct FetchResolver {
    answers: Arc<Mutex<FxHashMap<PathBuf, Answer>>>,
}

/// It is `None` while the file is on its way.
type Answer = Option<io::Result<Vec<u8>>>;

matgraph_graph::debug_by_name!(FetchResolver);

impl FetchResolver {
    /// Frees the files that have arrived, and forgets those that have failed. Any that is read again is fetched again.
    pub fn clear(&self) {
        self.answers().retain(|_, answer| answer.is_none());
    }

    fn answers(&self) -> MutexGuard<'_, FxHashMap<PathBuf, Option<io::Result<Vec<u8>>>>> {
        self.answers.lock().expect("nothing panics under the lock")
    }
}

impl Resolver for FetchResolver {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let mut answers = self.answers();
        let answer = answers.entry(path.to_owned()).or_insert_with(|| {
            let (resolver, path) = (self.clone(), path.to_owned());
            spawn_local(async move {
                let answer = fetch(&url_of(&path)).await;
                resolver.answers().insert(path, Some(answer));
            });
            None
        });
        match answer {
            Some(Ok(bytes)) => Ok(bytes.clone()),
            Some(Err(error)) => Err(io::Error::new(error.kind(), error.to_string())),
            None => Err(ErrorKind::WouldBlock.into()),
        }
    }
}

/// Escaping each name keeps it from being a scheme, a host or a query.
fn url_of(path: &Path) -> String {
    let name = |part: Component<'_>| match part {
        Component::RootDir => String::new(),
        other => js_sys::encode_uri_component(&other.as_os_str().to_string_lossy()).into(),
    };
    path.components().map(name).collect::<Vec<_>>().join("/")
}

async fn fetch(url: &str) -> io::Result<Vec<u8>> {
    let refused = |error: JsValue| match error.dyn_ref::<js_sys::Error>() {
        Some(error) => io::Error::other(String::from(error.message())),
        None => io::Error::other("the browser cannot fetch it"),
    };
    // A page and a worker have this function on different kinds of global.
    let global = js_sys::global();
    let call: Function = Reflect::get(&global, &"fetch".into()).map_err(refused)?.unchecked_into();
    let promise: Promise = call.call1(&global, &url.into()).map_err(refused)?.unchecked_into();
    let response: web_sys::Response =
        JsFuture::from(promise).await.map_err(refused)?.unchecked_into();
    let absent = io::Error::new(ErrorKind::NotFound, "there is no such file");
    match response.status() {
        404 | 410 => Err(absent),
        status if !response.ok() => {
            Err(io::Error::other(format!("the server answers with status {status}")))
        }
        _ => {
            let body = JsFuture::from(response.array_buffer().map_err(refused)?);
            let bytes = Uint8Array::new(&body.await.map_err(refused)?).to_vec();
            if is_web_page(&bytes) { Err(absent) } else { Ok(bytes) }
        }
    }
}

/// A development server answers with the site's own page where it has no file, and not with 404.
fn is_web_page(bytes: &[u8]) -> bool {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(64)]).to_lowercase();
    let start = start.trim_start_matches('\u{feff}').trim_start();
    start.starts_with("<!doctype html") || start.starts_with("<html")
}
