//! Finds a graphics adapter, or installs software Vulkan.

use std::path::Path;
use std::process::Command;

use crate::{Outcome, run};

const PACKAGES: [&str; 2] = ["mesa-vulkan-drivers", "libvulkan1"];

/// `matgraph` is the built command. Away from Debian, its message names what to install.
pub fn ensure(matgraph: &Path) -> Outcome {
    match probe(matgraph) {
        Err(_) if Path::new("/etc/debian_version").exists() => {
            eprintln!(
                "There is no graphics adapter. Installing software Vulkan with apt-get: {}",
                PACKAGES.join(" ")
            );
            run(apt_get().arg("update"))?;
            run(apt_get().args(["install", "--yes", "--no-install-recommends"]).args(PACKAGES))?;
            probe(matgraph)
        }
        found => found,
    }
}

fn probe(matgraph: &Path) -> Outcome {
    let output = Command::new(matgraph).arg("adapter").output();
    let output = output.map_err(|error| format!("cannot run `{}`: {error}", matgraph.display()))?;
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
