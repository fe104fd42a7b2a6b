//! Writes a file in one step.

use std::io::{self, Write};
use std::path::Path;

use matgraph_graph::{Code, Diagnostic};

/// Replaces a file in one step, so that a failure or a kill leaves the old one whole. It makes the
/// folder, follows a link, and keeps the permissions.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    replace(path, bytes).map_err(|error| {
        Diagnostic::error(Code::Unreadable, format!("cannot write `{}`: {error}", path.display()))
            .with_help("check the path, its permissions and the free space")
    })
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = path.metadata().ok();
    let path = match &old {
        Some(old) if old.is_file() => path.canonicalize()?,
        // A device or a pipe must stay what it is.
        Some(_) => return std::fs::write(path, bytes),
        None => std::path::absolute(path)?,
    };
    let folder = path.parent().unwrap_or(&path);
    std::fs::create_dir_all(folder)?;
    let mut file =
        tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    file.write_all(bytes)?;
    if let Some(old) = old {
        // A file system without permissions has none to keep.
        drop(file.as_file().set_permissions(old.permissions()));
    }
    file.persist(&path).map(drop).map_err(|failure| failure.error)
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_link_a_socket_and_permissions_stay() {
        let folder = tempfile::tempdir().unwrap();
        let [file, link, socket] =
            ["new/file", "link", "socket"].map(|name| folder.path().join(name));
        write_atomically(&file, b"old").unwrap();
        std::fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
        symlink(&file, &link).unwrap();
        write_atomically(&link, b"new").unwrap();
        assert_eq!(std::fs::read(&file).unwrap(), b"new");
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);

        let _listener = std::os::unix::net::UnixListener::bind(&socket).unwrap();
        assert!(write_atomically(&socket, b"new").is_err());
        assert!(socket.metadata().unwrap().file_type().is_socket());
    }
}
