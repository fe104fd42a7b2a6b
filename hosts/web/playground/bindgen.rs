//! `bindgen MODULE.wasm FOLDER` does what the `wasm-bindgen` command does, at the library's own version.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, module, folder] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: bindgen MODULE.wasm FOLDER".into());
    };
    wasm_bindgen_cli_support::Bindgen::new().input_path(module).web(true)?.generate(folder)?;
    Ok(())
}
