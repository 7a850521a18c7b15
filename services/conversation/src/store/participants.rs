//! The `participants` table, and each member's count of rows in it.

use liaison_auth::Caller;
use liaison_platform::{
    args,
    db::{Arg, Conn, Result, Row, Tx},
};
use liaison_proto::conversation::{Participant, Role};
use liaison_types::{Id, Time};

use crate::domain::conversation::{Address, Header};

/// Whether conversation `$1` has a request that its thread shows as open.
macro_rules! needs_attention {
    () => {
        "EXISTS (SELECT 1 FROM operation_requests WHERE conversation_id = $1 AND status = 'pending' AND type <> 'question')"
    };
}

/// Selects participants for [`read`], each with the name that they were last seen with.
macro_rules! select_participants {
    () => {
        "SELECT conversation_id, member, role, COALESCE(members.display_name, participants.display_name) AS display_name,
                members.member IS NOT NULL AS known
         FROM participants LEFT JOIN members USING (org, member) "
    };
}
pub(super) use select_participants;

/// Takes a conversation, a member, an org and a kind.
pub(super) const ROLE: &str =
    "SELECT role FROM participants WHERE conversation_id = $1 AND member = $2 AND org = $3 AND kind = $4";

/// The caller's role, if the conversation is in their org and of the kind that they named.
pub async fn role(conn: &mut Conn, caller: &Caller, address: Address<'_>) -> Result<Option<Role>> {
    read_role(&conn.all(ROLE, args![address.id, &caller.member, &caller.org, address.kind]).await?)
}

pub(super) fn read_role(rows: &[Row]) -> Result<Option<Role>> {
    rows.first().map(|row| row.parse("role", Role::from_str_name)).transpose()
}

/// Oldest first. Of those added together, the owner leads.
pub(super) const ALL: &str =
    concat!(select_participants!(), "WHERE conversation_id = $1 ORDER BY added_at, role DESC, member");

pub async fn all(conn: &mut Conn, conversation: Id) -> Result<Vec<Participant>> {
    conn.all(ALL, args![conversation]).await?.iter().map(read).collect()
}

/// A conversation in a member's list, which has the greatest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Listed {
    updated_at: Time,
    pub id: Id,
    pub role: Role,
}

fn read_listed(row: &Row) -> Result<Listed> {
    let role = row.parse("role", Role::from_str_name)?;
    Ok(Listed { updated_at: row.get("updated_at")?, id: row.get("conversation_id")?, role })
}

/// The next of the caller's conversations, from the top of their list or after one of them.
pub async fn list(
    conn: &mut Conn,
    caller: &Caller,
    kind: &str,
    after: Option<Listed>,
    limit: usize,
) -> Result<Vec<Listed>> {
    let sql = "SELECT conversation_id, updated_at, role FROM participants
               WHERE member = $1 AND org = $2 AND kind = $3 AND (updated_at, conversation_id) < ($4, $5)
               ORDER BY updated_at DESC, conversation_id DESC LIMIT $6";
    let (time, id) = after.map_or((i64::MAX, super::first_id()), |it| (it.updated_at.unix_micros(), it.id));
    let rows = conn.all(sql, args![&caller.member, &caller.org, kind, time, id, limit as i64]).await?;
    rows.iter().map(read_listed).collect()
}

/// Those of these conversations that are in the caller's list, in its order.
pub async fn listed(conn: &mut Conn, caller: &Caller, kind: &str, ids: &[String]) -> Result<Vec<Listed>> {
    // The concatenation keeps the planner off the index of the whole list.
    let sql = "SELECT conversation_id, updated_at, role FROM participants
               WHERE conversation_id = $1 AND member = $2 AND org || '' = $3 AND kind = $4";
    let args =
        ids.iter().map(|id| [Arg::from(id), (&caller.member).into(), (&caller.org).into(), kind.into()]);
    let args = Vec::from_iter(args);
    let rows = conn.all_for_each(sql, &args).await?;
    let mut listed = rows.iter().flatten().map(read_listed).collect::<Result<Vec<_>>>()?;
    listed.sort_unstable_by(|a, b| b.cmp(a));
    Ok(listed)
}

/// Adds a participant or changes their role. A name that is already known is not forgotten.
pub async fn set(tx: &mut Tx, of: &Header, participant: &Participant) -> Result<()> {
    let Participant { member, display_name, .. } = participant;
    let sql = "INSERT INTO conversation_counts (org, member, kind, total) SELECT $3, $2, $4, 1
               WHERE NOT EXISTS (SELECT 1 FROM participants WHERE conversation_id = $1 AND member = $2)
               ON CONFLICT (org, member, kind) DO UPDATE SET total = conversation_counts.total + 1";
    tx.defer(sql, args![of.id, member, &of.org, &of.kind]).await?;
    let sql = concat!(
        "INSERT INTO participants (conversation_id, member, role, display_name, added_at, org, kind, updated_at,
                                   archived, needs_attention)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, ",
        needs_attention!(),
        ") ON CONFLICT (conversation_id, member)
           DO UPDATE SET role = $3, display_name = COALESCE($4, participants.display_name)"
    );
    let (role, name, now) = (participant.role().as_str_name(), display_name.as_ref(), tx.now());
    tx.defer(sql, args![of.id, member, role, name, now, &of.org, &of.kind, of.updated_at, of.archived]).await
}

/// Removes one member, or all.
pub async fn remove(tx: &mut Tx, of: &Header, member: Option<&str>) -> Result<()> {
    let sql = "UPDATE conversation_counts SET total = total - 1 WHERE org = $3 AND kind = $4
               AND member IN (SELECT member FROM participants WHERE conversation_id = $1 AND member = COALESCE($2, member))";
    tx.defer(sql, args![of.id, member, &of.org, &of.kind]).await?;
    let sql = "DELETE FROM participants WHERE conversation_id = $1 AND member = COALESCE($2, member)";
    tx.defer(sql, args![of.id, member]).await
}

pub(super) async fn copy_header(tx: &mut Tx, of: &Header) -> Result<()> {
    let sql = "UPDATE participants SET updated_at = $2, archived = $3 WHERE conversation_id = $1";
    tx.defer(sql, args![of.id, of.updated_at, of.archived]).await
}

/// To follow any change to the conversation's requests.
pub(super) async fn copy_attention(tx: &mut Tx, conversation: Id) -> Result<()> {
    let sql = concat!(
        "UPDATE participants SET needs_attention = NOT needs_attention WHERE conversation_id = $1 AND needs_attention <> ",
        needs_attention!()
    );
    tx.defer(sql, args![conversation]).await
}

/// The kinds of assistant with which the caller has conversations.
pub(super) async fn kinds(conn: &mut Conn, caller: &Caller) -> Result<Vec<String>> {
    let sql = "SELECT kind FROM conversation_counts WHERE org = $1 AND member = $2 AND total > 0";
    conn.all(sql, args![&caller.org, &caller.member]).await?.iter().map(|row| row.get("kind")).collect()
}

/// For a member who has left every conversation.
pub async fn forget(tx: &mut Tx, org: &str, member: &str) -> Result<()> {
    let sql = "DELETE FROM conversation_counts WHERE org = $1 AND member = $2 AND total = 0";
    tx.defer(sql, args![org, member]).await
}

pub(super) fn read(row: &Row) -> Result<Participant> {
    Ok(Participant {
        member: row.get("member")?,
        display_name: row.get_optional("display_name")?,
        role: row.parse("role", Role::from_str_name)?.into(),
        known: row.get("known")?,
    })
}
