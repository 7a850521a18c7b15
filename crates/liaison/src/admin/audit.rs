//! `liaison audit`. It streams page by page, in constant memory.

use std::io::{self, BufWriter, Write};

use anyhow::{Context, Result};
use jiff::Timestamp;
use liaison_ask::operator::Audited;
use liaison_conversation::operator::Listed;
use liaison_platform::db::Db;
use liaison_types::Time;
use serde_json::{Value, json};

use super::{ensure_usage, progress::Progress, runtime_error};
use crate::{Failure, config::StoreArgs, parse::name};

#[derive(clap::Args)]
pub struct Args {
    /// Only this org's
    #[arg(long, value_parser = name)]
    org: Option<String>,
    /// Only what was asked for or settled from this time on: 2026-01-31 (in UTC), or 2026-01-31T09:00:00+01:00
    #[arg(long, value_name = "TIME", value_parser = time)]
    since: Option<Time>,
    /// Only what was asked for or settled before this time
    #[arg(long, value_name = "TIME", value_parser = time)]
    until: Option<Time>,
    /// Add what was asked and answered, and each tool's arguments and result
    #[arg(long)]
    content: bool,
    #[command(flatten)]
    store: StoreArgs,
}

fn time(text: &str) -> Result<Time> {
    let time = text.parse::<Timestamp>().or_else(|_| format!("{text}T00:00:00Z").parse()).ok();
    let time = time.context("must be a date such as 2026-01-31, or a time such as 2026-01-31T09:00:00Z")?;
    Ok(Time::from_unix_micros(time.as_microsecond()))
}

pub async fn run(args: Args) -> Result<(), Failure> {
    ensure_usage(
        args.since.zip(args.until).is_none_or(|(since, until)| since < until),
        "--since must be before --until",
    )?;
    let store = args.store.existing().map_err(Failure::Usage)?;
    match store.inspect(async |db, _| args.export(db, &mut BufWriter::new(io::stdout())).await).await {
        // The reader closed the pipe, as `| head` does.
        Err(error)
            if error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe) =>
        {
            Ok(())
        }
        outcome => outcome.map_err(runtime_error),
    }
}

impl Args {
    async fn export(&self, db: &Db, out: &mut impl Write) -> Result<()> {
        // On a terminal the lines themselves show progress.
        let mut progress =
            (!io::IsTerminal::is_terminal(&io::stdout())).then(|| Progress::start("Writing lines"));
        let mut write = |line: Value| {
            progress.iter_mut().for_each(|progress| progress.add(1));
            writeln!(out, "{line}")
        };
        let mut after = None;
        loop {
            let wanted = |org: &str, asked_at, settled_at| self.matches(org, [Some(asked_at), settled_at]);
            let (asks, last) = liaison_ask::operator::audit(db, after, wanted).await?;
            for ask in asks {
                write(self.ask(ask)?)?;
            }
            let Some(last) = last else { break };
            after = Some(last);
        }
        let mut after = None;
        loop {
            let page = liaison_conversation::operator::audit(db, after, self.content).await?;
            let Some(last) = page.last() else { break };
            after = Some(last.operation.id.parse()?);
            for listed in page {
                let it = &listed.operation;
                if self.matches(&it.org, [it.create_time, it.update_time].map(|time| time.map(Time::from))) {
                    write(self.operation(listed)?)?;
                }
            }
        }
        Ok(out.flush()?)
    }

    fn matches(&self, org: &str, times: [Option<Time>; 2]) -> bool {
        let is_within = |time| {
            self.since.is_none_or(|since| since <= time) && self.until.is_none_or(|until| time < until)
        };
        self.org.as_ref().is_none_or(|wanted| wanted == org) && times.into_iter().flatten().any(is_within)
    }

    fn ask(&self, ask: Audited) -> Result<Value> {
        let Audited { record, members, .. } = &ask;
        let person = |id: &String| json!({"id": id, "member": members.get(id)});
        let sender = record.sender.as_ref().with_context(|| format!("the ask {} has no sender", ask.id))?;
        let resolution = record.resolution.as_ref();
        let mut line = json!({
            "type": "ask", "id": ask.id.to_string(), "org": ask.org, "livemode": ask.livemode, "project": ask.project,
            "asked_at": timestamp(Some(ask.created_at)),
            "asked_by": {"id": sender.id, "name": sender.name, "key": record.key, "requester": record.requester},
            "to": record.to.iter().map(person).collect::<Value>(), "operation": record.operation,
            "digest": record.digest, "status": ask.status, "settled_at": timestamp(ask.settled_at),
            "decision": resolution.map(|it| &it.decision),
            "decided_by": resolution.and_then(|it| Some(person(&it.responded_by.as_ref()?.id))),
            "via": resolution.map(|it| &it.via), "assurance": resolution.map(|it| &it.assurance),
            "asserted_by": resolution.and_then(|it| it.asserted_by.as_ref()),
            "receipt": resolution.map(|it| &it.receipt), "erased_at": timestamp(record.erased_at.map(Time::from)),
        });
        if self.content {
            line["request"] = ask.content.as_ref().map_or(Ok(Value::Null), parse_json)?;
            line["answer"] = resolution.map_or(Ok(Value::Null), |it| parse_json(&it.answer))?;
        }
        Ok(line)
    }

    fn operation(&self, Listed { assistant, status, note, operation: it }: Listed) -> Result<Value> {
        let mut line = json!({
            "type": "operation", "id": it.id, "org": it.org, "assistant": assistant, "conversation": it.conversation_id,
            "tool": it.capability, "requester": it.requester, "asked_at": timestamp(it.create_time.map(Time::from)),
            "status": status, "changed_at": timestamp(it.update_time.map(Time::from)), "edited": it.edited,
            "receipt": it.receipt, "note": note,
        });
        if self.content {
            line["arguments"] = parse_json(&it.arguments)?;
            line["result"] = match it.result {
                Some(result) => json!({"text": result.text, "data": parse_json(&result.data)?}),
                None => Value::Null,
            };
        }
        Ok(line)
    }
}

fn timestamp(time: Option<Time>) -> Option<Timestamp> {
    Timestamp::from_microsecond(time?.unix_micros()).ok()
}

/// Absent or erased content is empty, and is shown as null.
fn parse_json(json: impl AsRef<[u8]>) -> Result<Value> {
    match json.as_ref() {
        [] => Ok(Value::Null),
        json => serde_json::from_slice(json).context("a stored record is not valid JSON"),
    }
}
