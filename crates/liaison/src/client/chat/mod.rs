//! `liaison chat`: a terminal client that uses only the public API.

mod api;
mod consent;
mod feed;
mod keyboard;
mod reply;
mod screen;

use std::{
    io::{IsTerminal, Write, stdin, stdout},
    time::Duration,
};

use anyhow::{Result, anyhow, ensure};
use liaison_assistant_api::Received as Frame;
use liaison_auth::Caller;
use liaison_blocks::Block;
use liaison_identity::Holder;
use tokio::signal::ctrl_c;

use self::{
    api::{Conversation, Sent},
    consent::Asks,
    feed::{Feed, FeedEvent},
    keyboard::Keyboard,
    reply::{End, Reply},
    screen::Screen,
};
use crate::{
    Failure,
    client::{self, Server, printable},
    config::{DEFAULT_KIND, LOCAL_MEMBER, StoreArgs},
};

const LOCAL_TOKEN_LIFETIME: Duration = Duration::from_hours(7 * 24);
/// The exit code of a program that Ctrl-C ended.
const INTERRUPTED: i32 = 130;
/// The task of a turn that waits for a worker.
const QUEUED_TASK: &str = "queued";
const REPLACED: &str = "the message was replaced from elsewhere";

#[derive(clap::Args)]
pub struct Args {
    /// Send this, print the answer and leave. Without it, each line of input is a message
    message: Option<String>,
    #[command(flatten)]
    server: Server,
    /// The kind of assistant
    #[arg(long, default_value = DEFAULT_KIND, value_name = "KIND")]
    assistant: String,
    /// Go on with this conversation
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
    /// Whom to chat as on a local server, when LIAISON_TOKEN is not set
    #[arg(long, default_value = LOCAL_MEMBER, value_parser = crate::parse::name)]
    member: String,
    #[command(flatten)]
    store: StoreArgs,
}

pub async fn run(args: Args) -> Result<(), Failure> {
    let token = match client::credential("LIAISON_TOKEN") {
        Some(token) => token,
        None => local_token(&args).await.map_err(Failure::Usage)?,
    };
    chat(&args, token).await.map_err(Failure::Runtime)
}

/// Whoever can read the server's data can sign for any member, so on its machine no token need be copied.
async fn local_token(args: &Args) -> Result<String> {
    let local = client::is_loopback(&args.server.url);
    ensure!(local, "set LIAISON_TOKEN to chat with a server on another machine");
    let store = args.store.store()?;
    ensure!(
        !store.is_absent(),
        "cannot find {}. Run this in the folder where `liaison serve` runs, give its --data-dir, or set LIAISON_TOKEN",
        store.name()
    );
    let member = Caller { member: args.member.clone(), org: Caller::DEFAULT_ORG.into(), display_name: None };
    Ok(store.tokens().await?.issue(&Holder::Member(member), LOCAL_TOKEN_LIFETIME)?)
}

async fn chat(args: &Args, token: String) -> Result<()> {
    let conversation =
        Conversation::open(&args.server.url, token, &args.assistant, args.conversation.as_deref()).await?;
    let terminal = stdout().is_terminal();
    let mut feed = Feed::open(&conversation, terminal).await?;
    if let Some(message) = &args.message {
        // A script that captures the answer must never get a part of one that was withdrawn.
        let screen = if terminal { Screen::terminal() } else { Screen::whole() };
        let mut keyboard = if stdin().is_terminal() { Keyboard::new() } else { Keyboard::absent() };
        return match send_and_show(&conversation, &mut feed, &mut keyboard, message, screen).await? {
            End::Failed(reason) => Err(anyhow!(reason)),
            End::CutOff(reason) => Err(anyhow!("the reply was cut off ({})", printable(&reason))),
            End::Replaced => Err(anyhow!(REPLACED)),
            End::Answered | End::Stopped | End::Waiting => Ok(()),
        };
    }

    let interactive = terminal && stdin().is_terminal();
    if interactive {
        println!("Conversation {}. Ctrl-C stops a reply, and Ctrl-D leaves.", conversation.id);
    }
    let mut keyboard = Keyboard::new();
    loop {
        if interactive {
            print!("\n> ");
            stdout().flush()?;
        }
        let line = tokio::select! {
            line = keyboard.line() => line?,
            _ = ctrl_c() => None,
        };
        let Some(line) = line else { break };
        if line.trim().is_empty() {
            continue;
        }
        let screen = if terminal { Screen::terminal() } else { Screen::pipe() };
        match send_and_show(&conversation, &mut feed, &mut keyboard, &line, screen).await? {
            // A reply that was cut off ends with a notice of its own.
            End::Answered | End::Waiting | End::CutOff(_) => {}
            End::Replaced => eprintln!("({REPLACED})"),
            End::Stopped => eprintln!("(stopped)"),
            End::Failed(reason) => eprintln!("{reason}"),
        }
    }
    if interactive {
        println!();
    }
    Ok(())
}

