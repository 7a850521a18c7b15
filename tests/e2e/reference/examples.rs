//! The examples, run in a shell as `/docs` shows them, against the demo assistant.

use std::{collections::BTreeMap, fs::File, path::Path, process::Stdio};

use aws_lc_rs::agreement::{ECDH_P256, PrivateKey};
use serde_json::{Value, json};

use super::{Document, items, text};
use crate::{
    asks::{
        authenticator::{Authenticator, ES256, encode},
        receiver::{ALLOW_PRIVATE, Receiver},
    },
    harness::{Member, Stack, in_time},
};

/// Makes an HTTP error end the script.
const STRICT: &str = "set -euo pipefail\ncurl() { command curl --fail-with-body \"$@\"; }";
const NEXT: &str = "(the next step)";

struct Shell {
    stack: Stack,
    document: Document,
    variables: BTreeMap<String, String>,
}

impl Shell {
    /// With the variables set as the page says.
    async fn start() -> Self {
        let stack = Stack::with().settings(ALLOW_PRIVATE).start().await;
        let mut shell = Self { document: Document::of(&stack).await, stack, variables: BTreeMap::new() };
        for name in ["LIAISON_TOKEN", "LIAISON_API_KEY"] {
            shell.set_as_told(name).await;
        }
        // The stack's `default` is not the demo, as that of a new installation is.
        shell.set("ASSISTANT_KIND", "demo");
        shell
    }

    fn set(&mut self, name: &str, value: &str) {
        self.variables.insert(name.into(), value.into());
    }

    async fn set_as_told(&mut self, name: &str) {
        let variable = items(&self.document.0["x-variables"]).find(|it| it["name"] == name).unwrap();
        let value = self.run(&format!("printf %s \"{}\"", text(&variable["value"]))).await.unwrap();
        self.set(name, &value);
    }

    /// What the script printed. A file takes that, since a stream's curl outlives the shell and would hold a pipe open.
    async fn run(&self, script: &str) -> Result<String, String> {
        let (liaison, printed) = (self.stack.command(), tempfile::NamedTempFile::new().unwrap());
        let folder = Path::new(liaison.get_program()).parent().unwrap();
        let output: File = printed.reopen().unwrap();
        let mut bash = tokio::process::Command::new("bash");
        bash.args(["-c", &format!("{STRICT}\n{script}")]).current_dir(self.stack.folder()).env_clear();
        bash.env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()));
        bash.envs(liaison.get_envs().filter_map(|(name, value)| Some((name, value?)))).envs(&self.variables);
        bash.stdin(Stdio::null()).stdout(output.try_clone().unwrap()).stderr(output).kill_on_drop(true);
        let status = in_time(script, bash.status()).await.unwrap();
        let printed = std::fs::read_to_string(printed.path()).unwrap();
        // JSON-RPC's errors come with a 200.
        if status.success() && !printed.contains("\n  \"error\": {") { Ok(printed) } else { Err(printed) }
    }

    /// What the last of the steps printed.
    async fn paste(&self, steps: &[&Value]) -> Result<String, String> {
        let sources: Vec<_> = steps.iter().map(|step| text(&step["source"])).collect();
        let printed = self.run(&sources.join(&format!("\necho '{NEXT}'\n"))).await?;
        Ok(printed.rsplit(NEXT).next().unwrap().trim().into())
    }

    /// Runs an example after those that it names, and nothing else.
    async fn example(&self, id: &str) -> Result<String, String> {
        let mut steps = Vec::new();
        self.document.plan(id, &mut steps);
        self.paste(&steps).await
    }

    fn steps_of(&self, walkthrough: &str) -> Vec<&Value> {
        let found = items(&self.document.0["x-walkthroughs"]).find(|it| it["id"] == walkthrough).unwrap();
        items(&found["steps"]).map(|step| self.document.example(text(&step["example"]))).collect()
    }

    async fn json_of(&self, walkthrough: &str) -> Value {
        serde_json::from_str(&self.paste(&self.steps_of(walkthrough)).await.unwrap()).unwrap()
    }

    /// Stands in for a browser, which gets a challenge and has a passkey answer it.
    async fn use_passkey(&mut self, ceremony: impl Fn(&str) -> Value) {
        let member = Member::new(self.stack.url(), "me", &self.variables["LIAISON_TOKEN"]);
        let options = member.post("/v2/recipients/me/passkeys/challenge", json!({})).await.expect(200);
        let credential = ceremony(text(&options["challenge"]));
        self.set("CHALLENGE", text(&options["challenge"]));
        self.set("PASSKEY_ID", text(&credential["id"]));
        for field in ["client_data_json", "authenticator_data", "public_key", "signature"] {
            self.set(&field.to_uppercase(), text(&credential[field]));
        }
    }
}

