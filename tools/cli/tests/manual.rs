//! Saves the manual's files and runs its commands, as a reader would. Its Rust is in the doc tests.

use std::path::{Path, PathBuf};
use std::process::Command;

/// These wait for a person.
const INTERACTIVE: [&str; 2] = ["edit", "watch"];

/// What the project file on the page about shipping refers to.
const GAME: [(&str, &str); 2] = [
    ("materials/world/rock.mat.toml", "format = 1\nname = 'Rock'\nswitches = { mossy = false, wet = false }\nsurface = {}"),
    (
        "shaders/forward.wgsl",
        "#include \"matgraph/fullscreen\"
        @fragment fn shade(s: MgScreen) -> @location(0) vec4f { return mg_surface(s.material, mg_point()).base_color.rgbb; }",
    ),
];

fn project() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The README is first.
fn pages() -> Vec<(PathBuf, String)> {
    let docs =
        std::fs::read_dir(project().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = [project().join("README.md"), project().join("CHANGELOG.md")]
        .into_iter()
        .chain(docs.filter(|path| path.extension() == Some("md".as_ref())));
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn every_file_loads_and_every_command_succeeds() {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, text: &str| {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    };
    for (name, text) in GAME.iter() {
        save(name, text);
    }

    let (pages, mut lines) = (pages(), vec!["build", "check ."]);
    let blocks = pages.iter().flat_map(|page| page.1.split("```").skip(1).step_by(2));
    for (number, (language, text)) in blocks.filter_map(|block| block.split_once('\n')).enumerate()
    {
        let first = text.lines().next().unwrap_or_default().trim_start_matches(['#', '/', ' ']);
        match language {
            "toml" | "wgsl" if first.ends_with(&format!(".{language}")) => save(first, text),
            // A part of a material.
            "toml" => {
                let head = if text.contains("format = 1") { "" } else { "format = 1\n" };
                let tail = if text.contains("[surface]") || text.contains("parent =") {
                    ""
                } else {
                    "[surface]"
                };
                save(&format!("{number}.mat.toml"), &format!("{head}{text}{tail}"));
            }
            "sh" => lines.extend(
                text.lines().filter_map(|line| line.strip_prefix("matgraph ")?.split(" #").next()),
            ),
            _ => {}
        }
    }

    assert!(lines.len() > 10, "{lines:?}");
    for line in
        lines.into_iter().filter(|line| !INTERACTIVE.iter().any(|name| line.starts_with(name)))
    {
        let word = |word: &str| {
            if word.starts_with("examples/") { project().join(word) } else { word.into() }
        };
        let mut command = Command::new(env!("CARGO_BIN_EXE_matgraph"));
        let done = command
            .args(line.split_whitespace().map(word))
            .current_dir(folder.path())
            .output()
            .unwrap();
        assert!(
            done.status.success(),
            "matgraph {line}: {}",
            String::from_utf8_lossy(&done.stderr)
        );
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let kept = heading
            .trim_start_matches('#')
            .trim()
            .chars()
            .filter(|&letter| letter.is_alphanumeric() || " -_".contains(letter));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    for (page, text) in pages() {
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || {
                std::fs::read_to_string(&path)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(
                path.exists() && (heading.is_empty() || has_heading()),
                "{}: {link}",
                page.display()
            );
        }
    }
}

#[test]
fn the_worked_example_quotes_real_output() {
    let page = std::fs::read_to_string(project().join("docs/worked-example.md")).unwrap();
    let blocks = page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    let blocks: Vec<_> = blocks.collect();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("banded.mat.toml"), blocks[0].1).unwrap();
    let done = Command::new(env!("CARGO_BIN_EXE_matgraph"))
        .args(["inspect", "banded.mat.toml", "--show", "preshader,ir,wgsl"])
        .current_dir(folder.path())
        .output()
        .unwrap();
    let output = String::from_utf8(done.stdout).unwrap();

    let listings =
        blocks.iter().filter(|(language, text)| *language == "wgsl" || text.starts_with("v"));
    let quoted = listings.flat_map(|(_, text)| text.lines()).filter(|line| !line.ends_with('…'));
    // Three spaces come before the page's own remark on a line.
    let quoted: Vec<_> = quoted.filter_map(|line| line.trim().split("   ").next()).collect();
    assert!(quoted.len() > 30, "{quoted:?}");
    for line in quoted {
        assert!(output.lines().any(|printed| printed.trim() == line), "{line}");
    }
}
