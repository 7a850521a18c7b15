//! Holding a yes against the rules as they are now, which may have changed since its ask was sent.

use std::convert::Infallible;

use liaison_platform::{Id, db::Conn};
use liaison_proto::worker::Interruption;
use liaison_threads_api::{RequestStatus, RequestType};

use super::{Operation, Request, Settlement, Status, capabilities, consents::PAUSE, requests::Opening};
use crate::{Conversations, Policy, error::Result, locked::Locked, store};

const PAGE: i64 = 200;

/// Why nobody can approve an operation.
pub struct Unapprovable {
    pub reason: &'static str,
    pub code: &'static str,
}

pub const NO_APPROVER: Unapprovable = Unapprovable {
    reason: "Nobody but the requester may approve this tool, and nobody approves their own request.",
    code: "no_approver",
};
const NOT_OFFERED: Unapprovable =
    Unapprovable { reason: "The tool is no longer on offer.", code: "not_offered" };

/// The people of whom one must say yes to an operation that awaits consent.
async fn deciders(
    conn: &mut Conn,
    policy: Option<&Policy>,
    Operation { public, record, .. }: &Operation,
) -> Result<Result<Vec<String>, Unapprovable>> {
    let Some(policy) = policy else { return Ok(Err(NOT_OFFERED)) };
    let interruption = record.interrupts.then(Interruption::default);
    Ok(
        match capabilities::find(conn, policy, &record.kind, &public.capability, interruption.as_ref())
            .await?
        {
            Ok((_, terms)) => Some(terms.deciders(&public.requester, record.proxy.as_deref()))
                .filter(|it| !it.is_empty())
                .ok_or(NO_APPROVER),
            Err(_) => Err(NOT_OFFERED),
        },
    )
}

impl Locked<'_> {
    /// Settles a request with what a caller or a person said. Only the yes of somebody who may approve the
    /// operation now lets it run. After any other yes, such a person is asked.
    pub async fn decide(
        &mut self,
        policy: Option<&Policy>,
        request: &mut Request,
        settlement: Settlement,
    ) -> Result<()> {
        let mut operation = self.operation_of(request).await?;
        if operation.status == Status::AwaitingConfirmation && settlement.allows() {
            let person = settlement.response().and_then(|response| response.member.as_ref());
            operation.record.approvers = match deciders(self.tx, policy, &operation).await? {
                Ok(deciders) if person.is_some_and(|person| deciders.contains(person)) => Vec::new(),
                Ok(deciders) if request.kind == RequestType::Action => deciders,
                deciders => return self.replace(request, &mut operation, deciders).await,
            };
        }
        self.settle_operation(operation, request, settlement).await
    }

    /// Cancels a request that went to the wrong people, and asks the right ones if there are any.
    async fn replace(
        &mut self,
        request: &mut Request,
        operation: &mut Operation,
        deciders: Result<Vec<String>, Unapprovable>,
    ) -> Result<()> {
        self.close_request(request, &Settlement::Cancelled).await?;
        match deciders {
            Ok(deciders) => {
                operation.record.approvers = deciders;
                let opening = Opening::approval_of(operation);
                self.open_request(operation, opening).await?;
                self.store(operation).await
            }
            Err(Unapprovable { reason, code }) => {
                self.withdraw(operation, reason, Some(code)).await?;
                self.resume_if_able(operation.input_seq).await
            }
        }
    }
}

impl Conversations {
    /// Takes pending asks away from those who may no longer approve them. The rules change only with a restart, so
    /// one pass is enough, and `decide` catches an answer that comes before it.
    pub(super) async fn review_approvers(&self) -> Infallible {
        let mut after = None;
        loop {
            match self.review_page(after).await {
                Ok(None) => return std::future::pending().await,
                Ok(last) => after = last,
                Err(error) => {
                    tracing::debug!(%error, "could not review the pending approvals");
                    tokio::time::sleep(PAUSE).await;
                }
            }
        }
    }

    /// Returns where to go on.
    async fn review_page(&self, after: Option<(Id, Id)>) -> Result<Option<(Id, Id)>> {
        let page =
            self.db.read(async |conn| store::requests::pending_consents(conn, after, PAGE).await).await?;
        for request in page.iter().filter(|request| request.has_ask()) {
            if self.db.read(async |conn| self.other_deciders(conn, request).await).await?.is_some() {
                self.sync_now(self.readdress(request.id).await?).await;
            }
        }
        Ok(page.last().map(|request| (request.conversation, request.operation)))
    }

    /// Who may approve a request now, if it went to somebody else too. A tool that is not on offer may come back
    /// before anybody answers.
    async fn other_deciders(&self, conn: &mut Conn, request: &Request) -> Result<Option<Vec<String>>> {
        let operation = store::operations::find(conn, request.operation).await?;
        let Some(operation) = operation.filter(|it| it.status == Status::AwaitingConfirmation) else {
            return Ok(None);
        };
        let deciders = deciders(conn, self.config.policies.get(&operation.record.kind), &operation).await?;
        Ok(deciders.ok().filter(|deciders| request.record.to.iter().any(|member| !deciders.contains(member))))
    }

    /// Returns the requests whose asks have to follow.
    async fn readdress(&self, id: Id) -> Result<Vec<Id>> {
        self.db
            .write(async |tx| {
                let found = Locked::with_request(tx, id).await?;
                let Some((mut locked, mut request)) =
                    found.filter(|(_, it)| it.status == RequestStatus::Pending)
                else {
                    return Ok(Vec::new());
                };
                let Some(deciders) = self.other_deciders(locked.tx, &request).await? else {
                    return Ok(Vec::new());
                };
                if request.record.to.iter().any(|member| deciders.contains(member)) {
                    request.record.to.retain(|member| deciders.contains(member));
                    store::requests::save(locked.tx, &request).await?;
                    locked.queue_sync(id).await?;
                } else {
                    let mut operation = locked.operation_of(&request).await?;
                    locked.replace(&mut request, &mut operation, Ok(deciders)).await?;
                }
                let asks = std::mem::take(&mut locked.consents_to_sync);
                locked.save().await.map(|_| asks)
            })
            .await
    }
}
