//! Loads a file in any format, and lists what each of its materials exposes.

use std::process::ExitCode;

use matgraph::compiler::compile;
use matgraph::{Diagnostics, Loader};

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/materials/walnut.mat.toml");

fn main() -> Result<ExitCode, Diagnostics> {
    let path = std::env::args_os().nth(1).unwrap_or(SAMPLE.into());
    let document = Loader::default().load(path);
    // One broken material does not stop the others in its file.
    for diagnostic in document.diagnostics.iter() {
        eprintln!("{diagnostic}\n");
    }
    for material in &document.materials {
        let compiled = compile(material)?;
        println!("{}: program {}", material.name(), compiled.program().key());
        for descriptor in compiled.parameters().filter(|descriptor| descriptor.is_read) {
            let name = &descriptor.parameter.name;
            println!("  {name} = {:?}", material.get(name)?);
        }
    }
    Ok(ExitCode::from(u8::from(document.diagnostics.has_errors())))
}
