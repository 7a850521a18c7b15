//! Records a step of a turn with the operations of its calls, before any of them is dispatched.

use std::collections::HashMap;

use liaison_auth::Client;
use liaison_platform::{
    cpu,
    db::{Db, Tx},
};
use liaison_proto::worker::Step;
use liaison_types::Id;

use super::{lock_leased, sync_ask};
use crate::{
    Conversations, Policy,
    domain::{
        proposal::{CallDigest, ProposalContext, ProposedCall},
        roles,
        run::Lease,
        turn::TurnSource,
    },
    error::{Error, Result},
    queries, store,
};

pub async fn record_step(
    service: &Conversations,
    client: &Client,
    lease: Lease,
    index: i64,
    state: &str,
    calls: &[ProposedCall],
) -> Result<Step> {
    let (header, _) = queries::access::leased(&service.db, client, lease).await?;
    let policy = service.config.policy(&header.kind)?;
    let mut checked = Vec::new();
    for call in calls {
        checked.push(queries::capabilities::check_call(service, &header.kind, call, TurnSource::Chat).await?);
    }
    let digests = digest_reconciling(&service.db, lease.conversation).await?;
    let replaced = queries::replaced::digests(&service.db, &header, &checked).await?;

    let recorded = service.db.write(async |tx| {
        let mut conversation = lock_leased(tx, client, lease).await?;
        let (turn, _) = conversation.leased(lease.fence)?;
        let (turn_id, calls_made) = (turn.id, store::operations::count_in_turn(tx, turn.id).await?);
        let context =
            proposal_context(tx, lease.conversation, policy, &turn.sender.member, calls_made, &digests)
                .await?;
        let context = ProposalContext { replaced: replaced.clone(), ..context };
        conversation.record_step(lease.fence, index, state, &checked, &context)?;
        Ok::<_, Error>((turn_id, store::commit(tx, conversation).await?))
    });
    let (turn, asks) = recorded.await?;

    sync_ask::try_sync_asks(service, asks).await;
    let steps = service.db.snapshot(async |conn| queries::operations::steps(conn, turn, index).await).await?;
    steps.into_iter().next().ok_or(Error::LeaseLost)
}

/// The digests of a conversation's `reconciling` calls, by their operations.
pub(super) async fn digest_reconciling(db: &Db, conversation: Id) -> Result<HashMap<Id, CallDigest>> {
    let mut digests = HashMap::new();
    for id in db.read(async |conn| store::operations::reconciling(conn, conversation).await).await? {
        if let Some(row) = db.read(async |conn| store::operations::find(conn, id).await).await? {
            digests.insert(id, cpu::offload(row.arguments.len(), move || CallDigest::of(&row.call())).await);
        }
    }
    Ok(digests)
}

/// `digests` were made before the lock, so only a call that has become `reconciling` since is read here.
pub(super) async fn proposal_context(
    tx: &mut Tx,
    conversation: Id,
    policy: &Policy,
    sender: &str,
    calls_made: i64,
    digests: &HashMap<Id, CallDigest>,
) -> Result<ProposalContext> {
    let mut reconciling = Vec::new();
    for id in store::operations::reconciling(tx, conversation).await? {
        reconciling.extend(match digests.get(&id) {
            Some(digest) => Some(digest.clone()),
            None => store::operations::find(tx, id).await?.map(|row| CallDigest::of(&row.call())),
        });
    }
    Ok(ProposalContext {
        max_calls: policy.limits.tool_calls_per_turn,
        calls_made,
        sender_role: roles::role_of(&store::participants::all(tx, conversation).await?, sender),
        reconciling,
        replaced: Vec::new(),
    })
}
