//! Generates the gRPC code with protox, so that a build needs no `protoc`.

use std::{env, error::Error, fs, path::PathBuf};

const FILES: &[&str] = &[
    "liaison/artifact/v1/artifact_service.proto",
    "liaison/ask/v1/consent_service.proto",
    "liaison/ask/v1/delivery_service.proto",
    "liaison/ask/v1/directory_service.proto",
    "liaison/ask/v1/event_service.proto",
    "liaison/ask/v1/grant_service.proto",
    "liaison/ask/v1/media_service.proto",
    "liaison/ask/v1/message_service.proto",
    "liaison/ask/v1/passkey_service.proto",
    "liaison/ask/v1/record.proto",
    "liaison/ask/v1/session_service.proto",
    "liaison/conversation/v1/conversation_service.proto",
    "liaison/conversation/v1/event.proto",
    "liaison/conversation/v1/record.proto",
    "liaison/conversation/v1/thread_service.proto",
    "liaison/files/v1/files_service.proto",
    "liaison/identity/v1/identity_service.proto",
    "liaison/platform/v1/bus.proto",
    "liaison/streaming/v1/streaming_service.proto",
    "liaison/worker/v1alpha1/worker_service.proto",
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=liaison");
    let mut compiler = protox::Compiler::new(["."])?;
    compiler.include_imports(true).include_source_info(true).open_files(FILES)?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("descriptors.bin"), compiler.encode_file_descriptor_set())?;
    tonic_prost_build::configure()
        .build_transport(false)
        .bytes(".")
        .codec_path("crate::codec::Codec")
        .include_file("packages.rs")
        .compile_fds(compiler.file_descriptor_set())?;
    Ok(())
}
