//! An example of an operation, and the shell commands that it is written as.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::token::Token;

/// `$NAME` stands for a shell variable in all of its text. In `body` it can only end a string.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Example {
    /// Left out, it is the operation's.
    pub id: Option<String>,
    /// Left out, it is the operation's summary.
    pub label: Option<String>,
    /// The ids of the examples that have to run first.
    pub after: Vec<String>,
    /// Left out, each parameter of the operation's path is the variable of its name.
    path: BTreeMap<String, String>,
    /// In place of the server's address and the path.
    url: Option<String>,
    query: Option<String>,
    /// The variable with the token. Left out, it is that of the operation's first kind.
    bearer: Option<String>,
    headers: Vec<String>,
    /// JSON.
    body: Option<String>,
    /// A body that is not JSON.
    bytes: Option<String>,
    /// The variables that it sets, each with a jq filter of the response.
    keeps: BTreeMap<String, String>,
    /// A variable that it sets, and the response's header that this is taken from.
    keeps_header: Option<(String, String)>,
    /// For a stream that has no end: the text at which the command returns.
    until: Option<String>,
    /// For a response that is not JSON, though the operation can give that.
    raw: bool,
}

impl Example {
    pub fn json(&self) -> Option<Value> {
        self.body.as_ref().map(|body| serde_json::from_str(body).expect("an example's body is JSON"))
    }

    pub fn sets(&self) -> Vec<&String> {
        self.keeps.keys().chain(self.keeps_header.iter().map(|(name, _)| name)).collect()
    }

    /// For bash or zsh. It has no comments, which an interactive zsh would run.
    pub fn command(&self, method: &str, path: &str, token: Option<&Token>, responses: &Value) -> String {
        let curl = |options: &str| format!("curl {options} {}", self.arguments(method, path, token));
        if let Some((name, header)) = &self.keeps_header {
            let curl = curl(&format!("-sS -o /dev/null -w '%header{{{header}}}'"));
            return format!("{name}=$({curl})\necho \"${name}\"");
        }
        if let Some(last) = &self.until {
            // A pipeline would wait for curl, which notices only at its next write that sed has gone.
            return format!("sed '/{last}/q' <({})", curl("-sN"));
        }
        if !self.keeps.is_empty() {
            let keep = |(name, filter)| format!("\n{name}=$(jq -r '{filter}' <<<\"$RESULT\")");
            let kept: String = self.keeps.iter().map(keep).collect();
            return format!("RESULT=$({})\njq . <<<\"$RESULT\"{kept}", curl("-sS"));
        }
        match ["200", "201"].iter().find_map(|status| responses[status]["content"].as_object()) {
            Some(types) if types.contains_key("application/json") && !self.raw => curl("-sS") + " | jq .",
            Some(_) => curl("-sSN"),
            None => curl("-sS -w '%{http_code}\\n'"),
        }
    }

    fn arguments(&self, method: &str, path: &str, token: Option<&Token>) -> String {
        let is_implied = method == "GET" || (method == "POST" && self.body.is_some());
        let method = if is_implied { String::new() } else { format!("-X {method} ") };
        let url = self.url.clone().unwrap_or_else(|| format!("$LIAISON_URL{}", self.fill(path)));
        let query = self.query.as_ref().map(|query| format!("?{query}")).unwrap_or_default();
        let bearer = self.bearer.as_deref().or(token.map(Token::variable));
        let authorization = bearer.map(|name| format!("Authorization: Bearer ${name}"));
        let mut lines = vec![format!("{method}\"{url}{query}\"")];
        lines.extend(authorization.iter().chain(&self.headers).map(|header| format!("-H \"{header}\"")));
        lines.extend(
            self.body.iter().map(|body| format!("--json {}", quote(body.trim()).replace('\n', "\n  "))),
        );
        lines.extend(self.bytes.iter().map(|bytes| format!("--data-binary {}", quote(bytes))));
        lines.join(" \\\n  ")
    }

    fn fill(&self, path: &str) -> String {
        let fill = |segment: &str| match segment.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
            Some(name) => self.path.get(name).cloned().unwrap_or_else(|| format!("${}", name.to_uppercase())),
            None => segment.into(),
        };
        path.split('/').map(fill).collect::<Vec<_>>().join("/")
    }
}

/// One shell word, in which only the variables are expanded. Each reaches to the next `"`.
fn quote(text: &str) -> String {
    let text = text.replace('\'', r"'\''");
    let mut pieces = text.split('$');
    let start = pieces.next().unwrap_or_default();
    let expand = |piece: &str| {
        let (name, rest) = piece.split_at(piece.find('"').unwrap_or(piece.len()));
        format!("'\"${name}\"'{rest}")
    };
    format!("'{start}{}'", pieces.map(expand).collect::<String>())
}
