//! `liaison hook`: a person's decision, as the answer to a hook of Claude Code.
//!
//! Claude Code lets a tool run when a hook fails or times out. So whatever goes wrong here is printed as a denial,
//! and the command ends well within the ten minutes that a hook has by default.

mod call;
mod questions;

use std::{io::Read, time::Duration};

use anyhow::{Context, anyhow, ensure};
use liaison_asks_api::{Draft, QuestionType};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::time::Instant;

use self::call::{Call, PLAN_TOOL};
use super::{
    api::Api,
    args::Address,
    outcome::{AskResult, EDITED, YES},
    outgoing::Attachments,
    waiting::{WaitResult, wait_for_answer},
};
use crate::{
    Failure,
    client::{Server, print},
    parse,
};

const MAX_INPUT_BYTES: u64 = 64 << 20;
/// How long after its deadline a pending ask is withdrawn. An outage may have delayed its creation.
const WITHDRAW_DELAY: Duration = Duration::from_secs(20);
/// The least time that a server lets an ask have by default.
const MIN_EXPIRY: Duration = Duration::from_mins(1);

const HELP: &str = "\
It reads a PreToolUse or PermissionRequest hook's JSON from standard input, and the API key from LIAISON_API_KEY.
Only an approval allows a tool, and only answers allow AskUserQuestion. Any other ending, and any error, is printed as a denial.";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    #[command(flatten)]
    address: Address,
    /// How long the person has. Keep it 30s below the hook's timeout
    #[arg(long, value_name = "TIME", value_parser = parse::duration, default_value = "9m")]
    expires_in: Duration,
    #[command(flatten)]
    server: Server,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Event {
    PreToolUse,
    PermissionRequest,
}

struct Verdict {
    allows: bool,
    reason: String,
    /// The tool's input, if the person changed it or it must carry their answer.
    updated_input: Option<Value>,
}

pub async fn run(args: Args) -> Result<(), Failure> {
    let (event, input) = read()?;
    let verdict = match decide(&args, input).await {
        Ok(Some(verdict)) => verdict,
        // With no decision, Claude Code asks in its terminal.
        Ok(None) => return print("{}").map_err(Failure::Usage),
        Err(Failure::Usage(error) | Failure::Runtime(error)) => Verdict::not_asked(&format!("{error:#}")),
        Err(negative) => return Err(negative),
    };
    verdict.print(event)
}

/// For a command line that cannot be read. A PermissionRequest hook would pay no heed to the exit code.
pub fn deny(cause: &str) -> Result<(), Failure> {
    Verdict::not_asked(cause).print(read()?.0)
}

/// Without the event, no answer can be given but exit code 2, which blocks the tool.
fn read() -> Result<(Event, Vec<u8>), Failure> {
    #[derive(Deserialize)]
    struct Head {
        hook_event_name: Event,
    }
    let read = || {
        let mut input = Vec::new();
        std::io::stdin().take(MAX_INPUT_BYTES + 1).read_to_end(&mut input)?;
        ensure!(input.len() as u64 <= MAX_INPUT_BYTES, "it is larger than 64 MiB");
        Ok((serde_json::from_slice::<Head>(&input)?.hook_event_name, input))
    };
    read()
        .context("standard input is not the JSON of a PreToolUse or PermissionRequest hook")
        .map_err(Failure::Usage)
}

/// `None` if what is to be decided is not in the call, so that nobody could be shown it.
async fn decide(args: &Args, json: Vec<u8>) -> Result<Option<Verdict>, Failure> {
    let call: Call = serde_json::from_slice(&json).context("the hook's JSON").map_err(Failure::Usage)?;
    let input = call.input().map_err(Failure::Usage)?;
    let recipient = Recipient { api: Api::new(&args.server.url)?, due_at: Instant::now() + args.expires_in };
    match call.tool_name.as_str() {
        questions::TOOL => ask_questions(args, &recipient, &call, &input).await.map(Some),
        PLAN_TOOL if input["plan"].as_str().is_none_or(|plan| plan.trim().is_empty()) => Ok(None),
        _ => request_approval(args, &recipient, &call, input).await.map(Some),
    }
}

async fn request_approval(
    args: &Args,
    recipient: &Recipient,
    call: &Call,
    input: Value,
) -> Result<Verdict, Failure> {
    let message = recipient.ask(call.ask(&args.address, args.expires_in).map_err(Failure::Usage)?).await?;
    let AskResult { code, summary, .. } = AskResult::of(&message, QuestionType::Confirm)?;
    let updated_input = match code {
        EDITED => Some(message["resolution"]["edited_args"].clone()),
        // Claude Code takes a plan as approved only with its input handed back.
        YES if call.tool_name == PLAN_TOOL => Some(input),
        _ => None,
    };
    Ok(Verdict { allows: matches!(code, YES | EDITED), reason: summary, updated_input })
}

/// One ask after another. The input is made anew, so that no answer in it can be the agent's own.
async fn ask_questions(
    args: &Args,
    recipient: &Recipient,
    call: &Call,
    input: &Value,
) -> Result<Verdict, Failure> {
    let (mut answers, mut lifetime) = (Map::new(), args.expires_in);
    for question in questions::parse(input).map_err(Failure::Usage)? {
        let message =
            recipient.ask(question.ask(call, &args.address, lifetime).map_err(Failure::Usage)?).await?;
        let Some(answer) = question.answer(&message["resolution"]) else {
            let reason = AskResult::of(&message, QuestionType::Choice)?.summary;
            return Ok(Verdict { allows: false, reason, updated_input: None });
        };
        answers.insert(question.text, answer.into());
        lifetime = recipient.due_at.duration_since(Instant::now()).max(MIN_EXPIRY).min(lifetime);
    }
    let updated_input = Some(json!({"questions": input["questions"], "answers": answers}));
    Ok(Verdict { allows: true, reason: "Answered.".into(), updated_input })
}

/// The client through which the person is asked, and the deadline for all their answers.
struct Recipient {
    api: Api,
    due_at: Instant,
}

impl Recipient {
    /// Returns the message once it is settled.
    async fn ask(&self, (draft, attachments): (Draft, Attachments)) -> Result<Value, Failure> {
        let deadline = self.due_at + WITHDRAW_DELAY;
        let cause =
            match wait_for_answer(&self.api, draft, async { Ok(attachments) }, None, Some(deadline)).await? {
                WaitResult::Settled(message) => return Ok(message.value),
                _ if Instant::now() < deadline => "the hook was interrupted",
                _ => "no answer came in time",
            };
        Err(Failure::Runtime(anyhow!(cause)))
    }
}

impl Verdict {
    fn not_asked(cause: &str) -> Self {
        Self {
            allows: false,
            reason: format!("Liaison could not get a decision: {cause}"),
            updated_input: None,
        }
    }

    fn print(self, event: Event) -> Result<(), Failure> {
        let word = if self.allows { "allow" } else { "deny" };
        let mut decision = match event {
            Event::PreToolUse => json!({"permissionDecision": word, "permissionDecisionReason": self.reason}),
            Event::PermissionRequest if self.allows => json!({"behavior": word}),
            Event::PermissionRequest => json!({"behavior": word, "message": self.reason}),
        };
        if let Some(input) = self.updated_input {
            decision["updatedInput"] = input;
        }
        let mut output = match event {
            Event::PreToolUse => decision,
            Event::PermissionRequest => json!({"decision": decision}),
        };
        output["hookEventName"] = json!(event);
        print(&json!({"hookSpecificOutput": output}).to_string()).map_err(Failure::Usage)
    }
}
