//! What an approved tool call costs the database.

use super::*;
use crate::{
    asks::approve,
    harness::{PLAIN, Postgres},
};

const MAX_COMMITS: f64 = 14.0;

/// On PostgreSQL, since SQLite puts several transactions under one commit.
///
/// Sweeps, and the renewals of a lease on a slow machine, can only add to the count. So the cheapest of several
/// calls shows what one call needs.
#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn an_approved_call_takes_at_most_14_commits_from_the_send_to_the_completed_reply() {
    let (tools, postgres) = (ToolServer::start(), Postgres::start().await);
    let settings = format!("database_url = '{}'", postgres.url);
    let stack = Stack::with().embedded().settings(&settings).assistant(&tools.table("billing")).start().await;
    let chat = stack.chat_as("ana").await;
    let mut events = chat.follow(PLAIN).await;

    let mut counts = Vec::new();
    while counts.iter().all(|count| *count > MAX_COMMITS) {
        assert!(counts.len() < 20, "the calls took {counts:?} commits");
        let order = format!("order-{}", counts.len());
        let before = stack.metrics().await.sum("liaison_commits_total", "");
        refund(&stack, &chat, &order).await;
        // The turn parks before the person answers, which is the costlier order.
        events.until_complete().await;
        approve(&chat.member, &pending(&chat.member, &order).await).await;
        events.until_complete().await;
        counts.push(stack.metrics().await.sum("liaison_commits_total", "") - before);
        assert_eq!((events.texts().last(), tools.calls("refund").len()), (Some(&DONE), counts.len()));
    }
    println!("commits: {counts:?}");
    assert!(counts.iter().all(|count| *count > 0.0), "nothing was counted");
}
