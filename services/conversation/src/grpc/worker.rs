//! `WorkerService`.

use std::time::Duration;

use liaison_auth::Client;
use liaison_blocks::Block;
use liaison_platform::{cpu, jobs::Ceiling};
use liaison_proto::{
    conversation::Usage,
    worker::{self as pb, output, task, worker_service_server::WorkerService, write_turn_request},
};
use liaison_types::text;
use prost::Message;
use tonic::{Request, Response};

use super::{Reply, at_most, free_text, name, operations, within};
use crate::{
    Conversations,
    artifacts::TurnArtifacts,
    commands::{
        declare::declare,
        delta::write_delta,
        dispatch::dispatch,
        finish::finish,
        lease::{Demand, lease_turns},
        raise::raise,
        record_step::record_step,
        renew::renew,
        write::write,
    },
    domain::{
        reply::{FinishReason, Versions},
        run::{Lease, Output, TaskChange, Write},
        turn::{Failure, RunEnd},
    },
    error::{Error, Result},
    files, limits, queries,
};

const MAX_WAIT: Duration = Duration::from_secs(30);

#[tonic::async_trait]
impl WorkerService for Conversations {
    async fn lease_turns(&self, request: Request<pb::LeaseTurnsRequest>) -> Reply<pb::LeaseTurnsResponse> {
        let (client, request) = Client::split(request)?;
        let ceiling = |field, most: Option<i64>| within(field, most.unwrap_or(i64::MAX), 1..=i64::MAX);
        let demand = Demand {
            kind: self.kind(&request.kind)?,
            turns: within("max_turns", request.max_turns, 1..=limits::TURNS_PER_LEASE)?,
            ceiling: Ceiling {
                per_tenant: ceiling("max_per_org", request.max_per_org)?,
                per_owner: ceiling("max_per_member", request.max_per_member)?,
            },
            history_bytes: within("history_bytes", request.history_bytes, 0..=limits::HISTORY_BYTES)?,
            with_replaced_transcripts: request.with_replaced_transcripts,
        };
        let turns = lease_turns(self, &client, demand, wait(request.wait)).await?;
        Ok(Response::new(pb::LeaseTurnsResponse { turns }))
    }

    async fn renew_lease(&self, request: Request<pb::RenewLeaseRequest>) -> Reply<pb::RenewLeaseResponse> {
        let (client, request) = Client::split(request)?;
        let stop_requested = renew(self, &client, request.lease.parse()?).await?;
        Ok(Response::new(pb::RenewLeaseResponse { stop_requested }))
    }

    async fn write_turn(&self, request: Request<pb::WriteTurnRequest>) -> Reply<pb::WriteTurnResponse> {
        let (client, request) = Client::split(request)?;
        let lease = request.lease.parse()?;
        let settles_artifacts = matches!(&request.ending, Some(write_turn_request::Ending::Completion(it)) if it.settle_artifacts);
        let end = request.ending.map(run_end).transpose()?;
        let written = Write {
            versions: Versions {
                assistant: free_text("assistant_version", &request.assistant_version, text::MAX_NAME)?,
                parameters: free_text("parameters_version", &request.parameters_version, text::MAX_NAME)?,
            },
            output_offset: within("output_offset", request.output_offset, 0..=i64::MAX)?,
            delta: request.delta.map(checked_delta).transpose()?,
            outputs: outputs(self, &client, lease, request.outputs).await?,
        };
        if settles_artifacts {
            TurnArtifacts::new(self, &client, lease).await?.settle().await?;
        }
        let usage = request.usage.unwrap_or(Usage { input_tokens: 0, output_tokens: 0 });
        let stop_requested = write(self, &client, lease, written, end.as_ref(), usage).await?;
        Ok(Response::new(pb::WriteTurnResponse { stop_requested }))
    }

    async fn write_deltas(&self, request: Request<pb::WriteDeltasRequest>) -> Reply<pb::WriteDeltasResponse> {
        let (client, request) = Client::split(request)?;
        at_most("deltas", request.deltas.len(), limits::DELTAS_PER_WRITE, "entries")?;
        for pb::TurnDelta { lease, output_offset, delta } in request.deltas {
            let delta = delta.ok_or_else(|| Error::invalid("deltas", "must each have a delta"))?;
            write_delta(self, &client, lease.parse()?, output_offset, checked_delta(delta)?).await?;
        }
        Ok(Response::new(pb::WriteDeltasResponse {}))
    }

