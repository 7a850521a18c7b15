//! The bus topics on which long polls hear of a commit.

use liaison_types::Id;

use crate::domain::changes::Wakeup;

/// Has every replica save the text of its open blocks.
pub const CHECKPOINTS: &str = "checkpoints";

pub fn of(conversation: Id, wakeup: Wakeup) -> String {
    match wakeup {
        Wakeup::Worker => stop(conversation),
        Wakeup::ThreadReaders => thread(conversation),
        Wakeup::OperationWatchers(id) => operation(id),
    }
}

pub fn stop(conversation: Id) -> String {
    format!("stop/{conversation}")
}

pub fn thread(conversation: Id) -> String {
    format!("thread/{conversation}")
}

pub fn operation(id: Id) -> String {
    format!("operation/{id}")
}
