//! What a provider said when it refused a request, with nothing in it that the provider may have quoted.

use serde_json::Value;

const MAX_WORDS: usize = 60;
/// Of a provider's message, only these words and the operator's own are kept. The others can be the prompt or the key.
const VOCABULARY: &str = "a after allow allowed an and api are argument array at audio authentication balance base64 be \
    before billing block blocks body by cache_control call calls can cannot completions content context credit credits \
    deployment deprecated disabled document does duplicate empty enabled encrypted endpoint endpoints error exceed exceeded \
    exceeds exist expected expired extra field fields file filter filtered for forbidden format found function functions \
    id ids image image_url images in include include_usage incorrect input input_file inputs instead insufficient invalid \
    is item items key large last length limit loading long low many max_completion_tokens max_output_tokens max_tokens \
    maximum media message messages missing model multimodal must name no none not of on only or overloaded pages \
    parallel_tool_calls parameter parameters pdf permission permitted policy prompt prompt_cache_key properties property \
    quota rate reasoning reasoning_content reasoning_details reasoning_effort region request required requires response \
    responses role roles schema set signature size store stream stream_options support supported system temperature \
    thinking this thought_signature to token tokens too tool tool_call_id tool_calls tool_choice tool_result tool_use \
    tools top_p type unauthorized unavailable unexpected unknown unrecognized unsupported use user valid value version \
    vision with without";

#[derive(Debug, Default)]
pub struct Refusal {
    pub code: Option<String>,
    /// The field of the request that it names.
    param: Option<String>,
    /// Its message, with `…` for the words that are left out.
    gist: String,
}

impl Refusal {
    /// `own_words` are the model's name and the keys that the operator has added, in lower case.
    pub fn new(error: &Value, message: &str, own_words: &[String]) -> Self {
        let name = |key: &str| {
            let is_name = |text: &&str| {
                (1..=100).contains(&text.len())
                    && text.bytes().all(|it| it.is_ascii_alphanumeric() || b"_.[]".contains(&it))
            };
            error[key].as_str().filter(is_name).map(String::from)
        };
        let mut words = Vec::new();
        for word in message.split(|c: char| c.is_whitespace() || "\"'`,;()[]{}".contains(c)) {
            let word = word.trim_end_matches(['.', ':', '!']);
            let is_known = |word: &str| {
                VOCABULARY.split(' ').any(|it| it == word) || own_words.iter().any(|it| it == word)
            };
            // A path such as `messages.1.reasoning_content` is told by its last step.
            match [word, word.rsplit('.').next().unwrap_or(word)]
                .into_iter()
                .find(|it| !it.is_empty() && is_known(it))
            {
                Some(known) => words.push(known),
                None if word.is_empty() || words.last() == Some(&"…") => {}
                None => words.push("…"),
            }
            if words.len() == MAX_WORDS {
                break;
            }
        }
        Self { code: name("code").or_else(|| name("type")), param: name("param"), gist: words.join(" ") }
    }

    pub fn mentions(&self, words: &[&str]) -> bool {
        self.gist.split(' ').chain(self.param.as_deref()).any(|word| words.contains(&word))
    }

    /// Whether it names a field that no change to the conversation would mend.
    pub fn is_of_a_setting(&self) -> bool {
        let is_content =
            |param: &str| ["messages", "input", "prompt", "system"].iter().any(|it| param.starts_with(it));
        self.param.as_deref().is_some_and(|param| !is_content(param))
            || self.code.as_deref() == Some("model_not_found")
    }

    pub fn is_of_spent_credit(&self) -> bool {
        matches!(
            self.code.as_deref(),
            Some("insufficient_quota" | "billing_error" | "billing_hard_limit_reached")
        ) || self.gist.contains("credit balance is too low")
    }
}

/// All the text in an error, in lower case. Providers nest their messages in many ways.
pub fn message_of(error: &Value) -> String {
    let join = |parts: &mut dyn Iterator<Item = &Value>| Vec::from_iter(parts.map(message_of)).join(" ");
    match error {
        Value::String(text) => text.to_lowercase(),
        Value::Array(items) => join(&mut items.iter()),
        // A validator's `input` is the part of the request that it refused.
        Value::Object(fields) => join(
            &mut fields
                .iter()
                .filter(|(key, _)| !["input", "type", "code", "param"].contains(&key.as_str()))
                .map(|it| it.1),
        ),
        _ => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_gist_names_the_fields_and_neither_the_prompt_nor_the_key() {
        let gist = |error: Value| Refusal::new(&error, &message_of(&error), &["gpt-5.6".into()]).gist;
        assert_eq!(
            gist(
                json!({"message": "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat."})
            ),
            "function tools with reasoning_effort are not supported for gpt-5.6 in …"
        );
        assert_eq!(
            gist(json!({"message": "Incorrect API key: sk-abc. Near 'Ana owes 4111'"})),
            "incorrect api key …"
        );
        let mistral =
            json!({"message": {"detail": [{"loc": ["body", "stream_options"], "input": "a secret"}]}});
        assert_eq!(gist(mistral), "body stream_options");
    }
}