    async fn declare_capabilities(
        &self,
        request: Request<pb::DeclareCapabilitiesRequest>,
    ) -> Reply<pb::DeclareCapabilitiesResponse> {
        let (client, request) = Client::split(request)?;
        let request =
            cpu::run(move || operations::capabilities(&request.capabilities).map(|()| request)).await?;
        Ok(Response::new(
            declare(self, &client, self.kind(&request.kind)?, &request.source, &request.capabilities).await?,
        ))
    }

    async fn record_step(&self, request: Request<pb::RecordStepRequest>) -> Reply<pb::RecordStepResponse> {
        let (client, request) = Client::split(request)?;
        at_most("state", request.state.len(), limits::STEP_BYTES, "bytes")?;
        let (index, calls) =
            (within("index", request.index, 0..=i64::MAX)?, operations::calls(request.calls)?);
        let step = record_step(self, &client, request.lease.parse()?, index, &request.state, &calls).await?;
        Ok(Response::new(pb::RecordStepResponse { step: Some(step) }))
    }

    async fn dispatch_operation(
        &self,
        request: Request<pb::DispatchOperationRequest>,
    ) -> Reply<pb::DispatchOperationResponse> {
        let (client, request) = Client::split(request)?;
        let id = operations::operation(&request.operation_id)?;
        Ok(Response::new(dispatch(&self.db, &client, request.lease.parse()?, id).await?))
    }

    async fn finish_operation(
        &self,
        request: Request<pb::FinishOperationRequest>,
    ) -> Reply<pb::FinishOperationResponse> {
        let (client, request) = Client::split(request)?;
        let (id, status) = (operations::operation(&request.operation_id)?, request.status());
        // A result may be left out, which makes it empty.
        let result = request.result.unwrap_or_default();
        let report = cpu::offload(result.data.len(), move || operations::report(status, result)).await?;
        let operation = finish(&self.db, &client, id, &report).await?;
        Ok(Response::new(pb::FinishOperationResponse { operation: Some(operation) }))
    }

    async fn raise_event(&self, request: Request<pb::RaiseEventRequest>) -> Reply<pb::RaiseEventResponse> {
        let (client, request) = Client::split(request)?;
        let (bytes, suspended_bytes) =
            (request.encoded_len(), request.suspend_with.as_ref().map_or(0, String::len));
        let (id, key) = (
            operations::operation(&request.operation_id)?,
            name("idempotency_key", &request.idempotency_key)?,
        );
        let raised = cpu::offload(bytes, move || operations::raised(request.kind, suspended_bytes)).await?;
        let operation = raise(self, &client, id, key, &raised, request.suspend_with.as_deref()).await?;
        Ok(Response::new(pb::RaiseEventResponse { operation: Some(operation) }))
    }

    async fn watch_operation(
        &self,
        request: Request<pb::WatchOperationRequest>,
    ) -> Reply<pb::WatchOperationResponse> {
        let (client, request) = Client::split(request)?;
        let id = operations::operation(&request.operation_id)?;
        let operation =
            queries::operations::watch(self, &client, id, request.version, wait(request.wait)).await?;
        Ok(Response::new(pb::WatchOperationResponse { operation: Some(operation) }))
    }

    async fn create_artifact(
        &self,
        request: Request<pb::CreateArtifactRequest>,
    ) -> Reply<pb::CreateArtifactResponse> {
        let (client, request) = Client::split(request)?;
        let artifact =
            TurnArtifacts::new(self, &client, request.lease.parse()?).await?.create(request).await?;
        Ok(Response::new(pb::CreateArtifactResponse { artifact }))
    }

    async fn append_version(
        &self,
        request: Request<pb::AppendVersionRequest>,
    ) -> Reply<pb::AppendVersionResponse> {
        let (client, request) = Client::split(request)?;
        let artifact =
            TurnArtifacts::new(self, &client, request.lease.parse()?).await?.append(request).await?;
        Ok(Response::new(pb::AppendVersionResponse { artifact }))
    }

    async fn get_artifact(&self, request: Request<pb::GetArtifactRequest>) -> Reply<pb::GetArtifactResponse> {
        let (client, request) = Client::split(request)?;
        let artifact =
            TurnArtifacts::new(self, &client, request.lease.parse()?).await?.get(request.artifact).await?;
        Ok(Response::new(pb::GetArtifactResponse { artifact }))
    }

    async fn list_documents(
        &self,
        request: Request<pb::ListDocumentsRequest>,
    ) -> Reply<pb::ListDocumentsResponse> {
        let (client, request) = Client::split(request)?;
        let documents = TurnArtifacts::new(self, &client, request.lease.parse()?).await?.documents().await?;
        Ok(Response::new(pb::ListDocumentsResponse { documents }))
    }

