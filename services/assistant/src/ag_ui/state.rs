//! The agent's state, kept as one artifact of the conversation. A member's edit of it is what the next run starts from.

use std::time::Duration;

use liaison_platform::Id;
use liaison_proto::artifact::Artifact;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until};
use tonic::{Code, Status};

use crate::{desk::Desk, endpoint::ModelError};

pub const STATE_TYPE: &str = "agent-state";
/// The least time between versions while a run goes on.
const INTERVAL: Duration = Duration::from_secs(1);
/// A `copy` can double the state, so it is measured after each.
const MAX_BYTES: usize = 4 << 20;

pub struct State {
    pub value: Value,
    saved: Value,
    head: Option<Artifact>,
    is_touched: bool,
    next_save: Instant,
}

impl State {
    pub async fn load(desk: &Desk<'_>) -> Result<Self, Status> {
        let head = match desk.documents().await?.iter().find(|artifact| artifact.r#type == STATE_TYPE) {
            Some(listed) => Some(desk.artifact(&listed.id).await?),
            None => None,
        };
        let value = match &head {
            Some(head) => serde_json::from_slice(&head.payload)
                .map_err(|_| Status::invalid_argument("Its latest version is not JSON."))?,
            None => json!({}),
        };
        Ok(Self { saved: value.clone(), value, head, is_touched: false, next_save: Instant::now() })
    }

    pub fn replace(&mut self, snapshot: Value) {
        (self.value, self.is_touched) = (snapshot, true);
    }

    pub fn patch(&mut self, delta: Value) -> Result<(), ModelError> {
        let patch: json_patch::Patch = serde_json::from_value(delta).map_err(|_| ModelError::Garbled)?;
        self.is_touched = true;
        for change in patch.chunks(1) {
            json_patch::patch(&mut self.value, change).map_err(|_| ModelError::Garbled)?;
            if matches!(change, [json_patch::PatchOperation::Copy(_)])
                && self.value.to_string().len() > MAX_BYTES
            {
                return Err(ModelError::Garbled);
            }
        }
        Ok(())
    }

    /// Returns when there is a change that should be saved by now.
    pub async fn due(&self) {
        if self.is_touched { sleep_until(self.next_save).await } else { std::future::pending().await }
    }

    pub async fn save(&mut self, desk: &Desk<'_>) -> Result<(), Status> {
        (self.is_touched, self.next_save) = (false, Instant::now() + INTERVAL);
        // An agent with no state may say so with null.
        if self.value == self.saved || self.value.is_null() {
            return Ok(());
        }
        let (key, payload) = (|| Id::sorted().to_string(), || self.value.to_string().into());
        let head = match &self.head {
            None => desk.create_artifact(&key(), STATE_TYPE, "Agent state", payload()).await?,
            Some(head) => match desk.append_version(&key(), head, payload()).await {
                // A member's edit during the run stays in the history.
                Err(status) if status.code() == Code::Aborted => {
                    desk.append_version(&key(), &desk.artifact(&head.id).await?, payload()).await?
                }
                appended => appended?,
            },
        };
        (self.head, self.saved) = (Some(head), self.value.clone());
        Ok(())
    }
}
