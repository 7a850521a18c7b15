//! What is swept, what is kept, and that nothing is left behind.

use liaison_proto::{
    conversation::{
        ConversationRef, DeleteConversationRequest, conversation_service_client::ConversationServiceClient,
    },
    files::AttachFilesRequest,
};
use reqwest::Method;
use serde_json::{Value, json};

use super::site::{Storage, Upload, png};
use crate::{
    asks::media,
    grpc::{channel, with_token},
    harness::eventually,
};

const HASTY: &str = "url_seconds = 1\nabandoned_after_seconds = 1";

on_each_storage! {
    a_half_sent_upload_never_becomes_active_and_is_swept,
    a_put_that_ends_after_its_file_did_leaves_nothing,
    a_file_that_is_not_used_is_swept,
    an_upload_of_another_database_is_not_swept_while_it_is_young,
}

async fn a_half_sent_upload_never_becomes_active_and_is_swept(storage: Storage) {
    let mut site = storage.serve("").await;
    let kept = site.active("image/png", &png(100)).await;
    let (cut, forgotten) = (site.create("image/png").await, site.create("image/png").await);
    forgotten.put(&png(100)).await.expect(200);
    let half = cut.put_half(&png(4 << 20)).await;
    cut.complete().await.expect(409);
    drop(half);
    cut.complete().await.expect(409);
    assert_eq!(cut.state().await, "pending");

    site.restart_with(HASTY).await;
    eventually("the sweep", async || site.stored() == (0, 1)).await;
    for upload in [cut, forgotten] {
        upload.complete().await.expect(404);
    }
    assert_eq!(kept.state().await, "active");
}

async fn a_put_that_ends_after_its_file_did_leaves_nothing(storage: Storage) {
    let mut site = storage.serve("").await;
    let upload = site.create("image/png").await;
    let half = upload.put_half(&png(1 << 20)).await;
    upload.delete().await.expect(204);
    assert_eq!(half.finish().await, if let Storage::Folder = site.storage { 409 } else { 200 });
    site.restart_with(HASTY).await;
    eventually("the sweep", async || site.stored() == (0, 0)).await;
}

async fn a_file_that_is_not_used_is_swept(storage: Storage) {
    let mut site = storage.serve("").await;
    let file = site.active("image/png", &png(100)).await;
    let pending = site.create("image/png").await;
    pending.put(&png(100)).await.expect(200);
    site.restart_with("url_seconds = 1\nunused_after_seconds = 2").await;
    // Describing it, again and again, is no use.
    eventually("the file to go", async || file.describe().await.status == 404).await;
    eventually("its bytes to go", async || site.stored() == (1, 0)).await;
    assert_eq!(pending.state().await, "pending");
}

async fn an_upload_of_another_database_is_not_swept_while_it_is_young(storage: Storage) {
    let mut site = storage.serve("").await;
    let (unknown, completed) = (site.create("image/png").await, site.active("image/png", &png(100)).await);
    // A late PUT leaves an upload of a file that the database does not know, as another database's is.
    unknown.delete().await.expect(204);
    let path = |upload: &Upload| site.root().join("liaison-uploads").join(&upload.id);
    for upload in [&unknown, &completed] {
        match site.storage {
            Storage::Folder => std::fs::write(path(upload), png(9)).unwrap(),
            Storage::S3(_) => drop(upload.put(&png(9)).await.expect(200)),
        }
    }
    let needless = path(&completed);
    site.stack.restart().await;
    eventually("the sweep", async || !needless.exists()).await;
    assert_eq!(site.stored(), (1, 1));
}

#[tokio::test]
async fn a_file_stays_until_the_last_conversation_that_refers_to_it_is_deleted() {
    let mut site = Storage::Folder.serve("").await;
    let (first, second) = (site.ana.new_chat().await, site.ana.new_chat().await);
    let (in_both, in_first) =
        (site.active("image/png", &png(9)).await, site.active("image/png", &png(9)).await);
    for (chat, file) in [(&first, &in_both), (&second, &in_both), (&first, &in_first)] {
        let block = json!({"type": "user_file_ref", "ref": format!("user://files/{}", file.id)});
        chat.rpc("message/send", json!({"blocks": [block]})).await;
        chat.settled().await;
    }
    let youngest = site.active("image/png", &png(9)).await;
    site.restart_with("url_seconds = 1\nunused_after_seconds = 1").await;
    eventually("the file that no message has to go", async || youngest.describe().await.status == 404).await;
    assert_eq!([in_both.state().await, in_first.state().await], ["active", "active"]);

    site.ana.delete(&first.path).await.expect(204);
    eventually("the first's own file to go", async || in_first.describe().await.status == 404).await;
    assert_eq!(in_both.state().await, "active");
    site.ana.delete(&second.path).await.expect(204);
    eventually("all bytes to go", async || site.stored() == (0, 0)).await;
}

