//! Attachments and avatars: what is checked, who can use them, and when their bytes go.

use futures_util::future::join_all;
use liaison_types::hash::sha256;
use reqwest::Method;
use serde_json::{Value, json};

use super::{ask, current, draft, path, start};
use crate::{
    files::{
        on_each_storage,
        site::{Storage, fetch, signed},
    },
    harness::{Answer, Member, Stack, eventually},
};

const UPLOADS: &str = "/v2/media/uploads";

/// The start of a PNG of 640 by 480 pixels.
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR\0\0\x02\x80\0\0\x01\xe0\x08\x06\0\0\0";

fn declaration(bytes: &[u8], fields: Value) -> Value {
    let mut declared = json!({"filename": "log.txt", "content_type": "text/plain", "size": bytes.len(), "sha256": sha256(bytes)});
    declared.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    declared
}

pub struct Upload {
    pub id: String,
    pub path: String,
    url: String,
}

impl Upload {
    async fn announce(agent: &Member, bytes: &[u8], fields: Value) -> Self {
        let made = agent.post(UPLOADS, declaration(bytes, fields)).await.expect(201);
        assert_eq!((&made["media"]["status"], &made["media"]["url"]), (&json!("uploading"), &Value::Null));
        let id = made["media"]["id"].as_str().unwrap().to_owned();
        Self { path: format!("/v2/media/{id}"), id, url: made["upload_url"].as_str().unwrap().into() }
    }

    pub async fn of(agent: &Member, bytes: &[u8], fields: Value) -> Self {
        let upload = Self::announce(agent, bytes, fields).await;
        upload.put(bytes).await.expect(200);
        upload
    }

    pub async fn avatar(agent: &Member, project: &str) -> Self {
        Self::of(agent, PNG, json!({"content_type": "image/png", "purpose": "avatar", "project": project}))
            .await
    }

    async fn put(&self, bytes: &[u8]) -> Answer {
        Answer::to(signed(Method::PUT, &self.url).body(bytes.to_vec())).await
    }

    fn attached(&self) -> Value {
        json!({"attachments": [{"media": self.id}]})
    }

    async fn send(&self, agent: &Member) -> Answer {
        agent.post("/v2/messages", draft(self.attached())).await
    }
}

pub async fn download(media: &Value) -> reqwest::Response {
    fetch(media["url"].as_str().unwrap()).await
}

async fn bytes_of(media: &Value) -> Vec<u8> {
    download(media).await.error_for_status().unwrap().bytes().await.unwrap().into()
}

/// Whether SQLite's files hold this text anywhere.
pub fn on_disk(stack: &Stack, text: &str) -> bool {
    ["liaison.db", "liaison.db-wal"].iter().any(|name| {
        let bytes = std::fs::read(stack.folder().join("liaison-data").join(name)).unwrap_or_default();
        String::from_utf8_lossy(&bytes).contains(text)
    })
}

on_each_storage! {
    an_upload_is_checked_on_first_use_and_never_changes_after,
    bytes_that_are_not_those_declared_are_refused,
    only_a_real_image_is_shown_inline,
    a_file_goes_with_the_last_message_that_holds_it,
    only_what_nothing_holds_is_swept,
}

async fn an_upload_is_checked_on_first_use_and_never_changes_after(storage: Storage) {
    let site = storage.serve("").await;
    let agent = site.stack.key("ana", &[]).await;
    let bytes: Vec<u8> = (0..251).cycle().take(6 << 20).collect();
    let upload = Upload::announce(&agent, &bytes, json!({"sha256": sha256(&bytes).to_uppercase()})).await;
    assert_eq!(agent.get(&upload.path).await.expect(200)["status"], "uploading");
    assert_eq!(upload.send(&agent).await.problem(400, "invalid_request")["param"], "attachments[0].media");

    upload.put(&bytes).await.expect(200);
    let fields = json!({"attachments": [{"media": upload.id, "caption": "The log"}]});
    let message = ask(&site.stack.on_other_replica(&agent), fields).await;
    upload.put(b"something else").await;

    let media = current(&site.ana, &message).await["attachments"][0].take();
    assert_eq!(
        json!([media["status"], media["kind"], media["caption"], media["size"], media["sha256"]]),
        json!(["ready", "file", "The log", bytes.len(), sha256(&bytes)])
    );
    assert!(bytes_of(&media).await == bytes);
    assert!(bytes_of(&agent.get(&upload.path).await.expect(200)).await == bytes);
}

