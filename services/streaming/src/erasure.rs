//! Deleting all of a member's sessions.

use liaison_auth::Caller;
use liaison_platform::db::{Db, Result};

use crate::{session_limit, store};

/// Covers the assistants of these kinds. A session with any other cannot be resumed, and expires.
pub async fn erase_member(db: &Db, member: &Caller, kinds: impl IntoIterator<Item = &String>) -> Result<()> {
    for kind in kinds {
        let owner = session_limit::owner(member, kind);
        db.write(async |tx| store::delete_owned(tx, &owner).await).await?;
    }
    Ok(())
}
