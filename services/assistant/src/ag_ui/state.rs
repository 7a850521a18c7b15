//! The agent's state, kept as one artifact of the conversation. A member's edit of it is what the next run starts from.

use std::time::Duration;

use json_patch::PatchOperation;
use liaison_proto::artifact::Artifact;
use liaison_types::Id;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until};
use tonic::{Code, Status};

use crate::{endpoint::ModelError, turn_context::TurnContext};

pub const STATE_TYPE: &str = "agent-state";
/// The least time between versions while a run goes on.
const SAVE_INTERVAL: Duration = Duration::from_secs(1);
/// A `copy` can double the state, so it is measured after each.
const MAX_BYTES: usize = 4 << 20;

pub struct State {
    pub value: Value,
    saved: Value,
    head: Option<Artifact>,
    is_dirty: bool,
    next_save: Instant,
}

impl State {
    pub async fn load(context: &TurnContext<'_>) -> Result<Self, Status> {
        let head = match context.documents().await?.iter().find(|artifact| artifact.r#type == STATE_TYPE) {
            Some(listed) => Some(context.artifact(&listed.id).await?),
            None => None,
        };
        let value = match &head {
            Some(head) => serde_json::from_str(&head.payload)
                .map_err(|_| Status::invalid_argument("Its latest version is not JSON."))?,
            None => json!({}),
        };
        Ok(Self { saved: value.clone(), value, head, is_dirty: false, next_save: Instant::now() })
    }

    pub fn replace(&mut self, snapshot: Value) {
        (self.value, self.is_dirty) = (super::langgraph::without_messages(snapshot), true);
    }

    /// A patch that does not apply changes nothing. The agent's next snapshot mends the state.
    pub fn patch(&mut self, delta: Value) -> Result<(), ModelError> {
        let is_copy = |change: &PatchOperation| matches!(change, PatchOperation::Copy(_));
        let applied = match serde_json::from_value::<json_patch::Patch>(delta) {
            Ok(patch) if patch.iter().any(is_copy) => self.patch_in_steps(&patch, is_copy)?,
            Ok(patch) => json_patch::patch(&mut self.value, &patch).is_ok(),
            Err(_) => false,
        };
        if !applied {
            tracing::warn!("skipped a STATE_DELTA that does not apply");
        }
        self.is_dirty |= applied;
        Ok(())
    }

    fn patch_in_steps(
        &mut self,
        patch: &[PatchOperation],
        is_copy: fn(&PatchOperation) -> bool,
    ) -> Result<bool, ModelError> {
        let mut value = self.value.clone();
        for change in patch.chunks(1) {
            if json_patch::patch(&mut value, change).is_err() {
                return Ok(false);
            }
            if is_copy(&change[0]) && value.to_string().len() > MAX_BYTES {
                return Err(ModelError::Malformed);
            }
        }
        self.value = value;
        Ok(true)
    }

    /// Returns when there is a change that should be saved by now.
    pub async fn due(&self) {
        if self.is_dirty { sleep_until(self.next_save).await } else { std::future::pending().await }
    }

    pub async fn save(&mut self, context: &TurnContext<'_>) -> Result<(), Status> {
        (self.is_dirty, self.next_save) = (false, Instant::now() + SAVE_INTERVAL);
        // An agent with no state may say so with null.
        if self.value == self.saved || self.value.is_null() {
            return Ok(());
        }
        let (key, payload) = (|| Id::sorted().to_string(), || self.value.to_string());
        let head = match &self.head {
            None => context.create_artifact(&key(), STATE_TYPE, "Agent state", payload()).await?,
            Some(head) => match context.append_version(&key(), head, payload()).await {
                // A member's edit during the run stays in the history.
                Err(status) if status.code() == Code::Aborted => {
                    context.append_version(&key(), &context.artifact(&head.id).await?, payload()).await?
                }
                appended => appended?,
            },
        };
        (self.head, self.saved) = (Some(head), self.value.clone());
        Ok(())
    }
}
