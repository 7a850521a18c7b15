//! A large conversation is deleted in pages.

use crate::harness::{Member, Stack, Step, eventually};

const BLOCKS: usize = 3000;

#[tokio::test]
async fn a_large_conversation_is_gone_at_once_and_its_rows_go_in_pages() {
    let stack = Stack::with().embedded().start().await;
    stack.model.on("long", [Step::text(&"Paragraph.\n\n".repeat(BLOCKS)), Step::finish()]);
    let (chat, kept) = (stack.chat_as("ana").await, stack.chat_as("ana").await);
    chat.ask("long").await;
    let database = stack.sqlite();
    let rows = |table: &str| -> i64 {
        database.query_row(&format!("SELECT COUNT(*) FROM {table}"), [], |row| row.get(0)).unwrap()
    };
    assert!(rows("message_blocks") > BLOCKS as i64 && rows("stream_events") > BLOCKS as i64);

    let commits = async || stack.metrics().await.sum("liaison_commits_total", "");
    let before = commits().await;
    chat.member.delete(&chat.path).await.expect(204);
    chat.member.get(&chat.path).await.expect(403);
    assert_eq!(kept.member.get(Member::CONVERSATIONS).await.expect(200)["total"], 1);

    // The last event stays, to tell followers of the end.
    let left = || ["message_blocks", "messages", "turns", "stream_events"].map(rows);
    eventually("the rows to go", async || left() == [0, 0, 0, 1]).await;
    assert!(commits().await - before >= (BLOCKS / 500) as f64, "it took too few transactions");
}
