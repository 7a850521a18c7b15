//! What the operator has decided for one assistant.

use std::time::Duration;

use crate::{approval::Rules, safety::Safety};

pub struct Policy {
    /// The name of the model that is configured.
    pub model: Option<String>,
    pub limits: Limits,
    pub safety: Safety,
    pub rules: Rules,
}

/// What one member may use. `None` is no limit.
pub struct Limits {
    pub concurrent_conversations: Option<i64>,
    pub quota_window: Duration,
    pub turns_per_window: Option<i64>,
    pub tokens_per_window: Option<i64>,
    pub tool_calls_per_turn: i64,
    pub tasks_per_input: i64,
}
