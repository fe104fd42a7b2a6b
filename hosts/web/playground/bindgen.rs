//! `bindgen MODULE.wasm FOLDER` does what the `wasm-bindgen` command does, at the library's own version.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, module, folder] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: bindgen MODULE.wasm FOLDER".into());
    };
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(module).remove_name_section(true).web(true)?.generate(folder)?;
    Ok(())
}
