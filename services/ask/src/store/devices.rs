//! A recipient's devices of every channel, from `ask_devices` and `ask_push_subscriptions`.

use std::cmp::Reverse;

use liaison_asks_api::RecipientId;
use liaison_platform::db::{Arg, Conn, Result, Row};
use liaison_types::Time;

use crate::delivery::{SubscriptionId, Target};

/// Those of each recipient in turn: the ntfy topic, and then the browsers, newest first.
pub async fn of(conn: &mut Conn, recipients: &[RecipientId]) -> Result<Vec<Target>> {
    let sql = "SELECT id, created_at FROM ask_push_subscriptions WHERE recipient_id = $1
               UNION ALL SELECT NULL, updated_at FROM ask_devices WHERE recipient_id = $1 AND channel = 'ntfy'";
    let args: Vec<_> = recipients.iter().map(|id| [Arg::from(*id)]).collect();
    let mut targets = Vec::new();
    for (recipient, rows) in recipients.iter().zip(conn.all_for_each(sql, &args).await?) {
        let mut devices = rows.iter().map(read).collect::<Result<Vec<_>>>()?;
        devices.sort_by_key(|(browser, added_at)| (browser.is_some(), Reverse(*added_at)));
        targets.extend(devices.into_iter().map(|(browser, _)| match browser {
            Some(id) => Target::WebPush(*recipient, id),
            None => Target::Ntfy(*recipient),
        }));
    }
    Ok(targets)
}

fn read(row: &Row) -> Result<(Option<SubscriptionId>, Time)> {
    Ok((row.get_optional("id")?, row.get("created_at")?))
}