/// Sends one message, and shows the reply as it comes.
async fn send_and_show(
    conversation: &Conversation,
    feed: &mut Feed<'_>,
    keyboard: &mut Keyboard,
    text: &str,
    screen: Screen,
) -> Result<End> {
    let input_id = match unless_interrupted(conversation.send(text)).await? {
        Sent::Stored { input_id } => input_id,
        Sent::Refused(reason) => return Ok(End::Failed(reason)),
        Sent::Rejected(reason) => {
            unless_interrupted(show_prepared_reply(conversation, feed, &reason, screen)).await?;
            return Ok(End::Failed(reason));
        }
    };
    let interrupts = async {
        ctrl_c().await?;
        tokio::select! {
            Err(error) = conversation.cancel(&input_id) => Err(error),
            _ = ctrl_c() => std::process::exit(INTERRUPTED),
        }
    };
    tokio::select! {
        end = show_reply(conversation, feed, keyboard, &input_id, screen) => end,
        failure = interrupts => failure,
    }
}

async fn unless_interrupted<T>(work: impl Future<Output = T>) -> T {
    tokio::select! {
        done = work => done,
        _ = ctrl_c() => std::process::exit(INTERRUPTED),
    }
}

/// A turn that parks goes on in another message, which is waited for if the member has answered all its asks.
async fn show_reply(
    conversation: &Conversation,
    feed: &mut Feed<'_>,
    keyboard: &mut Keyboard,
    input_id: &str,
    mut screen: Screen,
) -> Result<End> {
    let (mut reply, mut asks, mut parked) = (Reply::to(input_id.into()), Asks::new(conversation), false);
    while !(parked && asks.is_blocked()) {
        let news = tokio::select! {
            news = feed.next() => news?,
            line = keyboard.line(), if asks.needs_answer() => {
                if let Some(message) = asks.take_answer(line?).await? {
                    keyboard.put_back(message);
                }
                continue;
            }
        };
        match news {
            FeedEvent::Frame(Frame::Block { message_id, block: Block::Ask(ask) })
                if reply.is_in(&message_id) =>
            {
                screen.finish(&reply.take_text())?;
                asks.add(ask, keyboard.is_free()).await?;
            }
            FeedEvent::Frame(Frame::AskUpdated { ask_id }) => asks.remove(&ask_id),
            FeedEvent::Frame(Frame::TaskSet { task_id, name }) if task_id == QUEUED_TASK => {
                screen.note(&reply.text(), &format!("({})", printable(&name).to_lowercase()))?;
            }
            FeedEvent::Frame(frame) => match reply.apply(frame) {
                None => screen.show(&reply.text())?,
                Some(end) => {
                    screen.finish(&reply.take_text())?;
                    parked = matches!(end, End::Answered | End::CutOff(_)) && !asks.is_empty();
                    if !parked {
                        return Ok(end);
                    }
                }
            },
            FeedEvent::Disconnected => screen.note(&reply.text(), "(the connection was lost; resuming)")?,
        }
    }
    Ok(End::Waiting)
}

/// Only the stream names a rejected message's id. A prepared reply commits with the rejection, so the history
/// tells whether there is one to wait for.
async fn show_prepared_reply(
    conversation: &Conversation,
    feed: &mut Feed<'_>,
    reason: &str,
    screen: Screen,
) -> Result<()> {
    let input_id = loop {
        if let FeedEvent::Frame(Frame::Rejected { input_id, user_message }) = feed.next().await?
            && printable(&user_message) == reason
        {
            break input_id;
        }
    };
    if conversation.has_reply(&input_id).await? {
        show_reply(conversation, feed, &mut Keyboard::absent(), &input_id, screen).await?;
    }
    Ok(())
}