#[tokio::test]
#[ignore = "needs curl and jq"]
async fn the_walkthroughs_do_their_jobs() {
    let shell = Shell::start().await;
    assert_eq!(items(&shell.document.0["x-walkthroughs"]).count(), 6, "each needs its check here");

    let resolution = &shell.json_of("ask-a-person").await["resolution"];
    assert!(resolution["decision"] == "approve" && resolution["receipt"].is_string(), "{resolution}");

    let history = shell.json_of("chat").await["messages"].take();
    assert_eq!(history[1]["blocks"][0]["text"], "A house with a garden");
    assert!(history[0]["state"] == "complete" && history[0]["blocks"][0]["text"].is_string(), "{history}");

    assert_eq!(shell.paste(&shell.steps_of("send-a-file")).await.unwrap(), "Three bedrooms and a garden");

    let versions = shell.json_of("write-a-document").await["versions"].take();
    let origins: Vec<_> = items(&versions).map(|version| text(&version["origin"])).collect();
    assert_eq!(origins, ["restore", "member_edit", "member_edit"]);

    // Its last step is to be repeated until the answer is there.
    let steps = shell.steps_of("use-a-thread");
    let read = text(&steps.last().unwrap()["source"]);
    let source =
        format!("until jq -er '.messages[0].from' <<<\"$RESULT\"; do {{ {read}; }} >/dev/null; done");
    let senders = shell.paste(&[&steps[..], &[&json!({"source": source})]].concat()).await.unwrap();
    assert_eq!(senders.lines().last(), Some("agent"));

    let session = shell.json_of("steer-an-agent").await;
    assert_eq!((&session["status"], &session["outcome"]), (&json!("ended"), &json!("succeeded")));
}

#[tokio::test]
#[ignore = "needs curl and jq"]
async fn every_example_works_after_those_that_it_names() {
    let (mut shell, receiver) = (Shell::start().await, Receiver::replying(200).await);
    shell.set_as_told("ADMIN_KEY").await;
    for name in ["WEBHOOK_URL", "NTFY_URL", "PUSH_ENDPOINT"] {
        shell.set(name, &format!("{}/{name}", receiver.url));
    }
    let (browser, passkey) = (PrivateKey::generate(&ECDH_P256).unwrap(), Authenticator::new(ES256));
    shell.set("PUSH_P256DH", &encode(browser.compute_public_key().unwrap()));
    shell.set("PUSH_AUTH", &encode([7; 16]));

    // An example that another one names runs as a part of that.
    let earlier: Vec<_> = shell.document.examples().flat_map(|example| items(&example["after"])).collect();
    let last = shell.document.examples().filter(|example| !earlier.contains(&&example["id"]));
    let ids: Vec<_> = last.map(|example| text(&example["id"]).to_owned()).collect();
    let mut faults = Vec::new();
    for id in ids {
        match id.as_str() {
            "signOut" => shell.set_as_told("SIGN_IN_CODE").await,
            "createPasskey" => shell.use_passkey(|challenge| passkey.create(challenge)).await,
            "deletePasskey" => shell.use_passkey(|challenge| passkey.get(challenge)).await,
            _ => {}
        }
        match shell.example(&id).await {
            // Only `sed` sees how a stream's request went.
            Ok(printed) if id == "followEvents" && !printed.contains("message.answered") => {
                faults.push(format!("{id}: {printed}"));
            }
            Ok(_) => {}
            Err(printed) => faults.push(format!("{id}: {}", printed.rsplit(NEXT).next().unwrap())),
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
