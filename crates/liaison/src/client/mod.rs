//! The commands that use a server's public API, as any other client could.

pub mod ask;
mod chat;
mod http;
mod text;
mod verify;

use clap::Subcommand;

use self::{
    http::{Server, error_message, http, join_path, root_cause, unreachable_message},
    text::{decode, one_line, printable_json},
};
pub use self::{
    http::{credential, is_loopback, web_url},
    text::{print, printable},
};
use crate::Failure;

#[derive(Subcommand)]
pub enum Command {
    /// Talk to an assistant in the terminal
    Chat(chat::Args),
    /// Ask a person, wait for the answer, and exit with 0 only if it is a yes
    Ask(Box<ask::AskArgs>),
    /// Tell a person something, and print the message's id
    Notify(Box<ask::NotifyArgs>),
    /// Ask a person whether Claude Code may use a tool, as one of its hooks
    Hook(Box<ask::hook::Args>),
    /// Check that a receipt is genuine, and that a message is the one it was signed for
    Verify(verify::Args),
}

pub async fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Chat(args) => chat::run(args).await,
        Command::Ask(args) => ask::ask(*args).await,
        Command::Notify(args) => ask::notify(*args).await,
        Command::Hook(args) => ask::hook::run(*args).await,
        Command::Verify(args) => verify::run(args).await,
    }
}
