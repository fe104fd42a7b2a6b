//! The wasm modules of the npm package: the store, or a reader that turns files into a pack for it.
//!
//! A module imports nothing. A call is JSON followed by bytes, and so is its reply; `src/wasm.ts` is the other side.

#[cfg(feature = "checker")]
mod adding;
#[cfg(feature = "checker")]
mod drawing;
mod faults;
#[cfg(feature = "checker")]
mod images;
#[cfg(feature = "checker")]
mod library;
mod link;
#[cfg(not(feature = "checker"))]
mod reader;
#[cfg(feature = "checker")]
mod values;

use std::cell::RefCell;

use matgraph_graph::{Code, Diagnostic};
use serde_json::json;

#[cfg(feature = "checker")]
use self::library::Library as Module;
#[cfg(not(feature = "checker"))]
use self::reader::Reader as Module;

thread_local! {
    static MODULE: RefCell<Module> = RefCell::default();
    /// The call, and then its reply.
    static MESSAGE: RefCell<Vec<u8>> = RefCell::default();
}

/// Makes room for a call of so many bytes, and gives its address.
#[allow(unsafe_code)] // Only the name of the export is unsafe.
#[unsafe(no_mangle)]
pub extern "C" fn reserve(length: usize) -> *mut u8 {
    MESSAGE.with_borrow_mut(|message| {
        *message = vec![0; length];
        message.as_mut_ptr()
    })
}

/// Runs the call, and gives the address of its reply, which starts with the lengths of its two parts.
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
pub extern "C" fn call(json_length: usize) -> *const u8 {
    let mut bytes = MESSAGE.take();
    let request = serde_json::from_slice(&bytes[..json_length]).map_err(|error| {
        Diagnostic::error(Code::InvalidValue, format!("an argument does not fit: {error}"))
            .with_help("compare the call with its TypeScript declaration")
            .into()
    });
    bytes.drain(..json_length);
    let outcome =
        request.and_then(|request| MODULE.with_borrow_mut(|own| own.run(request, &mut bytes)));
    let reply = match outcome {
        Ok(value) => json!({ "value": value }),
        Err(errors) => json!({ "errors": faults::describe(&errors) }),
    };
    let reply = reply.to_string().into_bytes();
    let lengths = [reply.len(), bytes.len()].map(|length| (length as u32).to_le_bytes());
    MESSAGE.with_borrow_mut(|message| {
        *message = [lengths.as_flattened(), &reply, &bytes].concat();
        message.as_ptr()
    })
}