async fn bytes_that_are_not_those_declared_are_refused(storage: Storage) {
    let site = storage.serve("").await;
    let agent = site.stack.key("ana", &[]).await;
    let upload = Upload::announce(&agent, b"right", json!({})).await;
    for (bytes, field) in [("", "size"), ("too long", "size"), ("wrong", "sha256")] {
        upload.put(bytes.as_bytes()).await.expect(200);
        assert_eq!(
            upload.send(&agent).await.problem(400, "upload_mismatch")["param"],
            "attachments[0].media"
        );
        assert_eq!(agent.get(&upload.path).await.problem(400, "upload_mismatch")["param"], field);
    }
    assert_eq!(agent.get("/v2/messages").await.expect(200)["data"], json!([]));
    upload.put(b"right").await.expect(200);
    upload.send(&agent).await.expect(201);
    assert_eq!(site.stored(), (0, 1));
}

async fn only_a_real_image_is_shown_inline(storage: Storage) {
    let site = storage.serve("[files]\ncontent_types = []").await;
    let agent = site.stack.key("ana", &[]).await;
    let image = Upload::of(&agent, PNG, json!({"content_type": "IMAGE/PNG", "filename": "plan.png"})).await;
    let media = agent.get(&image.path).await.expect(200);
    assert_eq!(json!([media["kind"], media["width"], media["height"]]), json!(["image", 640, 480]));
    assert_eq!(download(&media).await.headers()["content-disposition"], "inline; filename=\"plan.png\"");

    let page = b"<html><script>alert(1)</script></html>";
    for bytes in [page, &PNG[..12]] {
        let fake = Upload::of(&agent, bytes, json!({"content_type": "image/png"})).await;
        assert_eq!(agent.get(&fake.path).await.problem(400, "upload_mismatch")["param"], "content_type");
    }
    let (long, shortened) = ("é".repeat(255), format!("; filename*=UTF-8''{}", "%C3%A9".repeat(170)));
    for (declared, filename, served, parameter) in [
        ("text/html", "a \"b\"; é.html", "text/html", "; filename*=UTF-8''a%20%22b%22%3B%20%C3%A9.html"),
        ("image/svg+xml", "../../logo\u{202e}.svg", "image/svg+xml", "; filename=\"logo.svg\""),
        ("text/javascript", "..", "application/octet-stream", ""),
        ("application/x-made-up", &long, "application/x-made-up", &shortened),
    ] {
        let upload = Upload::of(&agent, page, json!({"content_type": declared, "filename": filename})).await;
        let media = agent.get(&upload.path).await.expect(200);
        assert_eq!(media["filename"], filename);
        let response = download(&media).await;
        assert_eq!(response.headers()["content-type"], served);
        assert_eq!(response.headers()["content-disposition"], format!("attachment{parameter}"));
    }
}

async fn a_file_goes_with_the_last_message_that_holds_it(storage: Storage) {
    let site = storage.serve("").await;
    let agent = site.stack.key("ana", &[]).await;
    let upload = Upload::of(&agent, b"figures", json!({"filename": "merger-plan.txt"})).await;
    let twice = json!({"attachments": [{"media": upload.id}, {"media": upload.id}]});
    let (first, second) = (ask(&agent, twice).await, ask(&agent, upload.attached()).await);
    agent.delete(&path(&first, "")).await.expect(204);
    let media = current(&agent, &second).await["attachments"][0].take();
    assert_eq!(bytes_of(&media).await, b"figures");
    assert_eq!(on_disk(&site.stack, "merger-plan"), site.stack.postgres.is_none());

    agent.delete(&path(&second, "")).await.expect(204);
    agent.get(&upload.path).await.problem(404, "not_found");
    upload.send(&agent).await.problem(400, "invalid_request");
    eventually("the file to go", async || site.stored() == (0, 0) && !on_disk(&site.stack, "merger-plan"))
        .await;
    assert_eq!(download(&media).await.status(), 404);
}

async fn only_what_nothing_holds_is_swept(storage: Storage) {
    let mut site = storage.serve("").await;
    let agent = site.stack.key("ana", &["--scopes", "messages:read,messages:write,org:write"]).await;
    let message = ask(&agent, Upload::of(&agent, b"kept", json!({})).await.attached()).await;
    let avatar = Upload::avatar(&agent, "default").await;
    agent.patch("/v2/org", json!({"appearance": {"icon": avatar.id}})).await.expect(200);
    let (checked, unchecked) =
        (Upload::avatar(&agent, "default").await, Upload::of(&agent, b"x", json!({})).await);
    agent.get(&checked.path).await.expect(200);
    // It is younger than the held files, so its going shows that the sweep of unused files has passed them by.
    site.active("image/png", PNG).await;

    site.restart_with("url_seconds = 3\nunused_after_seconds = 3\n[asks]\nunused_media_seconds = 1").await;
    eventually("the sweeps", async || site.stored() == (0, 2)).await;
    for upload in [checked, unchecked] {
        agent.get(&upload.path).await.expect(404);
    }
    eventually("a download within a URL's short life", async || {
        let (message, avatar) = (current(&agent, &message).await, agent.get(&avatar.path).await.expect(200));
        download(&message["attachments"][0]).await.status() == 200 && download(&avatar).await.status() == 200
    })
    .await;
}

