//! What an agent can use during a turn: the turn, its reply buffer, and the RPCs that need its lease.

use liaison_blocks::Block;
use liaison_proto::{
    artifact::Artifact,
    conversation::Operation,
    worker::{self as pb, Turn},
};
use tonic::Status;

use crate::{
    Worker,
    ag_ui::STATE_TYPE,
    client::{WorkerClient, required, retry_transient},
    dispatch::{Dispatch, DispatchedCall},
    in_flight::{CallGuard, InFlight},
    input::Extractor,
    reply_buffer::{ReplyBuffer, TurnEnd},
    slots::Slot,
};

pub struct TurnContext<'a> {
    pub turn: &'a Turn,
    pub reply: &'a ReplyBuffer,
    pub extractor: &'a Extractor,
    client: WorkerClient,
    in_flight: &'a InFlight,
    slot: &'a Slot,
}

impl<'a> TurnContext<'a> {
    pub fn new(worker: &'a Worker, turn: &'a Turn, reply: &'a ReplyBuffer, slot: &'a Slot) -> Self {
        Self {
            turn,
            reply,
            extractor: &worker.extractor,
            client: worker.client(),
            in_flight: &worker.in_flight,
            slot,
        }
    }

    /// Awaits a tool's call. If that takes long, the worker runs another turn meanwhile.
    pub fn wait_for_tool<F: Future>(&self, call: F) -> impl Future<Output = F::Output> + use<'a, F> {
        self.slot.released_during(call)
    }

    /// The message to answer.
    pub fn input(&self) -> Vec<Block> {
        self.turn.input.as_ref().map(|input| blocks(&input.blocks)).unwrap_or_default()
    }

    /// Ends the attempt from inside the agent. Never returns.
    pub async fn end_with<T>(&self, end: TurnEnd) -> T {
        self.reply.end(end);
        std::future::pending().await
    }

    /// Call this before a dispatch. During a shutdown it hands the turn over to another worker, and never returns.
    pub async fn hand_over_if_draining(&self) {
        if self.in_flight.is_draining() {
            self.end_with(TurnEnd::HandedOver).await
        }
    }

    /// Delays a shutdown, and the turn's handover, until the guard is dropped. `name` is for the log.
    pub fn track_call(&self, name: String) -> CallGuard {
        self.in_flight.track(&self.turn.lease, name)
    }

    pub async fn record_step(
        &self,
        index: usize,
        state: String,
        calls: Vec<pb::Call>,
    ) -> Result<Vec<Operation>, Status> {
        let request =
            pb::RecordStepRequest { lease: self.turn.lease.clone(), index: index as i64, state, calls };
        let recorded =
            retry_transient(|| async { self.client.clone().record_step(request.clone()).await }).await?;
        Ok(required(recorded.step, "step")?.operations)
    }

    /// Asks for the exclusive right to make an operation's call.
    pub async fn dispatch(&self, operation: &Operation) -> Result<Dispatch, Status> {
        // Tracked first, because the request may commit even if this future is dropped.
        let guard = self.track_call(format!("{} (operation {})", operation.capability, operation.id));
        let request = pb::DispatchOperationRequest {
            lease: self.turn.lease.clone(),
            operation_id: operation.id.clone(),
        };
        let answer =
            retry_transient(|| async { self.client.clone().dispatch_operation(request.clone()).await })
                .await?;
        let operation = required(answer.operation, "operation")?;
        Ok(if answer.dispatched {
            Dispatch::Granted(DispatchedCall::new(operation, self.client.clone(), guard))
        } else {
            Dispatch::Denied(operation)
        })
    }

    /// Idempotent: a second call with the same `key` returns the same artifact.
    pub async fn create_artifact(
        &self,
        key: &str,
        r#type: &str,
        name: &str,
        payload: String,
    ) -> Result<Artifact, Status> {
        self.reply.mark_artifact_written();
        let request = pb::CreateArtifactRequest {
            lease: self.turn.lease.clone(),
            idempotency_key: Some(key.into()),
            r#type: r#type.into(),
            payload,
            name_hint: Some(crate::tools::one_line(name)),
            // Agent state is never embedded in a reply, so it must be visible from the start.
            present: r#type == STATE_TYPE,
        };
        let created =
            retry_transient(|| async { self.client.clone().create_artifact(request.clone()).await }).await?;
        required(created.artifact, "artifact")
    }

    /// Adds a version after `head`. ABORTED if that is no longer the head.
    pub async fn append_version(
        &self,
        key: &str,
        head: &Artifact,
        payload: String,
    ) -> Result<Artifact, Status> {
        self.reply.mark_artifact_written();
        let request = pb::AppendVersionRequest {
            lease: self.turn.lease.clone(),
            idempotency_key: Some(key.into()),
            artifact: head.id.clone(),
            payload,
            expected_head_version_id: required(head.version.as_ref(), "version")?.id.clone(),
            name_hint: None,
        };
        let appended =
            retry_transient(|| async { self.client.clone().append_version(request.clone()).await }).await?;
        required(appended.artifact, "artifact")
    }

    pub async fn artifact(&self, uri: &str) -> Result<Artifact, Status> {
        let request = pb::GetArtifactRequest { lease: self.turn.lease.clone(), artifact: uri.into() };
        let found =
            retry_transient(|| async { self.client.clone().get_artifact(request.clone()).await }).await?;
        required(found.artifact, "artifact")
    }

    pub async fn documents(&self) -> Result<Vec<Artifact>, Status> {
        let request = pb::ListDocumentsRequest { lease: self.turn.lease.clone() };
        Ok(retry_transient(|| async { self.client.clone().list_documents(request.clone()).await })
            .await?
            .documents)
    }

    pub async fn file(&self, id: &str, max_bytes: i64) -> Result<pb::ReadFileResponse, Status> {
        let request = pb::ReadFileRequest { lease: self.turn.lease.clone(), file_id: id.into(), max_bytes };
        retry_transient(|| async { self.client.clone().read_file(request.clone()).await }).await
    }
}

/// Parses blocks, skipping those of a type that only a later release knows.
pub fn blocks(json: &[String]) -> Vec<Block> {
    json.iter().filter_map(|json| serde_json::from_str(json).ok()).collect()
}
