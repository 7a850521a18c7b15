//! What is written for the API's readers, in `text/`: each operation's description, tokens and examples.

use std::collections::BTreeMap;

use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{example::Example, token::Token};
use crate::assistant::{ALIASES, VERSION};

static OPERATIONS: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/openapi/text/operations");
const GENERAL: &str = include_str!("text/general.toml");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Text {
    pub introduction: String,
    pub variables: Vec<Variable>,
    pub walkthroughs: Vec<Walkthrough>,
    path_parameters: BTreeMap<String, String>,
    /// By operation id.
    #[serde(skip)]
    operations: BTreeMap<String, OperationText>,
}

/// A shell variable that examples use, and that none of them sets.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Variable {
    name: String,
    description: String,
    /// Shell text. With none, the reader supplies it.
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
    /// Whether it is set once for all examples, and not before the few that use it.
    #[serde(default)]
    common: bool,
}

/// One job from start to end.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Walkthrough {
    id: String,
    title: String,
    description: String,
    steps: Vec<Step>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Step {
    example: String,
    description: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OperationText {
    description: String,
    /// Any one of them is admitted. With none, no token is needed.
    tokens: Vec<Token>,
    examples: Vec<Example>,
}

impl Text {
    pub fn load() -> Self {
        const VALID: &str = "the text is embedded, and tests read all of it";
        let read = |file: &include_dir::File| -> BTreeMap<String, OperationText> {
            toml::from_slice(file.contents()).expect(VALID)
        };
        Self {
            operations: OPERATIONS.files().flat_map(read).collect(),
            ..toml::from_str(GENERAL).expect(VALID)
        }
    }

    /// Adds what is written about an operation to what its handler's types say.
    pub fn annotate(&self, id: &str, method: &str, path: &str, operation: &mut Value) {
        let original = original_of(id);
        let Some(text) = self.operations.get(original.as_deref().unwrap_or(id)) else { return };
        operation["description"] = text.description.trim().into();
        operation["security"] = text.tokens.iter().map(Token::requirement).collect();
        let parameters = operation["parameters"].as_array_mut().into_iter().flatten();
        for parameter in parameters.filter(|parameter| parameter["in"] == "path") {
            if let Some(about) = parameter["name"].as_str().and_then(|name| self.path_parameters.get(name)) {
                parameter["description"] = about.as_str().into();
            }
        }
        let mut samples = Vec::new();
        for example in &text.examples {
            let name = example.id.as_deref().unwrap_or(id);
            let label = example.label.as_deref().map_or_else(|| operation["summary"].clone(), Value::from);
            if let Some(value) = example.json() {
                operation["requestBody"]["content"]["application/json"]["examples"][name] =
                    json!({"summary": label, "value": value});
            }
            let source = example.command(method, path, text.tokens.first(), &operation["responses"]);
            let mut sample = json!({
                "lang": "Shell", "label": label, "source": source, "after": example.after, "sets": example.sets(),
            });
            if original.is_none() {
                sample["id"] = name.into();
            }
            samples.push(sample);
        }
        operation["x-codeSamples"] = samples.into();
        if let Some(original) = original {
            operation["x-aliasOf"] = original.into();
        }
    }
}

/// The id under the current version, if this is the id of an operation under one of its aliases.
fn original_of(id: &str) -> Option<String> {
    let (name, version) = id.rsplit_once('_')?;
    ALIASES.contains(&version).then(|| format!("{name}_{VERSION}"))
}
