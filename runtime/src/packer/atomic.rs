//! Writes a file in one step.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use matgraph_graph::{Code, Diagnostic};
use tempfile::TempPath;

/// Replaces a file in one step, so that a failure or a kill leaves the old one whole. It makes the
/// folder, follows a link, and keeps the permissions.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    let mut file = Replacement::of(path)?;
    file.write(bytes)?;
    file.finish()
}

/// A new file, which takes the place of an old one once it is whole and on the disk.
pub(super) struct Replacement<'p> {
    /// The path as the user gave it.
    path: &'p Path,
    file: BufWriter<File>,
    /// The real path, without links. A device or a pipe has none, since it must not be replaced and
    /// so is written directly.
    destination: Option<PathBuf>,
    /// The temporary name. Where the system allows, the file has none until it is whole, so that a
    /// killed build leaves nothing behind.
    name: Option<TempPath>,
}

fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(Code::Unreadable, format!("cannot write `{}`: {error}", path.display()))
        .with_help("check the path, its permissions and the free space")
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

impl Replacement<'_> {
    pub(super) fn of(path: &Path) -> Result<Replacement<'_>, Diagnostic> {
        Replacement::open(path).map_err(|error| unwritable(path, &error))
    }

    fn open(path: &Path) -> io::Result<Replacement<'_>> {
        let old = path.metadata().ok();
        let destination = match &old {
            Some(old) if old.is_file() => path.canonicalize()?,
            Some(_) => {
                return Ok(Replacement {
                    path,
                    file: BufWriter::new(File::create(path)?),
                    destination: None,
                    name: None,
                });
            }
            None => std::path::absolute(path)?,
        };
        let folder = folder_of(&destination);
        std::fs::create_dir_all(folder)?;
        let (file, name) = match unnamed::create(folder) {
            Ok(file) => (file, None),
            Err(_) => {
                let (file, name) = tempfile::Builder::new()
                    .make_in(folder, |path| File::create_new(path))?
                    .into_parts();
                (file, Some(name))
            }
        };
        if let Some(old) = old {
            // A file system without permissions has none to keep.
            drop(file.set_permissions(old.permissions()));
        }
        Ok(Replacement { path, file: BufWriter::new(file), destination: Some(destination), name })
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> Result<(), Diagnostic> {
        self.file.write_all(bytes).map_err(|error| unwritable(self.path, &error))
    }

    pub(super) fn finish(self) -> Result<(), Diagnostic> {
        let Replacement { path, file, destination, name } = self;
        let replace = || {
            let file = file.into_inner()?;
            let Some(destination) = destination else { return Ok(()) };
            file.sync_all()?;
            let link = || {
                tempfile::Builder::new()
                    .make_in(folder_of(&destination), |path| unnamed::link(&file, path))
            };
            let mut name = name.map_or_else(|| link().map(|own| own.into_temp_path()), Ok)?;
            // Unlike `persist`, this replaces a file that a running game has open, on Windows too.
            std::fs::rename(&name, &destination)?;
            name.disable_cleanup(true);
            Ok(())
        };
        replace().map_err(|error| unwritable(path, &error))
    }
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, io};

    const OPEN_FILES: &str = "/proc/self/fd";

    pub(super) fn create(folder: &Path) -> io::Result<File> {
        Path::new(OPEN_FILES).metadata()?;
        Ok(rustix::fs::open(
            folder,
            OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC,
            Mode::from(0o666),
        )?
        .into())
    }

    pub(super) fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(
            CWD,
            format!("{OPEN_FILES}/{}", file.as_raw_fd()),
            CWD,
            path,
            AtFlags::SYMLINK_FOLLOW,
        )?)
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::{File, Path, io};

    pub(super) fn create(_folder: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(super) fn link(_file: &File, _path: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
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
