//! Finds a graphics adapter, or installs a software one.

use std::path::Path;
use std::process::Command;

use crate::{Outcome, run};

pub struct Backend {
    name: &'static str,
    /// The value of `WGPU_BACKEND` that asks for it.
    variable: Option<&'static str>,
    packages: &'static [&'static str],
}

pub const ANY: Backend =
    Backend { name: "Vulkan", variable: None, packages: &["mesa-vulkan-drivers", "libvulkan1"] };
/// For the tests of the downlevel tier.
pub const GL: Backend = Backend {
    name: "OpenGL",
    variable: Some("gl"),
    packages: &["libegl1", "libegl-mesa0", "libgl1-mesa-dri", "libgles2"],
};

/// `program` looks for an adapter when its argument is `adapter`. Away from Debian, its message names what to install.
pub fn ensure(program: &Path, backend: &Backend) -> Outcome {
    match probe(program, backend) {
        Err(_) if Path::new("/etc/debian_version").exists() => {
            eprintln!(
                "There is no graphics adapter for {0}. Installing software {0} with apt-get: {1}",
                backend.name,
                backend.packages.join(" ")
            );
            run(apt_get().arg("update"))?;
            run(apt_get()
                .args(["install", "--yes", "--no-install-recommends"])
                .args(backend.packages))?;
            probe(program, backend)
        }
        found => found,
    }
}

fn probe(program: &Path, backend: &Backend) -> Outcome {
    let output = Command::new(program)
        .arg("adapter")
        .envs(backend.variable.map(|value| ("WGPU_BACKEND", value)))
        .output();
    let output = output.map_err(|error| format!("cannot run `{}`: {error}", program.display()))?;
    let said = String::from_utf8_lossy(&output.stderr);
    match output.status.success() {
        true => Ok(()),
        false => Err(said.lines().last().unwrap_or_default().trim_start_matches("error: ").into()),
    }
}

fn apt_get() -> Command {
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
    let mut command = Command::new(if is_root { "env" } else { "sudo" });
    command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get"]);
    command
}
