//! Changing an operation's status, and the ways in which operations end.

use liaison_blocks::Block;
use liaison_platform::{Id, text};
use liaison_proto::conversation::{MessageKind, OperationResult};
use liaison_threads_api::{AssetType, Event, Part, Progress, RequestType};
use serde_json::json;

use super::{Operation, Settlement, Status, requests::Opening};
use crate::{error::Result, limits, locked::Locked, store};

const UNKNOWN: &str = "The call was made and then cut off, so it is not known whether it took effect. \
                       Do not make it again: an operator has to check.";

const UNKNOWN_BUT_REPEATABLE: &str = "The call was made and then cut off, so it is not known whether it took effect. \
                                      Making it again is safe.";

const RESTORED: &str = "The server was restored from a backup that was taken before this ended, so it is not known \
                        whether it took effect. Do not make it again: an operator has to check.";

/// The code that tells a thread of a cancellation which no provider confirmed.
pub const CANCELLED: &str = "operation_cancelled";

/// What came of an operation, and for a thread's `error` event, a code.
#[derive(Clone, Default)]
pub struct Outcome {
    pub result: OperationResult,
    pub code: Option<&'static str>,
}

impl From<String> for Outcome {
    fn from(text: String) -> Self {
        Self { result: OperationResult { text, ..Default::default() }, code: None }
    }
}

