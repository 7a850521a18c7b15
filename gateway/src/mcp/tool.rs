//! An MCP tool: its definition and its handler, built together so that the output schema matches the result.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::{FutureExt, future::BoxFuture};
use rmcp::model::{self, CallToolResult, ContentBlock, JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::Serialize;

use super::schema;
use crate::threads::{Caller, Fields, ThreadProblem};

type Run =
    dyn Fn(Arc<Caller>, Fields) -> BoxFuture<'static, Result<CallToolResult, ThreadProblem>> + Send + Sync;

pub struct Tool {
    pub definition: model::Tool,
    run: Box<Run>,
}

/// What a call can do, from which a client decides whether to ask its user first.
#[derive(Clone, Copy)]
pub enum Effect {
    Reads,
    /// It changes only what Liaison holds, and a repeat changes nothing more.
    Updates,
    /// It adds something that may reach a person.
    Sends,
    /// It may make an assistant use its tools. With an idempotency key, a repeat does not.
    Acts {
        idempotent: bool,
    },
}

impl From<Effect> for ToolAnnotations {
    fn from(effect: Effect) -> Self {
        let writes = Self::new().read_only(false);
        match effect {
            Effect::Reads => Self::new().read_only(true).open_world(false),
            Effect::Updates => writes.destructive(false).idempotent(true).open_world(false),
            Effect::Sends => writes.destructive(false).idempotent(false).open_world(true),
            Effect::Acts { idempotent } => writes.destructive(true).idempotent(idempotent).open_world(true),
        }
    }
}

impl Tool {
    pub fn new<Output, Work>(
        name: &'static str,
        effect: Effect,
        description: &'static str,
        input: JsonObject,
        run: fn(Arc<Caller>, Fields) -> Work,
    ) -> Self
    where
        Output: Serialize + JsonSchema,
        Work: Future<Output = Result<Output, ThreadProblem>> + Send + 'static,
    {
        let definition = model::Tool::new(name, description, input)
            .with_raw_output_schema(schema::output::<Output>().into())
            .with_annotations(effect.into());
        Self {
            definition,
            run: Box::new(move |caller, fields| run(caller, fields).map(|output| success(&output?)).boxed()),
        }
    }

    /// An error is returned as a result, so that the model reads it. It has no `structuredContent`, which some clients
    /// would check against the output schema.
    pub async fn call(&self, caller: Arc<Caller>, arguments: Bytes) -> CallToolResult {
        let result = async { (self.run)(caller, Fields::of(arguments).await?).await };
        result.await.unwrap_or_else(|ThreadProblem(problem)| {
            CallToolResult::error(vec![ContentBlock::text(format!("{}: {}", problem.code, problem.detail))])
        })
    }
}

fn success(output: &impl Serialize) -> Result<CallToolResult, ThreadProblem> {
    let mut result = CallToolResult::success(vec![ContentBlock::text(serde_json::to_string(output)?)]);
    result.structured_content = Some(serde_json::to_value(output)?);
    Ok(result)
}
