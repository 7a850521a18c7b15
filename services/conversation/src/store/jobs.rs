//! This service's kinds of job. Each holds the name under which it is stored.

use liaison_platform::jobs::JobKind;

/// The subject is a conversation with an active turn, and the queue its assistant's kind.
pub const TURNS: JobKind = JobKind("turn");

/// The subject is a request whose ask may be out of date.
pub const ASK_SYNCS: JobKind = JobKind("consent");
pub const ASK_SYNC_QUEUE: &str = "asks";

/// The subject is a request. The job is held from the start, and comes up as overdue when its time has come.
pub const REQUEST_TIMERS: JobKind = JobKind("deadline");
pub const REQUEST_TIMER_QUEUE: &str = "requests";

/// The subject is a conversation that was deleted.
pub const PURGES: JobKind = JobKind("purge");
pub const PURGE_QUEUE: &str = "artifacts";

/// The subject is a conversation that got an attachment through its thread, or was deleted with one.
pub const MEDIA_HOLDS: JobKind = JobKind("media-hold");
pub const MEDIA_HOLD_QUEUE: &str = "ask";
