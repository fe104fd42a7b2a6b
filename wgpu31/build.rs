//! Tells the back end's source which version of wgpu it is built on.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(wgpu31)");
    println!("cargo::rustc-cfg=wgpu31");
}
