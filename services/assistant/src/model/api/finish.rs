//! Normalizes the `finish_reason` values of different providers.

use crate::reply_buffer::LENGTH;

const CONTENT_FILTER: &str = "content_filter";
const MAX_CHARS: usize = 64;

pub enum FinishReason {
    Complete,
    /// With `length`, `content_filter`, or the provider's own word.
    CutOff(String),
    Error,
}

impl FinishReason {
    /// `None` while the response continues. An unknown reason counts as cut off.
    pub fn parse(reason: &str) -> Option<Self> {
        // Gemini adds its own word after a colon.
        let words = reason.split(':').next().unwrap_or(reason).trim();
        let normalize = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' };
        let word: String = words.chars().take(MAX_CHARS).map(normalize).collect();
        Some(match word.as_str() {
            "" | "null" => return None,
            "stop" | "tool_calls" | "tool_call" | "function_call" | "tool_use" | "end_turn"
            | "stop_sequence" | "eos" | "eos_token" | "complete" | "completed" | "normal" => Self::Complete,
            "error" => Self::Error,
            "length"
            | "max_tokens"
            | "max_output_tokens"
            | "model_length"
            | "model_context_window_exceeded" => Self::CutOff(LENGTH.into()),
            "content_filter"
            | "content_filtered"
            | "safety"
            | "recitation"
            | "blocklist"
            | "prohibited_content"
            | "spii"
            | "sensitive"
            | "refusal"
            | "guardrail_intervened"
            | "error_toxic" => Self::CutOff(CONTENT_FILTER.into()),
            _ => Self::CutOff(word),
        })
    }
}

/// Whether a retry may give a complete response.
pub fn is_transient_cut_off(reason: &str) -> bool {
    !matches!(reason, LENGTH | CONTENT_FILTER)
}
