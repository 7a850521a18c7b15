//! Approvals: the asks that assistants' operations wait for, and the session grants that approve an ask in advance.

pub mod grants;
pub mod operations;
