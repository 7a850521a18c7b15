//! The shell blocks of docs/operating.md and docs/grpc.md, run as they are printed.

use std::{path::Path, process::Command};

use super::Ran;
use crate::harness::{Stack, postgres_program};

const OPERATING: &str = include_str!("../../../docs/operating.md");
const GRPC: &str = include_str!("../../../docs/grpc.md");

fn blocks<'a>(markdown: &'a str, language: &str) -> Vec<&'a str> {
    markdown
        .split(&format!("```{language}\n"))
        .skip(1)
        .map(|block| block.split_once("```").unwrap().0)
        .collect()
}

/// The shell blocks of docs/operating.md between a heading and the next.
pub fn under(heading: &str) -> Vec<&'static str> {
    let (_, rest) = OPERATING.split_once(&format!("# {heading}\n")).unwrap();
    blocks(rest.split("\n##").next().unwrap(), "sh")
}

/// Runs a script that must succeed, where `liaison` finds the stack's data.
pub async fn shell(stack: &Stack, script: &str, variables: &[(&str, &str)]) -> String {
    let (liaison, pg_dump) = (stack.command(), postgres_program("pg_dump"));
    let folders =
        [Path::new(liaison.get_program()), &pg_dump].map(|program| program.parent().unwrap().to_owned());
    let path = std::env::var_os("PATH").unwrap();
    let mut shell = Command::new("bash");
    shell.args(["-euo", "pipefail", "-c", script]).current_dir(stack.folder()).env_clear();
    shell.env("PATH", std::env::join_paths(folders.into_iter().chain(std::env::split_paths(&path))).unwrap());
    shell
        .envs(liaison.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .envs(variables.iter().copied());
    Ran::of(shell, "").await.succeeded()
}

/// Whether the lines of a printed answer are all in `output`, in order. A `…` stands for any text.
fn shows(output: &str, answer: &str) -> bool {
    let mut pieces = answer.split(['\n', '…']).map(str::trim);
    pieces.try_fold(output, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
}

#[tokio::test]
#[ignore = "needs grpcurl and jq"]
async fn each_grpcurl_recipe_gives_what_the_page_says() {
    const NEXT: &str = "(the next recipe)";
    let stack = Stack::with().embedded().start().await;
    let chat = stack.chat_as("ana").await;
    // A worker that has answered has declared its tools.
    chat.ask("Is anybody there?").await;
    super::upload(&chat.member, &crate::files::site::png(9)).await;

    let (recipes, answers) = (blocks(GRPC, "sh"), blocks(GRPC, "text"));
    let [setup, calls @ .., follow] = &recipes[..] else { panic!("the page has no recipes") };
    assert_eq!(calls.len() + 1, answers.len());
    // The stream never ends by itself, so its conversation is deleted once the reply is complete.
    let follow = format!(
        r#"{{ {follow} }} | {{
            sed '/messageCompleted/q'
            as_ana conversation.v1.ConversationService/DeleteConversation "{{$conversation}}"
            cat
        }} || true"#
    );
    let script = [
        "grpcurl() { command grpcurl -max-time 60 \"$@\"; }\n",
        &setup.replace("127.0.0.1:50051", &stack.grpc("all")),
        &[calls, &[&follow]].concat().join(&format!("echo '{NEXT}'\n")),
    ];
    let printed = shell(&stack, &script.concat(), &[]).await;
    assert_eq!(printed.split(NEXT).count(), answers.len());
    for (output, answer) in printed.split(NEXT).zip(answers) {
        assert!(shows(output, answer), "The page says:\n{answer}\nBut the recipe printed:\n{output}");
    }
}
