//! The `members` table: those whom this service has seen, with the names in their tokens.

use liaison_auth::{Caller, Principal};
use liaison_platform::{
    args,
    db::{Conn, Result, Tx},
};
use liaison_proto::conversation::Person;

const FIND: &str = "SELECT display_name FROM members WHERE org = $1 AND member = $2";

/// A token with no name does not take away the one that is known.
pub async fn remember(tx: &mut Tx, caller: &Caller) -> Result<()> {
    let sql = "INSERT INTO members (org, member, display_name, name_key) VALUES ($1, $2, $3, $4)
               ON CONFLICT (org, member) DO UPDATE SET display_name = $3, name_key = $4
               WHERE $3 <> COALESCE(members.display_name, '') OR $4 <> COALESCE(members.name_key, '')";
    let (name, key) = (caller.display_name.as_ref(), name_key(caller));
    tx.defer(sql, args![&caller.org, &caller.member, name, key.as_ref()]).await
}

/// Whether [`remember`] would change nothing.
pub async fn is_remembered(conn: &mut Conn, caller: &Caller) -> Result<bool> {
    let sql = "SELECT display_name, name_key FROM members WHERE org = $1 AND member = $2";
    let Some(row) = conn.optional(sql, args![&caller.org, &caller.member]).await? else { return Ok(false) };
    let (name, key) = (row.get_optional::<String>("display_name")?, row.get_optional::<String>("name_key")?);
    Ok(caller.display_name.is_none() || (name == caller.display_name && key == name_key(caller)))
}

fn name_key(caller: &Caller) -> Option<String> {
    let name = caller.display_name.as_ref().filter(|_| !Principal::is_key_id(&caller.member));
    name.map(|name| name.trim().to_lowercase())
}

/// `None` if the member has not been seen.
pub async fn find(conn: &mut Conn, org: &str, member: &str) -> Result<Option<Person>> {
    let Some(row) = conn.optional(FIND, args![org, member]).await? else { return Ok(None) };
    Ok(Some(Person { member: member.into(), display_name: row.get_optional("display_name")? }))
}

/// Fills in the names that are known.
pub async fn name(conn: &mut Conn, org: &str, people: &mut [Person]) -> Result<()> {
    let args = Vec::from_iter(people.iter().map(|it| [org.into(), it.member.as_str().into()]));
    let found = conn.all_for_each(FIND, &args).await?;
    for (person, rows) in people.iter_mut().zip(found) {
        person.display_name = rows.first().map_or(Ok(None), |row| row.get_optional("display_name"))?;
    }
    Ok(())
}

/// Up to two of those with this name, in any letter case.
pub async fn named(conn: &mut Conn, org: &str, name: &str) -> Result<Vec<String>> {
    // The migration made its keys with SQL's LOWER, which may change ASCII alone.
    let sql = "SELECT member FROM members WHERE org = $1 AND name_key IN ($2, $3) LIMIT 2";
    let (lower, ascii_lower) = (name.trim().to_lowercase(), name.trim().to_ascii_lowercase());
    conn.all(sql, args![org, &lower, &ascii_lower]).await?.iter().map(|row| row.get("member")).collect()
}

pub async fn forget(tx: &mut Tx, org: &str, member: &str) -> Result<()> {
    tx.defer("DELETE FROM members WHERE org = $1 AND member = $2", args![org, member]).await
}
