//! Builds the npm package and the playground into `target/web`, and tests them in a browser.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Outcome, adapter, cargo, root, run, serve, target_directory};

const WASM: &str = "wasm32-unknown-unknown";
const PLAYGROUND: &str = "hosts/web/playground";
/// The folders of `examples` that the playground offers.
const EXAMPLES: [&str; 5] = ["authored", "gallery", "gallery/images", "materials", "post"];
const USUAL_PORT: u16 = 8137;
const USAGE: &str =
    "usage: cargo xtask web [--build | --serve [PORT] | --check | --check-bevy | --measure]";
/// Each is a feature of `hosts/web`, and a file of the package.
const MODULES: [&str; 4] = ["store", "checker", "text", "scenes"];

pub fn main(arguments: &[String]) -> Outcome {
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let mut port = None;
    let steps: &[fn(&Web) -> Outcome] = match arguments[..] {
        [] => &[Web::build_package, Web::build_playground, Web::test, Web::lint_playground],
        ["--build"] => &[Web::build_package, Web::build_playground],
        ["--serve"] | ["--serve", _] => {
            let stated = arguments.get(1).map(|port| port.parse().map_err(|_| USAGE));
            port = Some(stated.transpose()?.unwrap_or(USUAL_PORT));
            &[Web::build_playground]
        }
        ["--check"] => &[Web::check],
        ["--check-bevy"] => &[Web::check_bevy],
        ["--measure"] => &[Web::build_package, Web::build_playground, Web::measure],
        _ => return Err(USAGE.into()),
    };
    // A port that is taken should fail before the build, and not after it.
    let listener = port.map(serve::listen).transpose()?;
    let target = target_directory()?;
    let web = Web { rustc: wasm_compiler(&target)?, folder: target.join("web"), target };
    run(npm().args(["ci", "--silent", "--no-audit", "--no-fund"]))?;
    steps.iter().try_for_each(|step| step(&web))?;
    listener.map_or(Ok(()), |listener| serve::serve(&listener, &web.folder.join("playground")))
}

struct Web {
    target: PathBuf,
    /// Where all of the output goes.
    folder: PathBuf,
    /// One that has the standard library for wasm.
    rustc: PathBuf,
}

impl Web {
    /// What CI runs. Tests in a browser take too long for that.
    fn check(&self) -> Outcome {
        run(npm().args(["run", "--silent", "check"]))?;
        // The playground's lock file goes stale whenever the editor gains a dependency.
        let tree = ["tree", "--locked", "--depth", "0", "--target", WASM, "--manifest-path"];
        run(cargo().args(tree).arg(Path::new(PLAYGROUND).join("Cargo.toml")))?;
        // Without a feature, the crate is a reader that shares the store's dependencies.
        for (workspace, selection) in [
            ("hosts/web", &["--features", "store"][..]),
            ("hosts/web", &[]),
            (".", &["--package", "matgraph-runtime"]),
        ] {
            let mut clippy = self.cargo_for_wasm("clippy", workspace);
            run(clippy.args(selection).args(["--", "-D", "warnings"]))?;
        }
        Ok(())
    }

    /// `check` leaves this out, since the editor's dependencies would triple its time.
    fn lint_playground(&self) -> Outcome {
        for (workspace, selection) in
            [(".", ["--package", "matgraph-editor"]), (PLAYGROUND, ["--workspace", "--lib"])]
        {
            let mut clippy = self.cargo_for_wasm("clippy", workspace);
            run(clippy.args(selection).args(["--", "-D", "warnings"]))?;
        }
        Ok(())
    }

    fn check_bevy(&self) -> Outcome {
        run(self.cargo_for_wasm("check", "hosts/bevy").arg("--ignore-rust-version"))
    }

    fn build_package(&self) -> Outcome {
        let package = self.folder.join("package");
        let dist = package.join("dist");
        // A file whose source is gone must not be packed.
        _ = fs::remove_dir_all(&package);
        run(npm().args(["exec", "--", "tsc", "--outDir"]).arg(&dist))?;
        let optimizer = self.optimizer()?;
        for module in MODULES {
            run(self.cargo_for_wasm("build", "hosts/web").args([
                "--release",
                "--features",
                module,
            ]))?;
            run(Command::new(&optimizer)
                .arg(self.folder.join(format!("cargo/{WASM}/release/matgraph_web.wasm")))
                .args(["-Oz", "--enable-bulk-memory", "--enable-nontrapping-float-to-int"])
                // Brotli finds more repeats when the copies of a generic function stay whole and adjacent.
                .args([
                    "--one-caller-inline-max-function-size=0",
                    "--reorder-functions-by-name",
                    "-o",
                ])
                .arg(dist.join(format!("{module}.wasm"))))?;
        }
        for (from, to) in [
            ("hosts/web/package.json", "package.json"),
            ("docs/web.md", "README.md"),
            ("LICENSE-APACHE", "LICENSE-APACHE"),
            ("LICENSE-MIT", "LICENSE-MIT"),
        ] {
            copy(&root().join(from), &package.join(to))?;
        }
        run(npm().args(["pack", "--silent", "--pack-destination"]).arg(&self.folder).arg(package))
    }

