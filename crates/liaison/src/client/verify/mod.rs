//! `liaison verify`.

mod check;
mod input;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use liaison_asks_api::{Decision, Receipt};
use serde_json::{Value, json};

use self::check::Compared;
use crate::{
    Failure,
    client::{Server, one_line, print, printable_json},
};

const NOT_VERIFIED: u8 = 1;
const EXIT_CODES: &str = "\
Exit codes:
  0  the receipt is genuine, whatever was decided
  1  it is not, or --require-approval is not met
  2  wrong arguments
  3  the keys could not be fetched";

#[derive(clap::Args)]
#[command(after_help = EXIT_CODES)]
pub struct Args {
    /// A receipt, or a file with a receipt or a message's JSON [default: standard input]
    #[arg(value_name = "RECEIPT|FILE|-")]
    input: Option<PathBuf>,
    /// The server's public keys, saved from /.well-known/jwks.json. With them no network is used
    #[arg(long, value_name = "FILE")]
    jwks: Option<PathBuf>,
    /// The JSON of the message that the receipt must be for
    #[arg(long, value_name = "FILE")]
    message: Option<PathBuf>,
    /// Also fail unless the decision is `approve`, and was made in live mode
    #[arg(long)]
    require_approval: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    server: Server,
}

/// What was handed in, as text.
struct Input {
    receipt: Option<String>,
    message: Option<String>,
}

struct Verified {
    receipt: Receipt,
    compared: Compared,
    /// Only a title that the digest covers.
    title: Option<String>,
}

pub async fn run(args: Args) -> Result<(), Failure> {
    let input = Input::read(&args).map_err(Failure::Usage)?;
    let keys = match &args.jwks {
        Some(path) => input::read_keys(path).map_err(Failure::Usage)?,
        None => input::fetch_keys(&args.server.url).await.map_err(Failure::Runtime)?,
    };
    let verified = input.verify(&keys);
    let problem = match &verified {
        Ok(verified) => verified.lacks_approval().filter(|_| args.require_approval),
        Err(error) => Some(one_line(&format!("{error:#}"))),
    };

    let verified = verified.ok();
    if args.json {
        let result = json!({
            "genuine": verified.is_some(),
            "approved": verified.as_ref().is_some_and(|it| it.lacks_approval().is_none()),
            "compared": verified.as_ref().map(|it| it.compared),
            "receipt": verified.as_ref().map(|it| &it.receipt),
            "problem": problem,
        });
        print(&printable_json(&result.to_string())).map_err(Failure::Runtime)?;
    } else if let Some(verified) = &verified {
        print(&verified.describe()).map_err(Failure::Runtime)?;
    }
    let Some(problem) = problem else { return Ok(()) };
    eprintln!("{}: {problem}.", if verified.is_some() { "Not an approval" } else { "Not verified" });
    Err(Failure::Exit(NOT_VERIFIED))
}

impl Input {
    fn read(args: &Args) -> Result<Self> {
        let from_stdin = |path: &Option<PathBuf>| path.as_deref().is_some_and(|path| path == "-");
        let implied = args.input.is_none() && args.message.is_none();
        let readers =
            [&args.input, &args.message, &args.jwks].into_iter().filter(|it| from_stdin(it)).count();
        if readers + usize::from(implied) > 1 {
            bail!("only one of the receipt, --message and --jwks can come from standard input");
        }
        let message = args.message.as_deref().map(input::read).transpose()?;
        if args.input.is_none() && message.is_some() {
            return Ok(Self { receipt: None, message });
        }
        let text = input::argument(args.input.as_deref())?;
        match (text.trim_start().starts_with('{'), message) {
            (true, Some(_)) => {
                bail!("two messages were given. With --message, give only a receipt beside it")
            }
            (true, None) => Ok(Self { receipt: None, message: Some(text) }),
            (false, message) => Ok(Self { receipt: Some(text), message }),
        }
    }

    fn verify(&self, keys: &[Value]) -> Result<Verified> {
        let message = self.message.as_deref().map(input::message).transpose()?;
        let enclosed = message.as_ref().and_then(|message| message["resolution"]["receipt"].as_str());
        let token = self.receipt.as_deref().or(enclosed).context("the message has no receipt")?;
        let receipt = check::signature(&input::token(token), keys)?;
        let Some(message) = message else {
            return Ok(Verified { receipt, compared: Compared::Nothing, title: None });
        };
        let compared = check::message(&receipt, &message)?;
        Ok(Verified { receipt, compared, title: message["title"].as_str().map(String::from) })
    }
}

impl Verified {
    fn lacks_approval(&self) -> Option<String> {
        match &self.receipt {
            Receipt { decision, .. } if decision != <&str>::from(Decision::Approve) => {
                Some(format!("the decision is {}", one_line(decision)))
            }
            Receipt { livemode: false, .. } => Some("the receipt is from test mode".into()),
            _ => None,
        }
    }

    fn describe(&self) -> String {
        let Receipt { sub, org, decision, responded_by, via, assurance, iat, operation, .. } = &self.receipt;
        let heading = match self.receipt.livemode {
            true => "The receipt is genuine.",
            false => "The receipt is genuine, but from TEST MODE: a test key can answer its own asks.",
        };
        let compared = match self.compared {
            Compared::Nothing => "nothing. Give the message to check what was asked and answered",
            Compared::Digest => "only the digest, because the message is erased",
            Compared::Request => "what was asked. This copy of the message has no answer",
            Compared::RequestAndAnswer => "what was asked, and the answer",
        };
        let rows = [
            ("Asked", self.title.clone()),
            ("Decision", Some(decision.clone())),
            ("By", Some(format!("{responded_by} (via {via}, assurance {assurance})"))),
            ("At", Timestamp::from_second(*iat).ok().map(|time| time.to_string())),
            ("Message", Some(format!("{sub} in the org {org}"))),
            ("Operation", operation.clone()),
            ("Compared", Some(compared.into())),
        ];
        let rows = rows
            .into_iter()
            .filter_map(|(label, value)| Some(format!("\n{label:<10} {}", one_line(&value?))));
        rows.fold(heading.into(), |text, row| text + &row)
    }
}
