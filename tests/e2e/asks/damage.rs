//! Stored data that does not parse is an error, and never a default.

use liaison_platform::args;
use liaison_proto::storage::ask::MessageRecord;
use prost::Message as _;
use serde_json::json;

use super::{answer, ask, database, path, start};

#[tokio::test]
async fn a_damaged_message_or_event_is_an_error() {
    let (stack, ana, agent) = start().await;
    let (db, message) = (database(&stack).await, ask(&agent, json!({})).await);
    let stored = db.read(async |conn| conn.one("SELECT record FROM ask_messages", &[]).await).await.unwrap();
    let record: MessageRecord = stored.message("record").unwrap().unwrap();
    let overwrite = async |sql: &'static str, bytes: Vec<u8>| {
        db.write(async |tx| tx.execute(sql, args![&bytes]).await).await.unwrap();
    };
    let set_record =
        async |it: MessageRecord| overwrite("UPDATE ask_messages SET record = $1", it.encode_to_vec()).await;

    set_record(MessageRecord { inherited_appearance: "{".into(), ..record.clone() }).await;
    agent.get(&path(&message, "")).await.problem(500, "internal");
    set_record(MessageRecord { digest: None, ..record.clone() }).await;
    answer(&ana, &message, json!({"decision": "approve"})).await.problem(500, "internal");
    set_record(record).await;
    assert_eq!(agent.get("/v2/events").await.expect(200)["data"][0]["data"]["status"], "pending");
    overwrite("UPDATE stream_events SET payload = $1", vec![0xff]).await;
    agent.get("/v2/events").await.problem(500, "internal");
}
