//! What is stored and handed out stays within bounds.

use prost::Message;
use serde_json::json;
use tonic::Code;

use super::{Scene, Thread};

const MIB: usize = 1 << 20;

fn large_arguments() -> String {
    json!({"text": "x".repeat(MIB - 20)}).to_string()
}

#[tokio::test]
async fn a_thread_is_read_in_bounded_pages_that_keep_what_is_pending() {
    let scene = Scene::new().await;
    let (agent, thread) = (&scene.agent, Thread::of(&scene).await);
    thread.request("book", "{}").await.unwrap();
    let pending = thread.pending().await;
    for done in 0..12 {
        thread.request("look", &large_arguments()).await.unwrap();
        if done < 4 {
            let (turn, call) = agent.resume().await;
            agent.start(&turn, &call.id).await;
            agent.succeed(&call.id, "Seen.").await.unwrap();
            agent.complete(&turn, "").await;
        }
    }
    assert_eq!(
        thread.request("look", &large_arguments()).await,
        Err(Code::InvalidArgument),
        "8 MiB are unfinished"
    );
    let deep = format!(r#"{{"a":{}{}}}"#, "[".repeat(64), "]".repeat(64));
    assert_eq!(thread.request("look", &deep).await, Err(Code::InvalidArgument));
    let (turn, call) = agent.resume().await;
    agent.start(&turn, &call.id).await;
    agent.succeed(&call.id, &"y".repeat(MIB)).await.unwrap();

    let first = thread.read(0).await;
    assert!(first.has_more && first.encoded_len() < 18 * MIB && first.requests[0].id == pending);
    let rest = thread.read(first.cursor).await;
    assert!(!rest.has_more && rest.events[0].number == first.cursor + 1);
    let result = rest.events.iter().map(super::event_json).find(|it| it["type"] == "result").unwrap();
    assert_eq!(result["parts"].as_array().unwrap().len(), 20);
    assert!(result["parts"][19]["text"].as_str().unwrap().ends_with("too long for a thread.]"));
}

#[tokio::test]
async fn a_call_raises_only_so_much_and_a_turn_too_large_to_hand_over_fails_visibly() {
    let Scene { agent, chat, .. } = &Scene::new().await;
    let (turn, call) = agent.propose(chat, "look").await;
    agent.start(&turn, &call.id).await;
    let (news, mut outcome) = (json!({"type": "error", "code": "slow", "retryable": true}), Ok(()));
    for _ in 0..151 {
        outcome = agent.raise(&call.id, news.clone()).await.map(drop);
    }
    assert_eq!(outcome, Err(Code::FailedPrecondition));

    let arguments = large_arguments();
    assert_eq!(agent.record(&turn, 1, &[("look", &*arguments); 9]).await, Err(Code::InvalidArgument));
    for index in 1..=5 {
        agent.record(&turn, index, &[("look", &*arguments); 5]).await.unwrap();
    }
    agent.park(&turn).await;
    assert_eq!(agent.lease_within(0).await, None);
    assert_eq!(chat.settled().await, "error");
}
