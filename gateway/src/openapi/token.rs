//! The kinds of bearer token, as OpenAPI security schemes.

use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Token {
    Member,
    /// An API key with all of these scopes.
    Key(Vec<String>),
    Link,
}

impl Token {
    pub fn schemes() -> Value {
        let bearer = |description| json!({"type": "http", "scheme": "bearer", "description": description});
        json!({
            "memberToken": bearer(
                "Stands for a person. It comes from `liaison token create`, from signing in, or from your OIDC issuer."
            ),
            "apiKey": bearer(
                "Stands for an agent. It comes from `liaison key create`. An operation names the scopes that it needs."
            ),
            "answerLink": bearer(
                "Lets one person read and answer one ask. It is what follows the `#` of the link in a notification."
            ),
        })
    }

    pub fn requirement(&self) -> Value {
        match self {
            Self::Member => json!({"memberToken": []}),
            Self::Key(scopes) => json!({"apiKey": scopes}),
            Self::Link => json!({"answerLink": []}),
        }
    }

    /// The shell variable that holds one in the examples.
    pub fn variable(&self) -> &'static str {
        match self {
            Self::Member => "LIAISON_TOKEN",
            Self::Key(_) => "LIAISON_API_KEY",
            Self::Link => "LINK_TOKEN",
        }
    }
}
