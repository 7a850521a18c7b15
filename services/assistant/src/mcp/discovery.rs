//! Converts a server's tools into capabilities. Each is validated separately, so an invalid one affects no other.

use std::collections::BTreeMap;

use liaison_proto::{conversation::Capability, qualified_tool_name};
use liaison_types::text::cut;
use rmcp::model::{ListToolsRequest, PaginatedRequestParams};
use serde_json::{Value, json};

use super::connection::{Connection, cause};
use crate::{ToolFilter, tools::function_name};

// The first four are the limits of `DeclareCapabilities`.
const MAX_TOOLS: usize = 500;
const MAX_NAME: usize = 200;
const MAX_DESCRIPTION: usize = 32_000;
const MAX_SCHEMA_BYTES: usize = 64 << 10;
const MAX_PAGES: usize = 100;

pub struct Tool {
    /// As the server has it.
    pub name: String,
    pub capability: Capability,
}

/// The tools as the server wrote them.
pub async fn list(connection: &Connection, filter: &ToolFilter) -> Result<Vec<Value>, String> {
    let (mut tools, mut cursor) = (Vec::new(), None);
    for _ in 0..MAX_PAGES {
        let request = ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor));
        let page = connection.peer.send_request(request.into()).await;
        let mut page = json!(page.map_err(|error| format!("it did not list its tools: {}", cause(&error)))?);
        let listed = page["tools"].as_array_mut().ok_or("its list of tools cannot be read")?;
        tools
            .extend(listed.drain(..).filter(|tool| filter.allows(tool["name"].as_str().unwrap_or_default())));
        cursor = page["nextCursor"].as_str().filter(|cursor| !cursor.is_empty()).map(String::from);
        if cursor.is_none() || tools.len() > MAX_TOOLS {
            return Ok(tools);
        }
    }
    Err(format!("its list of tools has more than {MAX_PAGES} pages"))
}

/// The tools that can be declared, by the names that they ask for, and what is wrong with the others.
pub fn validate_all(
    mut listed: Vec<Value>,
    server: &str,
    reserved: &[Capability],
) -> (BTreeMap<String, Tool>, Vec<String>) {
    let (mut tools, mut problems) = (BTreeMap::new(), Vec::new());
    if listed.len() > MAX_TOOLS {
        listed.truncate(MAX_TOOLS);
        problems.push(format!("only the first {MAX_TOOLS} tools are used"));
    }
    for tool in &listed {
        let name = tool["name"].as_str().unwrap_or_default();
        let declared = match capability_name(name) {
            taken if reserved.iter().any(|it| it.name == taken) => qualified_tool_name(server, &taken),
            free => free,
        };
        match capability(&declared, tool) {
            _ if name.is_empty() => problems.push("one has no name".into()),
            Err(problem) => problems.push(format!("{:?} {problem}", cut(name, MAX_NAME))),
            Ok(_) if tools.contains_key(&declared) => problems.push(clash(&declared)),
            Ok(capability) => _ = tools.insert(declared, Tool { name: name.into(), capability }),
        }
    }
    (tools, problems)
}

pub fn clash(name: &str) -> String {
    format!("{name:?} clashes with another tool of that name")
}

/// A name that no capability can have is respelled as it is for a model.
fn capability_name(name: &str) -> String {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_.:-".contains(&byte);
    if name.len() <= MAX_NAME && name.bytes().all(is_allowed) { name.into() } else { function_name(name) }
}

fn capability(name: &str, tool: &Value) -> Result<Capability, String> {
    let (schema, input_schema) = (&tool["inputSchema"], tool["inputSchema"].to_string());
    if !schema.is_object()
        || schema.get("type").is_some_and(|it| it != "object")
        || input_schema.len() > MAX_SCHEMA_BYTES
    {
        return Err(format!("needs an inputSchema of type object, of at most {MAX_SCHEMA_BYTES} bytes"));
    }
    liaison_schema::Schema::compile(schema)
        .map_err(|cause| format!("has an unusable inputSchema: {cause}"))?;
    let title = tool["title"].as_str().or(tool["annotations"]["title"].as_str()).unwrap_or_default();
    let description = tool["description"].as_str().or(tool["title"].as_str()).unwrap_or_default();
    Ok(Capability {
        name: name.into(),
        title: cut(title, MAX_DESCRIPTION).replace('\0', ""),
        description: cut(description, MAX_DESCRIPTION).replace('\0', ""),
        input_schema,
        read_only: tool["annotations"]["readOnlyHint"] == true,
        idempotent: tool["annotations"]["idempotentHint"] == true,
        internal: false,
    })
}
