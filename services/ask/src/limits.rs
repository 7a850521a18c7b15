//! The service's limits. Those of a message's own fields are in its types.

use std::time::Duration;

/// In one tenant.
pub const PROJECTS: i64 = 1000;
pub const AGENT_NAMES: i64 = 1000;
pub const AGENTS: i64 = 10_000;
pub const UNUSED_MEDIA: i64 = 10_000;

/// Of one project.
pub const ALIASES: usize = 20;

/// In one tenant.
pub const WEBHOOKS: i64 = 20;

pub const WAIT_SECONDS: u32 = 50;
/// Long polls and event streams in one process.
pub const WAITERS: usize = 100_000;

/// For the messages that one process loads for requests, and for streams.
pub const READ_MEMORY_BYTES: usize = 128 << 20;
pub const STREAM_MEMORY_BYTES: usize = 128 << 20;

pub const PAGE: i64 = 100;
pub const DEFAULT_PAGE: i64 = 25;
/// A page ends early once its messages' content is this large.
pub const PAGE_BYTES: usize = 8 << 20;

/// In one session.
pub const QUEUED_STEERS: i64 = 100;
/// A session grant ends with its session, or after this long.
pub const GRANT_TTL: Duration = Duration::from_hours(24);

/// Of one recipient.
pub const PASSKEYS: i64 = 10;
pub const SUBSCRIPTIONS: i64 = 10;
/// A further challenge replaces the recipient's oldest.
pub const CHALLENGES: i64 = 16;
pub const CHALLENGE_TTL: Duration = Duration::from_mins(5);

/// For the idempotency keys of withdrawals and webhooks. Others are kept for good.
pub const IDEMPOTENCY_KEY_TTL: Duration = Duration::from_hours(24);
