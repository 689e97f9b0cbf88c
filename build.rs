//! Shortens the binary's start on GNU/Linux, which is most of a one-card scan.

use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=startup.ld");
    let is_static = variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    if variable("TARGET").ends_with("linux-gnu") && variable("TARGET") == variable("HOST") && !is_static {
        link_unwinder_statically();
        gather_startup_code();
    }
}

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_default()
}

/// Loading `libgcc_s` is a tenth of a scan.
fn link_unwinder_statically() {
    let Ok(found) = Command::new("cc").arg("-print-file-name=libgcc_eh.a").output() else { return };
    let archive = String::from_utf8_lossy(&found.stdout);
    if Path::new(archive.trim()).is_absolute() {
        println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,{},--no-whole-archive", archive.trim());
    }
}

/// Spread over the binary, that code costs twice the page faults. Only the default linkers read the script.
fn gather_startup_code() {
    let has_other_linker = variable("CARGO_ENCODED_RUSTFLAGS").contains("link")
        || ["RUSTC_LINKER", "MOLD_PATH"].iter().any(|name| !variable(name).is_empty());
    if variable("PROFILE") == "release" && !has_other_linker {
        println!("cargo::rustc-link-arg-bins=-T{}/startup.ld", variable("CARGO_MANIFEST_DIR"));
    }
}
