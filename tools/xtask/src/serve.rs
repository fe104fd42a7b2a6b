//! Serves the files of one folder to a browser on this machine.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::Outcome;

const LONGEST_REQUEST: u64 = 64 << 10;
const PATIENCE: Duration = Duration::from_secs(30);

/// With the port 0, the system picks one.
pub fn listen(port: u16) -> Outcome<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
        format!("cannot listen on port {port}: {error}\nhelp: name another, as in `--serve 0`")
    })
}

/// Runs until the process is ended.
pub fn serve(listener: &TcpListener, folder: &Path) -> Outcome {
    let address = listener.local_addr().map_err(|error| error.to_string())?;
    println!("The playground is at http://{address}/ until you press Ctrl+C.");
    std::thread::scope(|scope| {
        for stream in listener.incoming().flatten() {
            // A browser may hang up at any time, which ends only that answer.
            scope.spawn(move || drop(answer(&stream, folder)));
        }
    });
    Ok(())
}

fn answer(mut stream: &TcpStream, folder: &Path) -> io::Result<()> {
    stream.set_read_timeout(Some(PATIENCE))?;
    let mut lines = BufReader::new(stream.take(LONGEST_REQUEST)).lines();
    let request = lines.next().transpose()?.unwrap_or_default();
    // Closing a socket that has unread bytes would discard the answer.
    while lines.next().transpose()?.is_some_and(|header| !header.is_empty()) {}
    let file = file_of(&request).map(|file| folder.join(file));
    let found = file.and_then(|file| Some((media_type(&file), std::fs::read(file).ok()?)));
    let status = if found.is_some() { "200 OK" } else { "404 Not Found" };
    let (kind, body) = found.unwrap_or(("text/plain", b"There is no such file.".to_vec()));
    let head = format!(
        "HTTP/1.1 {status}\r\ncontent-type: {kind}\r\ncontent-length: {}\r\n\
         cache-control: no-cache\r\nconnection: close\r\n\r\n",
        body.len()
    );
    stream.write_all(head.as_bytes())?;
    stream.write_all(&body)
}

/// The playground's names are all plain, so any other is refused and none is decoded.
fn file_of(request: &str) -> Option<PathBuf> {
    let path = request.strip_prefix("GET /")?.split([' ', '?']).next()?;
    let path = if path.is_empty() { "index.html" } else { path };
    let is_plain = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric())
            && part.chars().all(|own| own.is_ascii_alphanumeric() || "._-".contains(own))
    };
    path.split('/').all(is_plain).then(|| path.into())
}

fn media_type(file: &Path) -> &'static str {
    match file.extension().and_then(|ending| ending.to_str()) {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css",
        Some("js") => "text/javascript",
        Some("json") => "application/json",
        Some("wasm") => "application/wasm",
        _ => "application/octet-stream",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_names_only_files_in_the_folder() {
        let file = |path: &str| file_of(&format!("GET {path} HTTP/1.1"));
        assert_eq!(file("/?webgl"), Some("index.html".into()));
        assert_eq!(file("/examples/a_b.mat.toml"), Some("examples/a_b.mat.toml".into()));
        for path in ["/../a", "/a/../../b", "//a", "/%2e%2e/a", "/a\\..\\b", "/c:/a", "a"] {
            assert_eq!(file(path), None, "{path}");
        }
    }
}
