//! A folder of materials, and the command run in it.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub const RAMP: &str = "format = 1
[parameters]
gain = 2
[surface]
model = 'surface_unlit'
emission_color = [1, 0.5, 0]
[outputs]
ramp = 'uv * gain'";
const BLENDED: &str = "format = 1\n[surface]\n[state]\npreset = 'blended'";
const NOISY: &str = r#"<materialx version="1.39">
  <noise2d name="n" type="float"/>
  <gltf_pbr name="s" type="surfaceshader"><input name="roughness" type="float" nodename="n"/></gltf_pbr>
  <surfacematerial name="Noisy" type="material"><input name="surfaceshader" nodename="s"/></surfacematerial>
</materialx>"#;

/// What `RAMP` bakes to, at two by two.
pub const BAKED: [[f32; 4]; 4] =
    [[0.5, 1.5, 0.0, 1.0], [1.5, 1.5, 0.0, 1.0], [0.5, 0.5, 0.0, 1.0], [1.5, 0.5, 0.0, 1.0]];

pub struct Project(pub TempDir);

impl Project {
    pub fn new() -> Project {
        let project = Project(tempfile::tempdir().unwrap());
        project.write("in/ramp.mat.toml", RAMP);
        project.write("in/blended.mat.toml", BLENDED);
        project.write("in/größe 2/noisy.MTLX", NOISY);
        project.write("in/notes.txt", "no material");
        project
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_matgraph"));
        command
            .args(line.split(' '))
            .current_dir(self.0.path())
            .env_remove("MATERIALX_SEARCH_PATH");
        command
    }

    #[track_caller]
    pub fn run(&self, line: &str, status: i32) -> Output {
        let output = self.command(line).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{line}: {}", messages(&output));
        output
    }

    #[track_caller]
    pub fn json(&self, line: &str, status: i32) -> Value {
        serde_json::from_slice(&self.run(line, status).stdout).unwrap()
    }

    pub fn floats(&self, name: &str) -> Vec<f32> {
        npyz::NpyFile::new(&self.read(name)[..]).unwrap().into_vec().unwrap()
    }
}

pub fn messages(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}
