//! The text of a block that is still being written: for a stream that opens late, and after a crash.

use futures_util::future::join_all;
use serde_json::json;

use crate::harness::{Chat, Events, Gate, Stack, Step, eventually};

/// A stream, and the text that its deltas have brought of the reply's second block.
struct Reader(Events, String);

impl Reader {
    async fn after(chat: &Chat, last_event_id: &str) -> Self {
        let request = chat.stream_request(&chat.session(&["text_deltas:1"]).await, "");
        Self(Events::open(request.header("last-event-id", last_event_id)).await, String::new())
    }

    async fn reads(&mut self, text: &str) {
        while self.1.len() < text.len() {
            let delta = self.0.until("message/delta").await.params;
            assert_eq!(json!([delta["blockSeq"], delta["offset"]]), json!([1, self.1.chars().count()]));
            self.1 += delta["text"].as_str().unwrap();
        }
        assert_eq!(self.1, text);
    }
}

#[tokio::test]
async fn late_streams_get_the_text_so_far_and_a_stop_after_a_crash_keeps_it() {
    // The lease outlasts the restart, until the test ends it.
    let mut stack = Stack::with().lease(600).start().await;
    let (gates, text) = ([(); 2].map(|()| Gate::default()), Step::text);
    let steps = [
        text("One.\n\nKia 🌏"),
        gates[0].wait(),
        text(" ora"),
        gates[1].wait(),
        text(" koutou"),
        Step::hang(),
    ];
    stack.model.on("hi", steps);
    let chat = stack.chat_as("ana").await;
    let mut first = Reader::after(&chat, "0").await;
    let sent = chat.send("hi").await;
    first.reads("Kia 🌏").await;
    gates[0].open();
    first.reads("Kia 🌏 ora").await;

    // An event after the worker's last write must not make its deltas look stale.
    let document = json!({"artifactType": "document", "payload": {}});
    chat.member.post(&format!("{}/artifacts", chat.path), document).await.expect(201);
    let (elsewhere, dropped_at) = (stack.elsewhere(&chat), first.0.frames.last().unwrap().id.clone());
    let mut late = join_all(["0", &dropped_at].map(|id| Reader::after(&elsewhere, id))).await;
    join_all(late.iter_mut().map(|reader| reader.reads("Kia 🌏 ora"))).await;
    gates[1].open();
    join_all(late.iter_mut().map(|reader| reader.reads("Kia 🌏 ora koutou"))).await;

    let db = crate::asks::database(&stack).await;
    eventually("a checkpoint", async || {
        let rows = db.read(async |conn| conn.all("SELECT record FROM open_text", &[]).await).await.unwrap();
        rows.iter().any(|row| row.get::<Vec<u8>>("record").unwrap().ends_with(b"koutou"))
    })
    .await;
    stack.restart().await;
    let mut reloaded = Reader::after(&chat, "0").await;
    reloaded.reads("Kia 🌏 ora koutou").await;
    chat.cancel(&sent).await;
    db.write(async |tx| tx.execute("UPDATE jobs SET due_at = 0 WHERE family = 'turn'", &[]).await)
        .await
        .unwrap();
    assert_eq!(reloaded.0.until_complete().await.params["stopped"], true);
    assert_eq!(chat.texts().await, ["hi", "One.|Kia 🌏 ora koutou"]);
}