impl Locked<'_> {
    pub async fn store(&mut self, operation: &mut Operation) -> Result<()> {
        operation.touch(self.tx.now());
        if operation.record.dispatched {
            self.tx.wake(Operation::topic(operation.id));
        }
        Ok(store::operations::save(self.tx, operation).await?)
    }

    pub(super) async fn move_to(&mut self, operation: &mut Operation, status: Status) -> Result<()> {
        operation.status = status;
        if let (true, Ok(status)) = (operation.record.told, status.as_str().parse::<Progress>()) {
            self.tell(Event::Status { operation_id: operation.id.into(), status }).await?;
        }
        self.store(operation).await
    }

    /// For an operation that was never dispatched.
    pub async fn withdraw(
        &mut self,
        operation: &mut Operation,
        reason: &str,
        code: Option<&'static str>,
    ) -> Result<()> {
        self.end(
            operation,
            Status::Withdrawn,
            Outcome { code, ..format!("{reason} The tool did not run.").into() },
        )
        .await
    }

    /// Gives an operation a status in which its turn no longer waits for it.
    pub(super) async fn end(
        &mut self,
        operation: &mut Operation,
        status: Status,
        mut outcome: Outcome,
    ) -> Result<()> {
        if operation.record.erased {
            outcome.result = crate::erasure::blank_result();
        }
        let is_late = operation.status == Status::Reconciling;
        if operation.is_blocked()
            && let Some(mut request) = store::requests::pending(self.tx, self.state.id, operation.id).await?
        {
            self.close_request(&mut request, &Settlement::Cancelled).await?;
        }
        operation.record.in_flight = None;
        operation.record.input_schema.clear();
        operation.public.continuation.clear();
        if operation.record.told {
            self.tell_outcome(operation, status, &outcome).await?;
        }
        // With no model to tell the members, or once that has said that it does not know, Liaison tells them.
        if operation.record.direct || is_late {
            let summary = text::cut(&outcome.result.text, limits::FAILURE_REASON);
            let line = format!("{}: {}. {summary}", operation.public.capability, status.as_str());
            let input = operation.record.input_id.parse().unwrap_or_else(|_| Id::sorted());
            self.mirror(MessageKind::Update, input, &[Block::plain_text(line.trim_end()).to_json().into()])
                .await?;
        }
        operation.public.result = Some(outcome.result);
        self.move_to(operation, status).await
    }

    async fn tell_outcome(
        &mut self,
        operation: &mut Operation,
        status: Status,
        outcome: &Outcome,
    ) -> Result<()> {
        let (operation_id, result) = (liaison_threads_api::Handle::from(operation.id), &outcome.result);
        if let Some(code) = outcome.code.or((status == Status::Failed).then_some("tool_failed")) {
            self.tell_error(code, false, Some(operation.id)).await?;
        }
        match status {
            Status::Withdrawn => self.tell(Event::ActionWithdrawn { operation_id }).await.map(drop),
            Status::Succeeded | Status::Failed => {
                let assets = result
                    .assets
                    .iter()
                    .map(|it| Part::asset(it.r#type.parse().unwrap_or(AssetType::File), it.id.clone()));
                let parts = Part::all(&result.text, assets.collect());
                let data = serde_json::from_slice(&result.data).ok();
                let event =
                    self.tell(Event::Result { operation_id: operation_id.clone(), parts, data }).await?;
                if status == Status::Succeeded && operation.record.seeks_acceptance {
                    let detail = Some(json!({"result": event.to_string()}));
                    self.open_request(operation, Opening { detail, ..Opening::new(RequestType::Completion) })
                        .await?;
                    self.tell(Event::CompletionRequest { operation_id }).await?;
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// For a call whose outcome nobody will report.
    pub(super) async fn lose_track(&mut self, operation: &mut Operation) -> Result<()> {
        // It becomes part of the thread's story, since somebody has to act on it.
        operation.record.told = true;
        tracing::warn!(operation = %operation.id, "an operation's outcome is unknown; see `liaison operation list`");
        let text = if operation.record.repeatable { UNKNOWN_BUT_REPEATABLE } else { UNKNOWN };
        self.end(operation, Status::Reconciling, text.to_owned().into()).await
    }

    /// For an operation that was under way in a backup. Even one that awaited consent then may have run since.
    pub async fn doubt(&mut self, operation: &mut Operation) -> Result<()> {
        (operation.record.told, operation.record.dispatched) = (true, true);
        self.end(operation, Status::Reconciling, RESTORED.to_owned().into()).await
    }

    /// Deals with the calls that a try was making when it ended. Only those that are safe to repeat are made again.
    pub async fn abandon_calls(&mut self, input_seq: i64) -> Result<()> {
        for mut operation in
            self.under_way(|it| it.input_seq == input_seq && it.record.in_flight.is_some()).await?
        {
            if !operation.record.repeatable {
                self.lose_track(&mut operation).await?;
                continue;
            }
            if let Some(mut request) = store::requests::pending(self.tx, self.state.id, operation.id).await? {
                self.close_request(&mut request, &Settlement::Cancelled).await?;
            }
            (operation.record.in_flight, operation.record.cut_off) = (None, true);
            self.move_to(&mut operation, Status::Queued).await?;
        }
        Ok(())
    }

    /// Ends operations that no turn will take up again.
    pub async fn drop_operations(&mut self, which: impl Fn(&Operation) -> bool, reason: &str) -> Result<()> {
        for mut operation in self.under_way(which).await? {
            match (operation.record.dispatched, operation.record.read_only) {
                (false, _) => self.withdraw(&mut operation, reason, None).await?,
                (true, true) => {
                    let outcome = Outcome { code: Some(CANCELLED), ..reason.to_owned().into() };
                    self.end(&mut operation, Status::Cancelled, outcome).await?
                }
                (true, false) => self.lose_track(&mut operation).await?,
            }
        }
        Ok(())
    }

    /// Nothing that a member asked for starts once they have left.
    pub async fn withdraw_requests_of(&mut self, member: &str) -> Result<()> {
        for mut operation in
            self.under_way(|it| it.public.requester == member && !it.record.dispatched).await?
        {
            self.withdraw(&mut operation, "The member who asked has left the conversation.", None).await?;
            self.resume_if_able(operation.input_seq).await?;
        }
        Ok(())
    }

    /// A caller's wish to stop. It withdraws what was not dispatched; of the rest, only the provider can say that it stopped.
    pub async fn request_cancellation(&mut self, operation: &mut Operation) -> Result<()> {
        operation.public.cancellation_requested = true;
        if operation.is_under_way() && !operation.record.dispatched {
            self.withdraw(operation, "The caller cancelled it.", None).await?;
            return self.resume_if_able(operation.input_seq).await;
        }
        self.store(operation).await?;
        match store::requests::pending(self.tx, self.state.id, operation.id).await? {
            Some(mut request) if operation.is_blocked() => {
                self.settle(&mut request, Settlement::Cancelled).await
            }
            _ => Ok(()),
        }
    }

    pub async fn under_way(&mut self, which: impl Fn(&Operation) -> bool) -> Result<Vec<Operation>> {
        let mut operations = store::operations::open(self.tx, self.state.id).await?;
        operations.retain(|operation| operation.is_under_way() && which(operation));
        Ok(operations)
    }
}