    /// The result is a static site.
    fn build_playground(&self) -> Outcome {
        let site = self.folder.join("playground");
        _ = fs::remove_dir_all(&site);
        run(npm().args(["exec", "--", "tsc", "--project", "playground", "--outDir"]).arg(&site))?;
        // The host of the tests is built with it, so that the two share their dependencies.
        let libraries = ["--release", "--workspace", "--lib"];
        run(self.cargo_for_wasm("build", PLAYGROUND).args(libraries))?;
        self.bind("playground", &site)?;
        copy_files(&root().join(PLAYGROUND).join("static"), &site)?;
        let mut examples = Vec::new();
        for folder in EXAMPLES.map(|folder| format!("examples/{folder}")) {
            let names = copy_files(&root().join(&folder), &site.join(&folder))?;
            examples.extend(names.iter().map(|name| format!("\"{folder}/{name}\"")));
        }
        fs::write(site.join("examples.json"), format!("[{}]", examples.join(",")))
            .map_err(|error| format!("cannot list the examples: {error}"))
    }

    /// Writes a library of the playground's workspace into a folder, with the JavaScript that it needs.
    fn bind(&self, library: &str, folder: &Path) -> Outcome {
        let module = self.folder.join(format!("cargo/{WASM}/release/{library}.wasm"));
        run(self.cargo("run", PLAYGROUND).arg(module).arg(folder))
    }

    fn test(&self) -> Outcome {
        // The pictures to match come from the native command.
        run(cargo().args(["build", "--workspace", "--bin", "matgraph"]))?;
        adapter::ensure(&self.target.join("debug/matgraph"), &adapter::ANY)?;
        // The Rust crates get a host of their own.
        self.bind("wgpu_host", &self.folder.join("wgpu"))?;
        run(npm().args(["test", "--silent"]).env("CARGO_TARGET_DIR", &self.target))
    }

    fn measure(&self) -> Outcome {
        run(npm().args(["run", "--silent", "measure"]).env("CARGO_TARGET_DIR", &self.target))
    }

    fn cargo_for_wasm(&self, task: &str, workspace: &str) -> Command {
        let mut command = self.cargo(task, workspace);
        command.args(["--target", WASM]);
        command
    }

    /// Clippy must be of the compiler's own release.
    fn cargo(&self, task: &str, workspace: &str) -> Command {
        let clippy = self.rustc.with_file_name("cargo-clippy");
        let mut command = match task == "clippy" && clippy.is_absolute() {
            true => Command::new(clippy),
            false => cargo(),
        };
        command.current_dir(root()).env("RUSTC", &self.rustc).args([task, "--locked"]);
        command.arg("--manifest-path").arg(Path::new(workspace).join("Cargo.toml"));
        command.arg("--target-dir").arg(self.folder.join("cargo"));
        command
    }

    fn optimizer(&self) -> Outcome<PathBuf> {
        if succeeds(Command::new("wasm-opt").arg("--version")) {
            return Ok("wasm-opt".into());
        }
        from_conda(&self.target.join("binaryen"), "wasm-opt", &["binaryen"])
            .map_err(|cause| format!("{cause}\nhelp: install Binaryen, which has `wasm-opt`"))
    }
}

fn copy(from: &Path, to: &Path) -> Outcome {
    let copied = fs::copy(from, to).map(drop);
    copied.map_err(|error| format!("cannot copy `{}`: {error}", from.display()))
}

/// Copies the files that lie directly in a folder, but for hidden ones, and gives their names in order.
fn copy_files(from: &Path, to: &Path) -> Outcome<Vec<String>> {
    let entries = fs::create_dir_all(to).and_then(|()| fs::read_dir(from));
    let entries = entries.map_err(|error| format!("cannot copy `{}`: {error}", from.display()))?;
    let files = entries.flatten().filter(|entry| entry.path().is_file());
    let mut names = Vec::from_iter(files.filter_map(|file| file.file_name().into_string().ok()));
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    names.iter().try_for_each(|name| copy(&from.join(name), &to.join(name)))?;
    Ok(names)
}

fn npm() -> Command {
    let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    npm.current_dir(root().join("hosts/web"));
    npm
}

fn succeeds(command: &mut Command) -> bool {
    command.output().is_ok_and(|output| output.status.success())
}

/// rustup may have no source for other targets. conda-forge has the library with the compiler that built it.
fn wasm_compiler(target: &Path) -> Outcome<PathBuf> {
    let folder =
        Command::new("rustc").args(["--print", "target-libdir", "--target", WASM]).output();
    let has_target =
        folder.is_ok_and(|own| Path::new(String::from_utf8_lossy(&own.stdout).trim()).exists());
    let prefix = target.join("wasm");
    if has_target
        || !prefix.exists() && succeeds(Command::new("rustup").args(["target", "add", WASM]))
    {
        return Ok("rustc".into());
    }
    from_conda(&prefix, "rustc", &["rust=1.96.0", "rust-std-wasm32-unknown-unknown=1.96.0"])
        .map_err(|cause| format!("{cause}\nhelp: run `rustup target add {WASM}`"))
}

fn from_conda(prefix: &Path, program: &str, packages: &[&str]) -> Outcome<PathBuf> {
    let program = prefix.join("bin").join(program);
    if !program.exists() {
        let options = ["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"];
        run(Command::new("micromamba").args(options).arg(prefix).args(packages))?;
    }
    Ok(program)
}
