//! The identity of a SQLite file. Its path and its device are no part of it, since a rename or a remount changes those.

use std::{fs, path::Path, time::UNIX_EPOCH};

use super::Provenance;
use crate::{
    args,
    db::{Conn, Result, Tx, generation, sqlite::Connection},
};

pub struct Facts {
    inode: String,
    /// Not every file system keeps it.
    born_at: Option<i64>,
    /// The highest that the folder has seen.
    generation: i64,
}

impl Facts {
    pub fn of(file: &Path) -> Result<Self> {
        let metadata = fs::metadata(file)?;
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(&metadata).to_string();
        #[cfg(not(unix))]
        let inode = String::new();
        let age = metadata.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let born_at = age.and_then(|age| age.as_micros().try_into().ok()).filter(|micros| *micros > 0);
        Ok(Self { inode, born_at, generation: generation::read_marker(file)? })
    }

    pub async fn compare(&self, conn: &mut Conn) -> Result<Provenance> {
        let sql = "SELECT user_version <> 0 AS is_moved,
                       EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'database_identity') AS has_table
                   FROM pragma_user_version";
        let header = conn.one(sql, &[]).await?;
        if header.get("is_moved")? {
            return Ok(Provenance::Moved);
        }
        let mut record = None;
        if header.get("has_table")? {
            record =
                conn.optional("SELECT fingerprint, born_at, generation FROM database_identity", &[]).await?;
        }
        let generation: i64 = record.as_ref().map_or(Ok(0), |record| record.get("generation"))?;
        Ok(match record {
            _ if generation < self.generation => Provenance::RolledBack,
            None => Provenance::Unrecorded,
            Some(record)
                if self.is_file(&record.get::<String>("fingerprint")?, record.get_optional("born_at")?) =>
            {
                Provenance::Original
            }
            Some(_) => Provenance::Copied,
        })
    }

    /// An inode alone is weak: a new file can get a deleted one's, and some mounts number their files anew each time.
    /// On Linux no program can set a time of birth, so there that is enough.
    fn is_file(&self, inode: &str, born_at: Option<i64>) -> bool {
        match self.born_at.zip(born_at) {
            Some((now, then)) => now == then && (cfg!(target_os = "linux") || self.inode == inode),
            None => self.inode == inode,
        }
    }

    pub async fn record(&self, tx: &mut Tx) -> Result<()> {
        let sql = "INSERT INTO database_identity (id, fingerprint, born_at, generation) VALUES (1, $1, $2, $3)
                   ON CONFLICT (id) DO UPDATE SET fingerprint = $1, born_at = $2, generation = MAX(generation, $3)";
        tx.execute(sql, args![&self.inode, self.born_at, self.generation]).await?;
        tx.execute("PRAGMA user_version = 0", &[]).await.map(drop)
    }
}

/// The mark is in the file's header, so it needs no migration, and every copy of the file has it.
pub fn mark_moved(file: &Path) -> Result<()> {
    Connection::writer(file)?.script("PRAGMA user_version = 1")?;
    // Otherwise a copy from just before the move could be written over it unnoticed.
    Ok(generation::write_marker(file, generation::read_marker(file)? + 1)?)
}

#[cfg(test)]
mod tests {
    use super::Facts;

    #[test]
    fn a_file_is_known_by_its_birth_and_else_by_its_inode() {
        let file = |born_at| Facts { inode: "7".into(), born_at, generation: 0 };
        assert!(!file(Some(2)).is_file("7", Some(1)), "a new file got the inode of the old");
        assert_eq!(file(Some(1)).is_file("8", Some(1)), cfg!(target_os = "linux"), "it was mounted again");
        for (now, then) in [(None, None), (None, Some(1)), (Some(1), None)] {
            assert!(file(now).is_file("7", then) && !file(now).is_file("8", then));
        }
    }
}