#[tokio::test]
async fn a_bad_declaration_names_its_field() {
    let site = Storage::Folder.serve("[files]\nmax_bytes = 100").await;
    let agent = site.stack.key("ana", &[]).await;
    for (param, fields) in [
        ("size", json!({"size": 101})),
        ("size", json!({"size": 0})),
        ("sha256", json!({"sha256": "abc"})),
        ("filename", json!({"filename": "a\r\nb"})),
        ("content_type", json!({"content_type": "text/html\r\nx: y"})),
        ("content_type", json!({"content_type": "image/svg+xml", "purpose": "avatar"})),
        ("purpose", json!({"purpose": "banner"})),
        ("project", json!({"project": "--"})),
    ] {
        let refusal = agent.post(UPLOADS, declaration(b"x", fields)).await.problem(400, "invalid_request");
        assert_eq!(refusal["param"], param);
    }
    assert_eq!(agent.get("/v2/projects").await.expect(200)["data"], json!([]));
    Upload::of(&agent, &[7; 100], json!({})).await.send(&agent).await.expect(201);
    site.ana.post(UPLOADS, declaration(b"x", json!({}))).await.problem(403, "forbidden");
    let reader = site.stack.key("ana", &["--scopes", "messages:read"]).await;
    reader.post(UPLOADS, declaration(b"x", json!({}))).await.problem(403, "insufficient_scope");
}

#[tokio::test]
async fn media_of_another_org_mode_or_project_is_unknown() {
    let (stack, ana, agent) = start().await;
    let upload = Upload::of(&agent, b"ours", json!({"project": "shop"})).await;
    for flags in [&["--org", "rival"][..], &["--test"], &["--project", "blog"]] {
        let stranger = stack.key("ana", flags).await;
        ask(&stranger, json!({})).await;
        stranger.get(&upload.path).await.problem(404, "not_found");
        assert_eq!(
            upload.send(&stranger).await.problem(400, "invalid_request")["param"],
            "attachments[0].media"
        );
    }
    upload.send(&stack.key("ana", &["--project", "shop"]).await).await.expect(201);
    ana.get(&upload.path).await.problem(404, "not_found");
    ana.get(&format!("{}/{}", crate::files::site::FILES, &upload.id[4..])).await.expect(404);
}

#[tokio::test]
async fn an_icon_is_a_ready_avatar_and_stays_while_it_is_in_use() {
    let (stack, ana, agent) = start().await;
    let admin = stack.key("ana", &["--scopes", "org:write"]).await;
    let icon = |id: &str| json!({"appearance": {"icon": id}});
    let attachment = Upload::of(&agent, PNG, json!({"content_type": "image/png"})).await;
    let empty =
        Upload::announce(&agent, PNG, json!({"content_type": "image/png", "purpose": "avatar"})).await;
    for id in [&attachment.id, &empty.id, "med_1"] {
        let sent = agent.post("/v2/messages", draft(icon(id))).await;
        for refusal in
            [sent, admin.patch("/v2/org", icon(id)).await, ana.patch("/v2/recipients/me", icon(id)).await]
        {
            assert_eq!(refusal.problem(400, "invalid_request")["param"], "appearance.icon");
        }
    }

    let avatar = Upload::avatar(&agent, "default").await;
    for _ in 0..2 {
        admin.patch("/v2/projects/default", icon(&avatar.id)).await.expect(200);
    }
    let message = ask(&agent, json!({})).await;
    admin.patch("/v2/projects/default", json!({"appearance": {}})).await.expect(200);
    assert_eq!(current(&ana, &message).await["appearance"]["icon"], avatar.id);
    assert_eq!(bytes_of(&ana.get(&avatar.path).await.expect(200)).await, PNG);
    agent.delete(&path(&message, "")).await.expect(204);
    ana.get(&avatar.path).await.expect(404);
}

#[tokio::test]
async fn attaching_while_the_last_holder_is_erased_never_gives_a_dead_file() {
    let site = Storage::Folder.serve("").await;
    let agent = site.stack.key("ana", &[]).await;
    let elsewhere = site.stack.on_other_replica(&agent);
    let (mut sent, mut files) = (Vec::new(), 0);
    for _ in 0..30 {
        let upload = Upload::of(&agent, b"contested", json!({})).await;
        let holder = path(&ask(&agent, upload.attached()).await, "");
        let (answers, erased) =
            tokio::join!(join_all([upload.send(&elsewhere), upload.send(&agent)]), agent.delete(&holder));
        erased.expect(204);
        files += usize::from(answers.iter().any(|answer| answer.status != 400));
        sent.extend(
            answers.into_iter().filter(|answer| answer.status != 400).map(|answer| answer.expect(201)),
        );
    }
    eventually("the deletions", async || site.stored() == (0, files)).await;
    for message in sent {
        assert_eq!(bytes_of(&current(&agent, &message).await["attachments"][0]).await, b"contested");
    }
}
