//! A recipient's devices of every channel, from `ask_devices` and `ask_push_subscriptions`.

use std::cmp::Reverse;

use liaison_asks_api::RecipientId;
use liaison_platform::{
    args,
    db::{Arg, Conn, Result, Row, Tx},
};
use liaison_types::Time;

use crate::delivery::{DeviceAttempt, SubscriptionId, Target};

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

/// An attempt does not count if it began before the device was last saved, or before the one that is stored.
pub async fn set_last_attempt(tx: &mut Tx, target: Target, attempt: &DeviceAttempt) -> Result<()> {
    let (at, failure) = (attempt.at, attempt.failure.as_ref());
    match target {
        Target::Ntfy(owner) => {
            let sql = "UPDATE ask_devices SET attempted_at = $2, failure = $3
                       WHERE recipient_id = $1 AND channel = 'ntfy' AND COALESCE(attempted_at, updated_at) <= $2";
            tx.defer(sql, args![owner, at, failure]).await
        }
        Target::WebPush(_, id) => {
            let sql = "UPDATE ask_push_subscriptions SET attempted_at = $2, failure = $3
                       WHERE id = $1 AND COALESCE(attempted_at, created_at) <= $2";
            tx.defer(sql, args![id, at, failure]).await
        }
        Target::Webhook(_) => Ok(()),
    }
}

pub(super) fn last_attempt(row: &Row) -> Result<Option<DeviceAttempt>> {
    let (at, failure): (Option<Time>, _) = (row.get_optional("attempted_at")?, row.get_optional("failure")?);
    Ok(at.map(|at| DeviceAttempt { at, failure }))
}

fn read(row: &Row) -> Result<(Option<SubscriptionId>, Time)> {
    Ok((row.get_optional("id")?, row.get("created_at")?))
}
