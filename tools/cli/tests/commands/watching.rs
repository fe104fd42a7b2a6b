//! `watch`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use crate::project::Project;

/// A running `watch`, and the lines of its messages.
struct Watch(Child, Receiver<String>);

impl Watch {
    fn start(project: &Project, line: &str) -> Watch {
        let mut child = project.command(line).stderr(Stdio::piped()).spawn().unwrap();
        let (lines, (sender, receiver)) =
            (BufReader::new(child.stderr.take().unwrap()).lines(), channel());
        std::thread::spawn(move || {
            lines.map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Watch(child, receiver)
    }

    /// The limit is only there so that a failure ends.
    #[track_caller]
    fn wait_for(&self, wanted: &str) {
        while self.1.recv_timeout(Duration::from_secs(300)).expect(wanted) != wanted {}
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        drop((self.0.kill(), self.0.wait()));
    }
}

#[test]
fn a_deleted_file_leaves_the_picture_and_may_come_back() {
    let project = Project::new();
    let unlit = |color: &str| {
        format!("format = 1\n[surface]\nmodel = 'surface_unlit'\nemission_color = {color}")
    };
    project.write("set/red.mat.toml", &unlit("[1, 0, 0]"));
    project.write("named.mat.toml", &unlit("[0, 0, 1]"));
    let watch = Watch::start(&project, "watch set named.mat.toml --size 3 -o out.npy");
    watch.wait_for("watching 2 materials");
    for (deleted, color, left) in [
        ("set/red.mat.toml", "[1, 0, 0]", [0.0, 0.0, 1.0]),
        ("named.mat.toml", "[0, 0, 1]", [1.0, 0.0, 0.0]),
    ] {
        std::fs::remove_file(project.0.path().join(deleted)).unwrap();
        watch.wait_for("watching 1 material");
        assert_eq!(project.floats("out.npy")[16..19], left);
        project.write(deleted, &unlit(color));
        watch.wait_for("watching 2 materials");
    }
}