#[tokio::test]
async fn a_keys_upload_stays_until_the_thread_that_refers_to_it_is_deleted() {
    let mut site = Storage::Folder.serve("").await;
    let agent = site.stack.key("ana", &[]).await;
    let attached = media::Upload::of(&agent, b"a log", json!({})).await;
    let message = json!({
        "targetAgent": "demo", "messageType": "message", "messageContent": "Look",
        "attachments": [{"type": "file", "asset": attached.id}],
    });
    let thread = agent.post("/api/v2/act/threads", message).await.expect(201)["thread"].take();
    let unused = media::Upload::of(&agent, b"another", json!({})).await;
    let status = async |upload: &media::Upload| agent.get(&format!("/v2/media/{}", upload.id)).await.status;
    let held = async || {
        site.stack.metrics().await.sum("liaison_grpc_requests_total", r#"/HoldMedia",code="Ok""#) > 0.0
    };
    eventually("the hold", held).await;

    site.restart_with("[asks]\nunused_media_seconds = 1").await;
    eventually("the unused upload to go", async || status(&unused).await == 404).await;
    assert_eq!(status(&attached).await, 200);

    let keys: Value = serde_json::from_str(&site.stack.run(&["key", "list", "--json"]).await).unwrap();
    let conversation = Some(ConversationRef { kind: "demo".into(), id: thread.as_str().unwrap().into() });
    let mut deletion =
        with_token(&site.stack.token(&["--service"]).await, DeleteConversationRequest { conversation });
    deletion.metadata_mut().insert("liaison-member", keys[0]["id"].as_str().unwrap().parse().unwrap());
    let mut service = ConversationServiceClient::new(channel(&site.stack.grpc("conversation")));
    service.delete_conversation(deletion).await.unwrap();
    eventually("the attachment to go", async || status(&attached).await == 404).await;
}

#[tokio::test]
async fn downloading_and_attaching_keep_a_file() {
    let site = Storage::Folder.serve("[files]\nurl_seconds = 8\nunused_after_seconds = 8").await;
    let mut service = site.service().await;
    let (downloaded, attached) =
        (site.active("image/png", &png(100)).await, site.active("image/png", &png(100)).await);
    let youngest = site.active("image/png", &png(100)).await;
    eventually("the youngest file to go", async || {
        downloaded.content().await.expect(200);
        let request = AttachFilesRequest { kind: "default".into(), file_ids: vec![attached.id.clone()] };
        service.attach_files(request).await.unwrap();
        youngest.describe().await.status == 404
    })
    .await;
    assert_eq!([downloaded.state().await, attached.state().await], ["active", "active"]);
}

#[tokio::test]
async fn a_cut_connection_and_a_crash_leave_no_half_written_file() {
    let mut site = Storage::Folder.serve("").await;
    let upload = site.create("image/png").await;
    let half = upload.put_half(&png(1 << 20)).await;
    eventually("the first bytes", async || site.stored() == (1, 0)).await;
    drop(half);
    eventually("them to go", async || site.stored() == (0, 0)).await;

    let _half = upload.put_half(&png(1 << 20)).await;
    eventually("the first bytes", async || site.stored() == (1, 0)).await;
    site.restart_with(HASTY).await;
    eventually("the sweep", async || site.stored() == (0, 0)).await;
}

#[tokio::test]
#[ignore = "needs minio"]
async fn a_crash_between_the_copy_and_its_record_leaves_no_object() {
    let mut site = Storage::s3().await.serve("").await;
    let upload = site.create("image/png").await;
    upload.put(&png(100)).await.expect(200);
    let completing = site.ana.request(Method::POST, &format!("{}/complete", upload.path)).json(&json!({}));
    let completing = tokio::spawn(completing.send());
    while site.stored().1 == 0 && !completing.is_finished() {
        tokio::task::yield_now().await;
    }
    site.restart_with(HASTY).await;
    // The crash nearly always comes first. If it did not, the file is whole.
    eventually("the file and the storage to agree", async || {
        let described = upload.describe().await;
        (described.status == 404 && site.stored() == (0, 0))
            || (described.body["state"] == "active" && site.stored() == (0, 1))
    })
    .await;
}

#[tokio::test]
#[ignore = "needs minio"]
async fn an_outage_of_the_bucket_loses_no_upload_and_no_deletion() {
    let mut site = Storage::s3().await.serve("").await;
    let (deleted, upload) = (site.active("image/png", &png(100)).await, site.create("image/png").await);
    upload.put(&png(200)).await.expect(200);
    let Storage::S3(minio) = &mut site.storage else { unreachable!() };
    minio.process.kill();
    upload.complete().await.expect(503);
    deleted.delete().await.expect(204);

    minio.process.restart();
    eventually("the bucket", async || upload.complete().await.status == 200).await;
    site.stack.restart().await;
    eventually("the sweep", async || site.stored() == (0, 1)).await;
    assert_eq!(upload.bytes().await, png(200));
}
