//! The six tools of threads.

use liaison_asks_api::Fault;
use liaison_threads_api::Handle;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    schema::{input, joined},
    tool::{Effect, Tool},
};
use crate::threads::{
    Fields,
    listing::{self, Filters},
    reading::{self, ReadOptions},
    search::{self, Search},
    sending::{self, SendMessage, StartThread, Via},
};

/// What REST has in its path.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ThreadParam {
    /// The thread's id, from `start_thread` or `list_threads`.
    thread: Handle,
}

fn thread(fields: &mut Fields) -> Result<Handle, Fault> {
    fields.require("thread")
}

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "search",
            Effect::Reads,
            "List the assistants, and find the capabilities that fit a few words. Each result has the agent and \
             capability to give to start_thread, and the schema of its arguments.",
            input::<Search>(),
            |caller, fields| async move { search::search(&caller, fields.rest().await?).await },
        ),
        Tool::new(
            "start_thread",
            Effect::Acts { idempotent: false },
            "Open a thread with an assistant, with a message in words or a request for one capability. A capability \
             that needs no consent runs at once; any other waits for a confirmation. The call returns as soon as \
             the event is stored, so follow it with get_thread, passing the cursor and wait.",
            input::<StartThread>(),
            |caller, fields| async move { sending::start(&caller, Via::Mcp, fields.rest().await?).await },
        ),
        Tool::new(
            "send_message",
            Effect::Acts { idempotent: true },
            "Add one event to a thread of yours. message: words for the assistant, which consent to nothing, even \
             if they say yes. action_request: ask for one capability. action_confirmation: confirm a pending \
             action_request exactly as shown; a person is then asked to approve it. approval_confirmation: deny \
             a pending approval_request, or allow one that needs no person. \
             completion_confirmation: accept a result, which runs nothing. \
             cancellation_request: ask for an action to stop, which it may not. Take ids from get_thread. The \
             status accepted means only that the event is stored: read the thread to learn the outcome.",
            joined::<ThreadParam, SendMessage>(),
            |caller, mut fields| async move {
                let thread = thread(&mut fields)?;
                sending::send(&caller, Via::Mcp, &thread, fields.rest().await?).await
            },
        ),
        Tool::new(
            "get_thread",
            Effect::Reads,
            "Read the messages, results and errors after a cursor, and the state of all the thread's actions and \
             requests. With wait, it returns at the next event or after 25 seconds. An empty page is no failure and \
             no denial: call again with the cursor that it returned. A pending request needs a typed confirmation \
             from you, or is waiting for a person.",
            joined::<ThreadParam, ReadOptions>(),
            |caller, mut fields| async move {
                let thread = thread(&mut fields)?;
                reading::get(&caller, &thread, fields.rest().await?).await
            },
        ),
        Tool::new(
            "list_threads",
            Effect::Reads,
            "List your threads, newest first. With needsAttention, only those that have a pending request.",
            input::<Filters>(),
            |caller, fields| async move { listing::list(&caller, fields.rest().await?).await },
        ),
        Tool::new(
            "archive_thread",
            Effect::Updates,
            "Take a thread off the list until you next send to it. It cancels nothing: actions go on, and requests \
             stay pending.",
            input::<ThreadParam>(),
            |caller, fields| async move {
                let ThreadParam { thread } = fields.rest().await?;
                listing::archive(&caller, &thread).await
            },
        ),
    ]
}
