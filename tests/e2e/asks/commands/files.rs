//! `--diff`, `--log` and `--attach`.

use reqwest::{Client, Method};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::{messages, piped, run, save, spawn};
use crate::{
    asks::{approve, ask, path, start},
    harness::Answer,
};

fn http() -> Client {
    Client::builder().tls_certs_only([]).no_proxy().build().unwrap()
}

async fn download(attachment: &Value) -> Vec<u8> {
    http().get(attachment["url"].as_str().unwrap()).send().await.unwrap().bytes().await.unwrap().into()
}

#[tokio::test]
async fn a_short_diff_or_log_is_shown_as_plain_text() {
    let (stack, _, agent) = start().await;
    let cases: [(_, &[u8], _); _] = [
        ("--diff", b"\x1b[31m-a\x1b[m\r\n\x1b[32m+b\x1b[m\r\n", "-a\n+b\n"),
        ("--diff", b"-a\n+a\r\n", "-a\n+a␍\n"),
        ("--diff", b"", "[The diff is empty.]"),
        ("--log", b"\xef\xbb\xbf10%\r\x1b[K100%\r\nok\n", "10%\n100%\nok\n"),
        ("--log", b"\xff\xfeo\0k\0", "ok"),
    ];
    for (flag, input, shown) in cases {
        let message =
            piped(&stack, &agent, &["notify", "Done", "--json", flag, "-"], input).end().await.json(0);
        assert_eq!(message["blocks"][0]["text"], shown);
        assert_eq!(message["attachments"].as_array().unwrap().len(), 0);
    }
}

#[tokio::test]
async fn what_a_block_cannot_show_is_attached_whole_and_the_block_says_so() {
    let (stack, _, agent) = start().await;
    let long: String = (0..100_000).map(|n| format!("+línea {n}\n")).collect();
    let cases: [(_, &[u8], _); _] = [
        ("--diff", long.as_bytes(), "changes.diff.]\n+línea 0\n"),
        ("--log", long.as_bytes(), "\n+línea 99999\n"),
        ("--diff", b"+ls \x1b[rm x\x1b[8m\n", "+ls ␛[rm x␛[8m\n"),
        ("--diff", b"+caf\xe9\0\x1b]0;rm -rf\x07\n", "+caf\u{fffd}␀␛]0;rm -rf␇\n"),
    ];
    for (flag, input, shown) in cases {
        let message =
            piped(&stack, &agent, &["notify", "Done", "--json", flag, "-"], input).end().await.json(0);
        let text = message["blocks"][0]["text"].as_str().unwrap();
        assert!(text.contains(shown) && text.contains("is attached as"), "{text}");
        assert!(download(&message["attachments"][0]).await == input);
    }
}

#[tokio::test]
async fn a_rerun_with_the_same_attachments_finds_the_same_ask() {
    let (stack, ana, agent) = start().await;
    let bytes: Vec<u8> = (0..700_000_u32).map(|n| (n % 251) as u8).collect();
    save(&stack, "dump.bin", &bytes);
    save(&stack, "notes é.txt", "hello");
    let args = ["ask", "Go?", "--attach", "dump.bin", "--attach", "notes é.txt", "--idempotency-key", "k"];
    let mut command = spawn(&stack, &agent, &args);
    let message = command.asked(&agent).await;
    assert!(download(&message["attachments"][0]).await == bytes);
    assert_eq!(message["attachments"][1]["filename"], "notes é.txt");
    command.signal(Signal::KILL);

    let mut rerun = spawn(&stack, &agent, &args);
    assert_eq!(rerun.asked(&agent).await["id"], message["id"]);
    approve(&ana, &message).await;
    rerun.end().await.printed(0, "approve\n");
    save(&stack, "notes é.txt", "other");
    run(&stack, &agent, &args).await.said(2, "used before");
    assert_eq!(messages(&agent).await.len(), 1);
}

#[tokio::test]
async fn an_upload_that_is_announced_again_is_the_same_one_and_can_still_be_sent() {
    let (_stack, _, agent) = start().await;
    let announce = async |filename: &str| {
        let sha256 = liaison_types::hash::sha256(b"hello");
        let file = json!({"filename": filename, "content_type": "text/plain", "size": 5, "sha256": sha256});
        let request = agent.request(Method::POST, "/v2/media/uploads").header("idempotency-key", "k");
        Answer::to(request.json(&file)).await
    };
    let (first, again) = (announce("a.txt").await.expect(201), announce("a.txt").await.expect(201));
    assert_eq!(first["media"]["id"], again["media"]["id"]);
    announce("b.txt").await.problem(409, "idempotency_key_reused");
    let put = http().put(again["upload_url"].as_str().unwrap()).header("content-type", "text/plain");
    assert_eq!(put.body("hello").send().await.unwrap().status(), 200);

    let message = ask(&agent, json!({"attachments": [{"media": first["media"]["id"]}]})).await;
    agent.delete(&path(&message, "")).await.expect(204);
    let fresh = announce("a.txt").await.expect(201);
    assert_ne!(fresh["media"]["id"], first["media"]["id"]);
    assert_eq!(announce("a.txt").await.expect(201)["media"]["id"], fresh["media"]["id"]);
}
