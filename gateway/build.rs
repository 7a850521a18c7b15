//! The pages and the API's text are embedded, so a change to them is a change to the crate.

fn main() {
    println!("cargo::rerun-if-changed=web");
    println!("cargo::rerun-if-changed=src/openapi/text");
}
