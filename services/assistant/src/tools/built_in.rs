//! The definitions and dispatch of the built-in tools. Each is idempotent, so it can be repeated after a crash.

use liaison_catalogue::Catalogue;
use liaison_proto::conversation::{Capability, Operation};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tonic::Status;

use super::{documents, listings, questions, watchlist};
use crate::{
    ToolsConfig,
    dispatch::{CallOutcome, DispatchedCall},
    turn_context::TurnContext,
};

/// The outcome of a built-in tool. An error is reported to the model as a failed call.
pub type ToolResult = Result<CallOutcome, ToolError>;

pub struct ToolError(pub String);

impl From<Status> for ToolError {
    fn from(status: Status) -> Self {
        Self(status.message().into())
    }
}

impl From<&str> for ToolError {
    fn from(reason: &str) -> Self {
        Self(reason.into())
    }
}

/// A call whose arguments have been read.
pub enum Action<'a> {
    Listings(&'a Catalogue, listings::Action),
    Documents(documents::Action),
    Watchlist(&'a Catalogue, watchlist::Action),
    Questions(questions::Action),
}

pub fn capabilities(config: &ToolsConfig) -> Vec<Capability> {
    let mut capabilities = Vec::new();
    capabilities.extend(config.catalogue.iter().flat_map(|_| listings::capabilities()));
    capabilities.extend(config.documents.then(documents::capabilities).into_iter().flatten());
    capabilities.extend(config.watchlist.then(watchlist::capability));
    capabilities.extend(config.questions.then(questions::capability));
    capabilities
}

/// Defines a read-only tool. Wrap it in `mutating` if it has side effects.
pub fn capability(name: &str, description: &str, properties: Value, required: &[&str]) -> Capability {
    let input_schema = json!({"type": "object", "properties": properties, "required": required}).to_string();
    Capability {
        name: name.into(),
        title: String::new(),
        description: description.into(),
        input_schema,
        read_only: true,
        idempotent: true,
        internal: false,
    }
}

pub fn mutating(capability: Capability) -> Capability {
    Capability { read_only: false, ..capability }
}

/// Models write null for what they mean to leave out, and leave the quotes off an id that is all digits.
pub fn normalize_arguments(arguments: &mut Map<String, Value>) {
    arguments.retain(|_, value| !value.is_null());
    if let Some(id) = arguments.get_mut("id").filter(|id| id.is_u64()) {
        *id = id.to_string().into();
    }
}

impl<'a> Action<'a> {
    pub fn read(config: &'a ToolsConfig, operation: &Operation) -> Result<Self, ToolError> {
        match (&config.catalogue, operation.capability.as_str()) {
            (Some(catalogue), name) if listings::NAMES.contains(&name) => {
                Ok(Self::Listings(catalogue, arguments(operation)?))
            }
            (Some(catalogue), watchlist::NAME) => Ok(Self::Watchlist(catalogue, arguments(operation)?)),
            (_, name) if documents::NAMES.contains(&name) => arguments(operation).map(Self::Documents),
            (_, questions::NAME) => arguments(operation).map(Self::Questions),
            _ => Err("The tool is not available just now, and did not run.".into()),
        }
    }

    /// The title of its task, and the line for this step of it.
    pub fn describe(&self) -> (&'static str, String) {
        match self {
            Self::Listings(_, action) => (listings::TASK, action.status()),
            Self::Documents(action) => (documents::TASK, action.status()),
            Self::Watchlist(..) => (documents::TASK, "Adding to the watchlist".into()),
            Self::Questions(_) => ("Asking you", "Putting a question".into()),
        }
    }

    pub async fn run(self, context: &TurnContext<'_>, dispatched: &DispatchedCall) -> ToolResult {
        match self {
            Self::Listings(catalogue, action) => action.run(catalogue, context, &dispatched.operation).await,
            Self::Documents(action) => action.run(context, &dispatched.operation.id).await,
            Self::Watchlist(catalogue, action) => {
                action.run(catalogue, context, &dispatched.operation.id).await
            }
            Self::Questions(action) => action.run(dispatched).await,
        }
    }
}

/// Reads an operation as the variant of `T` that has its capability's name.
fn arguments<T: DeserializeOwned>(operation: &Operation) -> Result<T, ToolError> {
    serde_json::from_str(&operation.arguments)
        .and_then(|arguments: Value| serde_json::from_value(json!({&operation.capability: arguments})))
        .map_err(|cause| ToolError(format!("The arguments do not fit: {cause}. The tool did not run.")))
}
