//! Deleting all of a member's files.

use crate::{Files, error::Result, file::Owner, store};

const BATCH: i64 = 100;

impl Files {
    /// How many files [`Self::erase_member`] would delete.
    pub async fn count_of_member(&self, org: &str, member: &str) -> Result<usize> {
        let owner = Owner::principal_of(member);
        Ok(self.db.read(async |conn| store::files::count(conn, org, &owner).await).await? as usize)
    }

    /// Returns how many there were. Objects are listed as orphans until they are gone, so a second run finishes a first.
    pub async fn erase_member(&self, org: &str, member: &str) -> Result<i64> {
        let (owner, mut total) = (Owner::principal_of(member), 0);
        self.delete_uploads_of(org, &owner).await?;
        loop {
            match self
                .db
                .write_throttled(async |tx| store::files::delete_owned_by(tx, org, &owner, BATCH).await)
                .await?
            {
                0 => break,
                count => total += count,
            }
        }
        self.db.write(async |tx| store::owners::delete(tx, org, &owner).await).await?;
        self.sweep_orphans().await.map(|()| total)
    }

    /// Includes partial uploads. It runs first, while the files' rows still name their owner.
    async fn delete_uploads_of(&self, org: &str, owner: &str) -> Result<()> {
        for upload in self.storage.uploads().await? {
            if self
                .db
                .read(async |conn| store::files::is_owned_by(conn, org, owner, upload.file).await)
                .await?
            {
                self.storage.delete_upload(&upload).await?;
            }
        }
        Ok(())
    }
}