    async fn read_file(&self, request: Request<pb::ReadFileRequest>) -> Reply<pb::ReadFileResponse> {
        let (client, request) = Client::split(request)?;
        let file = request.file_id.parse().map_err(|_| Error::FileNotShared)?;
        Ok(Response::new(files::read(self, &client, request.lease.parse()?, file, request.max_bytes).await?))
    }
}

/// Embeds are fetched here, because a transaction makes no network call.
async fn outputs(
    service: &Conversations,
    client: &Client,
    lease: Lease,
    sent: Vec<pb::Output>,
) -> Result<Vec<Output>> {
    let embeds = sent.iter().filter(|output| matches!(output.kind, Some(output::Kind::Embed(_))));
    at_most("outputs", embeds.count(), limits::EMBEDS_PER_WRITE, "embeds")?;
    let sent =
        cpu::offload(sent.iter().map(Message::encoded_len).sum(), move || with_checked_blocks(sent)).await?;
    let mut outputs = Vec::with_capacity(sent.len());
    for output in sent {
        outputs.push(
            match output.kind.ok_or_else(|| Error::invalid("outputs", "must each have a kind"))? {
                output::Kind::Block(json) => Output::Block(json),
                output::Kind::Embed(embed) => {
                    Output::Embed(TurnArtifacts::new(service, client, lease).await?.embed(embed).await?)
                }
                output::Kind::Task(change) => task(change)?,
            },
        );
    }
    Ok(outputs)
}

fn wait(wanted: Option<impl TryInto<Duration>>) -> Duration {
    wanted.and_then(|wait| wait.try_into().ok()).unwrap_or(Duration::ZERO).min(MAX_WAIT)
}

fn checked_delta(delta: pb::Delta) -> Result<pb::Delta> {
    within("delta.offset", delta.offset, 0..=limits::REPLY_BYTES).map(|_| delta)
}

fn task(task: pb::Task) -> Result<Output> {
    let line = |field, line: &str| free_text(field, line, text::MAX_NAME).map(String::from);
    let change = match task.change.ok_or_else(|| Error::invalid("task", "must have a change"))? {
        task::Change::Title(title) => TaskChange::Start { title: line("title", &title)? },
        task::Change::Status(status) => TaskChange::Progress { status: line("status", &status)? },
        task::Change::End(_) => TaskChange::End,
    };
    Ok(Output::Task { id: name("task.id", &task.id)?.into(), change })
}

fn with_checked_blocks(mut outputs: Vec<pb::Output>) -> Result<Vec<pb::Output>> {
    for output in &mut outputs {
        if let Some(output::Kind::Block(json)) = &mut output.kind {
            *json = block(json)?;
        }
    }
    Ok(outputs)
}

/// Encoded anew, so that readers can trust what is stored and pass it on unparsed.
fn block(json: &str) -> Result<String> {
    let block: Block = serde_json::from_str(json)
        .map_err(|cause| Error::invalid("block", format_args!("must be a block's JSON: {cause}")))?;
    if matches!(block, Block::Ask(_)) {
        return Err(Error::invalid("block", "must not be an ask, which only Liaison writes"));
    }
    Ok(block.with_safe_links().to_json())
}

fn run_end(ending: write_turn_request::Ending) -> Result<RunEnd> {
    Ok(match ending {
        write_turn_request::Ending::Completion(pb::Completion { transcript, finish_reason, .. }) => {
            at_most("transcript", transcript.len(), limits::TRANSCRIPT_BYTES, "bytes")?;
            let finish_reason = finish_reason.map(FinishReason::parse).transpose()?;
            RunEnd::Completed { transcript, finish_reason }
        }
        write_turn_request::Ending::Failure(pb::Failure { reason, retryable, transcript }) => {
            at_most("transcript", transcript.len(), limits::TRANSCRIPT_BYTES, "bytes")?;
            free_text("reason", &reason, limits::FAILURE_REASON)?;
            RunEnd::Failed(Failure { reason, retryable, transcript })
        }
        write_turn_request::Ending::Park(pb::Park { transcript, finish_reason }) => {
            at_most("transcript", transcript.len(), limits::TRANSCRIPT_BYTES, "bytes")?;
            RunEnd::Parked { transcript, finish_reason: finish_reason.map(FinishReason::parse).transpose()? }
        }
        write_turn_request::Ending::Handover(_) => RunEnd::HandedOver,
    })
}
