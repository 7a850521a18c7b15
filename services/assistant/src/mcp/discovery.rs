//! Converts a server's tools into capabilities. Each is validated separately, so an invalid one affects no other.

use std::collections::BTreeMap;

use liaison_proto::conversation::Capability;
use liaison_types::text::cut;
use rmcp::model::{ListToolsRequest, PaginatedRequestParams};
use serde_json::{Value, json};

use super::connection::{Connection, cause};

// The first four are the limits of `DeclareCapabilities`.
const MAX_TOOLS: usize = 500;
const MAX_NAME: usize = 200;
const MAX_DESCRIPTION: usize = 32_000;
const MAX_SCHEMA_BYTES: usize = 64 << 10;
const MAX_PAGES: usize = 100;
/// The longest function name of the chat completions API.
const MAX_FUNCTION_NAME: usize = 64;

/// The tools as the server wrote them.
pub async fn list(connection: &Connection) -> Result<Vec<Value>, String> {
    let (mut tools, mut cursor) = (Vec::new(), None);
    for _ in 0..MAX_PAGES {
        let request = ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor));
        let page = connection.peer.send_request(request.into()).await;
        let mut page = json!(page.map_err(|error| format!("it did not list its tools: {}", cause(&error)))?);
        tools.append(page["tools"].as_array_mut().ok_or("its list of tools cannot be read")?);
        cursor = page["nextCursor"].as_str().filter(|cursor| !cursor.is_empty()).map(String::from);
        if cursor.is_none() || tools.len() > MAX_TOOLS {
            return Ok(tools);
        }
    }
    Err(format!("its list of tools has more than {MAX_PAGES} pages"))
}

/// The tools that can be declared, and what is wrong with the others.
pub fn validate_all(
    mut listed: Vec<Value>,
    reserved: &[Capability],
) -> (BTreeMap<String, Capability>, Vec<String>) {
    let (mut tools, mut problems) = (BTreeMap::new(), Vec::new());
    if listed.len() > MAX_TOOLS {
        listed.truncate(MAX_TOOLS);
        problems.push(format!("only the first {MAX_TOOLS} tools are used"));
    }
    for tool in &listed {
        let name = tool["name"].as_str().unwrap_or_default();
        match capability(name, tool) {
            Err(problem) => problems.push(format!("{:?} {problem}", cut(name, MAX_NAME))),
            Ok(_) if tools.contains_key(name) || reserved.iter().any(|it| it.name == name) => {
                problems.push(clash(name))
            }
            Ok(capability) => {
                if !is_valid_function_name(name) {
                    problems
                        .push(format!("{name:?} has a name that models refuse, so only threads can use it"));
                }
                tools.insert(name.into(), capability);
            }
        }
    }
    (tools, problems)
}

pub fn clash(name: &str) -> String {
    format!("{name:?} clashes with another tool of that name")
}

/// Providers reject a whole request for one invalid function name.
pub fn is_valid_function_name(name: &str) -> bool {
    is_name(name, MAX_FUNCTION_NAME, b"_-")
}

fn is_name(name: &str, longest: usize, punctuation: &[u8]) -> bool {
    (1..=longest).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || punctuation.contains(&byte))
}

fn capability(name: &str, tool: &Value) -> Result<Capability, String> {
    if !is_name(name, MAX_NAME, b"_.:-") {
        return Err(format!("is not a name of 1 to {MAX_NAME} letters, digits and _.:-"));
    }
    let (schema, input_schema) = (&tool["inputSchema"], tool["inputSchema"].to_string());
    if schema["type"] != "object" || input_schema.len() > MAX_SCHEMA_BYTES {
        return Err(format!("needs an inputSchema of type object, of at most {MAX_SCHEMA_BYTES} bytes"));
    }
    liaison_schema::Schema::compile(schema)
        .map_err(|cause| format!("has an unusable inputSchema: {cause}"))?;
    let description = tool["description"].as_str().or(tool["title"].as_str()).unwrap_or_default();
    Ok(Capability {
        name: name.into(),
        description: cut(description, MAX_DESCRIPTION).replace('\0', ""),
        input_schema,
        read_only: tool["annotations"]["readOnlyHint"] == true,
        idempotent: tool["annotations"]["idempotentHint"] == true,
        internal: false,
    })
}
