//! The sizes that this service accepts. docs/limits.md lists those that users meet.

/// Characters in a title.
pub const TITLE: usize = 500;
/// Bytes in a referrer's JSON.
pub const REFERRER: usize = 32 << 10;
/// Bytes in the JSON of a `context`, and of the claims that come with a message.
pub const CONTEXT: usize = 8 << 10;
pub const PARTICIPANTS: usize = 100;
pub const CONVERSATIONS_PER_PAGE: i64 = 100;
/// A search counts its results up to one past this, or past the page.
pub const SEARCH_TOTAL: usize = 100;
/// Of the idempotency key with which a conversation was started.
pub const CREATION_KEY_LIFETIME: std::time::Duration = std::time::Duration::from_hours(24);

/// Characters in a member's `plain_text` block.
pub const PLAIN_TEXT: usize = 32_000;
/// Blocks in a member's message.
pub const INPUT_BLOCKS: usize = 32;
/// Turns that may wait behind the active one.
pub const WAITING_TURNS: usize = 100;
/// Messages from an edited one on. Each takes an event, in one transaction.
pub const REPLACED_MESSAGES: usize = 5000;
/// Characters in the comment of a member's feedback.
pub const FEEDBACK_COMMENT: usize = 4000;

pub const REPLY_BLOCKS: i64 = 50_000;
/// Bytes of JSON in a reply's blocks.
pub const REPLY_BYTES: i64 = 16 << 20;
/// Each costs a call to the artifact service, and a write must fit in its deadline.
pub const EMBEDS_PER_WRITE: usize = 16;
/// A write with more outputs, or more bytes of them, is stored in several transactions.
pub const OUTPUTS_PER_COMMIT: usize = 256;
pub const BYTES_PER_COMMIT: usize = 1 << 20;
/// More than the turns that one worker can be set to run.
pub const DELTAS_PER_WRITE: usize = 16_384;
pub const TRANSCRIPT_BYTES: usize = 16 << 20;
/// Tokens that one run can report, so that no sum overflows.
pub const TOKENS_PER_RUN: i64 = 1 << 32;
/// Characters in the reason for a failure.
pub const FAILURE_REASON: usize = 1000;
/// Attempts at a turn before it fails for good.
pub const ATTEMPTS: i64 = 3;

pub const MESSAGES_PER_PAGE: i64 = 1000;
/// A page of messages ends once its blocks pass this many bytes.
pub const PAGE_BYTES: i64 = 8 << 20;
/// Messages that one snapshot may name.
pub const NAMED_MESSAGES: usize = 32;
/// Earlier turns, and their bytes, that a worker may ask for with a turn.
pub const HISTORY_TURNS: i64 = 500;
pub const HISTORY_BYTES: i64 = 8 << 20;
pub const TURNS_PER_LEASE: i64 = 64;

/// From one source.
pub const CAPABILITIES: usize = 500;
/// Characters in a capability's description.
pub const DESCRIPTION: usize = 32_000;
/// Those of them that an ask shows.
pub const SHOWN_DESCRIPTION: usize = 2000;
/// Of a tool's title, so that it fits in that of an ask.
pub const SHOWN_TITLE: usize = 100;
pub const SCHEMA_BYTES: usize = 64 << 10;
pub const CALLS_PER_STEP: usize = 128;
pub const STEP_BYTES: usize = 4 << 20;
/// Arguments that a person must approve are held to the 16 KiB of an ask.
pub const ARGUMENT_BYTES: usize = 1 << 20;
pub const RESULT_TEXT_BYTES: usize = 1 << 20;
pub const RESULT_DATA_BYTES: usize = 2 << 20;
/// Levels in arguments, and in a result's data.
pub const JSON_DEPTH: usize = 64;
/// All of one declaration's capabilities, or of one step's calls.
pub const BATCH_BYTES: usize = 8 << 20;
/// The steps, arguments and results that one response hands to a worker, so also those of a turn that is resumed.
pub const RESUMED_BYTES: i64 = 24 << 20;
/// Operations of one conversation that may wait for somebody at once.
pub const BLOCKED_OPERATIONS: usize = 100;
/// The arguments of one conversation's unfinished operations, which each of its commands loads under the lock.
pub const UNFINISHED_ARGUMENT_BYTES: usize = BATCH_BYTES;
/// After this many changes an operation may raise nothing but confirmations. A request takes three or so.
pub const OPERATION_CHANGES: i64 = 150;
/// Characters in an operator's note.
pub const NOTE: usize = 4000;
pub const REQUEST_LIFETIME: std::time::Duration = std::time::Duration::from_hours(30 * 24);

/// What members see of a call's arguments, and of its result.
pub const SHOWN_ARGUMENT_BYTES: usize = 4 << 10;
pub const SHOWN_DETAIL_BYTES: usize = 2 << 10;
pub const CALLS_PER_PAGE: i64 = 500;
/// The calls of which one replacement tells the streams.
pub const REPLACED_CALLS: i64 = 200;

/// Events, or threads, in one page.
pub const THREAD_PAGE: i64 = 100;
/// The operations, and the requests, that a thread is read with.
pub const THREAD_STATE: i64 = 1000;
