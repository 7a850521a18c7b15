//! The `liaison` binary: the command line, the configuration, and the wiring of the services.

mod admin;
mod client;
mod config;
mod extract_text;
mod parse;
mod serve;
mod signals;
mod store;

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
    #[command(flatten)]
    Client(client::Command),
    #[command(flatten)]
    Admin(admin::Command),
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Read a document for a worker
    #[command(hide = true)]
    ExtractText { media_type: String },
}

/// Why a command failed, which decides its exit code.
enum Failure {
    /// The arguments or the configuration are wrong.
    Usage(anyhow::Error),
    /// The server, the database or the network failed.
    Runtime(anyhow::Error),
    /// The command worked and has printed a negative result, such as a denied ask. This is its exit code.
    Exit(u8),
}

fn main() -> ExitCode {
    let is_hook =
        std::env::args_os().nth(1).is_some_and(|command| command == "hook") && !stdin().is_terminal();
    let outcome = match Cli::try_parse() {
        Ok(Cli { command: Command::ExtractText { media_type } }) => {
            extract_text::run(&media_type).map_err(Failure::Runtime)
        }
        Ok(cli) => block_on(cli.command),
        Err(error) if is_hook && error.use_stderr() => {
            client::ask::hook::deny(error.to_string().lines().next().unwrap_or_default())
        }
        Err(error) => error.exit(),
    };
    let (code, error) = match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Exit(code)) => return ExitCode::from(code),
        Err(Failure::Usage(error)) => (2, error),
        Err(Failure::Runtime(error)) if error.is::<store::UnusableStore>() => (2, error),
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
        Command::Client(command) => client::run(command).await,
        Command::Admin(command) => admin::run(command).await,
        Command::ExtractText { .. } => {
            unreachable!("it runs with no runtime, whose threads would count against its memory")
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "liaison", &mut script);
            client::print(String::from_utf8_lossy(&script).trim_end()).map_err(Failure::Runtime)
        }
    }
}
