//! The `liaison` binary: the command line, the configuration, and the wiring of the services.

mod ask;
mod chat;
mod client;
mod config;
mod key;
mod member;
mod operate;
mod operation;
mod pair;
mod passkey;
mod serve;
mod signals;
mod store;
mod table;
mod token;
mod verify;

use std::{
    io::{IsTerminal, stdin},
    process::ExitCode,
};

use clap::{CommandFactory, Parser, Subcommand};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The self-hosted backend between AI agents and the people they work for
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server: every service, or some of them
    Serve(Box<config::ServeArgs>),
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
    /// Print a link that signs a phone or a browser in, and its QR code
    Pair(pair::Args),
    /// Clear the passkeys of a member who has lost them
    #[command(subcommand)]
    Passkey(passkey::Command),
    /// Make and revoke access tokens
    #[command(subcommand)]
    Token(token::Command),
    /// Manage the key that signs access tokens
    #[command(subcommand)]
    TokenKey(token::KeyCommand),
    /// Disable, enable or erase a member
    #[command(subcommand)]
    Member(member::Command),
    /// Make, list and revoke API keys
    #[command(subcommand)]
    Key(key::Command),
    /// List tool calls that are under way, and resolve those whose outcome is unknown
    #[command(subcommand)]
    Operation(operation::Command),
    /// Manage the key that signs receipts
    #[command(subcommand)]
    ReceiptKey(key::ReceiptCommand),
    #[command(flatten)]
    Operate(operate::Command),
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// Why a command failed, which decides its exit code.
enum Failure {
    /// The arguments or the configuration are wrong.
    Usage(anyhow::Error),
    /// The server, the database or the network failed.
    Runtime(anyhow::Error),
    /// Nothing broke, but the answer is no. The command has said why, and this is its exit code.
    Negative(u8),
}

fn main() -> ExitCode {
    let is_hook =
        std::env::args_os().nth(1).is_some_and(|command| command == "hook") && !stdin().is_terminal();
    let outcome = match Cli::try_parse() {
        Ok(cli) => block_on(cli.command),
        Err(error) if is_hook && error.use_stderr() => {
            ask::hook::deny(error.to_string().lines().next().unwrap_or_default())
        }
        Err(error) => error.exit(),
    };
    let (code, error) = match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Negative(code)) => return ExitCode::from(code),
        Err(Failure::Usage(error)) => (2, error),
        Err(Failure::Runtime(error)) if error.is::<store::Refusal>() => (2, error),
        Err(Failure::Runtime(error)) => (3, error),
    };
    eprintln!("error: {error:#}");
    ExitCode::from(code)
}

fn block_on(command: Command) -> Result<(), Failure> {
    let runtime = tokio::runtime::Runtime::new().map_err(|error| Failure::Runtime(error.into()))?;
    let outcome = runtime.block_on(run(command));
    // A read of standard input cannot be cancelled, and would keep the process alive.
    runtime.shutdown_background();
    outcome
}

async fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Serve(args) => serve::run(config::Config::load(*args).map_err(Failure::Usage)?).await,
        Command::Chat(args) => chat::run(args).await,
        Command::Ask(args) => ask::ask(*args).await,
        Command::Notify(args) => ask::notify(*args).await,
        Command::Hook(args) => ask::hook::run(*args).await,
        Command::Verify(args) => verify::run(args).await,
        Command::Pair(args) => pair::run(args).await,
        Command::Passkey(command) => passkey::run(command).await,
        Command::Token(command) => token::run(command).await,
        Command::TokenKey(command) => token::rotate(command).await,
        Command::Member(command) => member::run(command).await,
        Command::Key(command) => key::run(command).await,
        Command::Operation(command) => operation::run(command).await,
        Command::ReceiptKey(command) => key::rotate(command).await,
        Command::Operate(command) => operate::run(command).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "liaison", &mut script);
            client::print(String::from_utf8_lossy(&script).trim_end()).map_err(Failure::Runtime)
        }
    }
}
