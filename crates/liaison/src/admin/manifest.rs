//! A backup's manifest: its format and checksums. It is written last.

use std::{fs, io::Read, path::Path};

use anyhow::{Context, Result, ensure};
use aws_lc_rs::digest::{self, SHA256};
use liaison_types::hash;
use serde::{Deserialize, Serialize};

use crate::store::BACKUP_MANIFEST as NAME;

pub const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    /// The release that took it.
    pub version: String,
    pub taken_at: jiff::Timestamp,
    pub database_sha256: String,
    pub files: u64,
    /// One checksum over the keys and contents of all files.
    pub files_sha256: String,
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(NAME);
        let json = fs::read(&path)
            .with_context(|| format!("{} is not a whole backup: cannot read its {NAME}", folder.display()))?;
        let manifest: Self =
            serde_json::from_slice(&json).with_context(|| format!("{} is damaged", path.display()))?;
        ensure!(manifest.format == FORMAT, "the backup needs Liaison {} or later", manifest.version);
        Ok(manifest)
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let path = folder.join(NAME);
        fs::write(&path, serde_json::to_vec_pretty(self)?)
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

pub fn sha256(path: &Path) -> Result<String> {
    let (mut file, mut digest, mut buffer) =
        (fs::File::open(path)?, digest::Context::new(&SHA256), vec![0; 1 << 20]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hash::hex(digest.finish())),
            length => digest.update(&buffer[..length]),
        }
    }
}
