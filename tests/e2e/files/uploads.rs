//! From pending to active, and what is refused on the way.

use futures_util::{StreamExt, future::join_all, stream};
use reqwest::{Body, Method};
use serde_json::{Value, json};

use super::site::{FILES, Storage, Upload, fetch, png, signed};
use crate::harness::Answer;

on_each_storage! {
    a_file_goes_up_comes_down_and_is_deleted,
    bytes_of_another_type_or_size_leave_the_file_pending,
    an_active_file_cannot_be_changed_through_its_upload_url,
    racing_puts_and_completions_settle_on_one_checked_content,
    a_download_is_never_a_page,
}

async fn a_file_goes_up_comes_down_and_is_deleted(storage: Storage) {
    let site = storage.serve("").await;
    // More than one part of a bucket's multipart upload.
    let (upload, bytes) = (site.create("Image/PNG; q=1").await, png(11 << 20));
    let pending = upload.describe().await.expect(200);
    assert_eq!((&pending["state"], &pending["sizeBytes"]), (&json!("pending"), &Value::Null));
    assert_eq!(pending["contentType"], "image/png");
    upload.put(&bytes).await.expect(200);
    upload.content().await.expect(404);

    let completed = upload.complete().await.expect(200);
    let reference = format!("user://files/{}", upload.id);
    assert_eq!(
        completed,
        json!({"fileId": upload.id, "ref": reference, "state": "active", "sizeBytes": bytes.len(), "caption": null})
    );
    assert_eq!(upload.complete().await.expect(200), completed);
    assert!(upload.bytes().await == bytes);
    assert_eq!(site.stored(), (0, 1));

    let url = upload.get_url().await;
    upload.delete().await.expect(204);
    upload.delete().await.expect(404);
    assert_eq!(fetch(&url).await.status(), 404);
    assert_eq!(site.stored(), (0, 0));
}

async fn bytes_of_another_type_or_size_leave_the_file_pending(storage: Storage) {
    let site = storage.serve("[files]\nmax_bytes = 1000\ncontent_types = ['image/png']").await;
    let upload = site.create("image/png").await;
    let refusal = async || upload.complete().await.expect(409)["detail"].as_str().unwrap().to_owned();
    assert!(refusal().await.contains("No whole upload"));

    // A bucket takes any size, so there it is completing that refuses.
    let too_large = upload.put(&png(1001)).await;
    match site.storage {
        Storage::Folder => assert_eq!(too_large.expect(413)["detail"], "A file has at most 1000 bytes."),
        Storage::S3(_) => assert_eq!(refusal().await, "A file has at most 1000 bytes."),
    }
    for (bytes, detail) in [
        (&b""[..], "The upload is empty."),
        (b"hello", "The bytes are of no accepted type. The accepted types are: image/png."),
        (
            b"GIF89a\x01\0\x01\0",
            "The bytes are of no accepted type; they look like image/gif. The accepted types are: image/png.",
        ),
    ] {
        upload.put(bytes).await.expect(200);
        assert_eq!(refusal().await, detail);
    }
    assert_eq!((upload.state().await, site.stored().1), (json!("pending"), 0));

    upload.put(&png(1000)).await.expect(200);
    assert_eq!(upload.complete().await.expect(200)["sizeBytes"], 1000);
}

async fn an_active_file_cannot_be_changed_through_its_upload_url(storage: Storage) {
    let site = storage.serve("").await;
    let upload = site.active("image/png", &png(100)).await;
    let late = upload.put(b"<html>").await;
    assert_eq!(late.status, if let Storage::Folder = site.storage { 409 } else { 200 });
    assert_eq!(upload.complete().await.expect(200)["sizeBytes"], 100);
    assert_eq!(upload.bytes().await, png(100));
}

async fn racing_puts_and_completions_settle_on_one_checked_content(storage: Storage) {
    let site = storage.serve("[files]\ncontent_types = ['image/png']").await;
    let elsewhere = site.stack.elsewhere(&site.ana.new_chat().await).member;
    for round in 1..=5 {
        let upload = site.create("image/png").await;
        upload.put(&png(100)).await.expect(200);
        let (upload, members) = (&upload, [&site.ana, &elsewhere]);
        let path = format!("{}/complete", upload.path);
        let completions = (0..8).map(|n| members[n % 2].post(&path, json!({})));
        let puts =
            (0..4).map(async |n| upload.put(&if n % 2 == 0 { png(200 + n) } else { b"<html>".into() }).await);
        let (completions, _) = tokio::join!(join_all(completions), join_all(puts));

        upload.put(&png(300)).await;
        let settled = upload.complete().await.expect(200);
        for answer in completions.into_iter().filter(|answer| answer.status != 409) {
            assert_eq!(answer.expect(200), settled);
        }
        assert_eq!(upload.bytes().await, png(settled["sizeBytes"].as_u64().unwrap() as usize));
        assert_eq!(site.stored().1, round);
    }
}

async fn a_download_is_never_a_page(storage: Storage) {
    let site = storage.serve("[files]\ncontent_types = ['image/png', 'image/svg+xml', 'text/html']").await;
    let page = b"<html><script>alert(1)</script></html>";
    let image = [&png(8)[..], page].concat();
    for (content_type, bytes, disposition) in [
        ("image/png", &image[..], "inline"),
        ("image/svg+xml", page, "attachment"),
        ("text/html", page, "attachment"),
    ] {
        let upload = site.create(content_type).await;
        let put = signed(Method::PUT, &upload.put_url).body(bytes.to_vec());
        Answer::to(put.header("content-type", "text/html").header("content-disposition", "inline"))
            .await
            .expect(200);
        upload.complete().await.expect(200);
        let download = fetch(&upload.get_url().await).await;
        let headers = download.headers();
        assert_eq!(headers["content-type"], content_type);
        assert_eq!(headers["content-disposition"], disposition);
        if let Storage::Folder = site.storage {
            assert_eq!(headers["x-content-type-options"], "nosniff");
            assert_eq!(headers["content-security-policy"], "sandbox; default-src 'none'");
        }
    }

    let named =
        Upload::declare(&site.ana, json!({"contentType": "image/png", "filename": "間取り.png"})).await;
    named.put(&image).await.expect(200);
    named.complete().await.expect(200);
    assert_eq!(
        fetch(&named.get_url().await).await.headers()["content-disposition"],
        "inline; filename*=UTF-8''%E9%96%93%E5%8F%96%E3%82%8A.png"
    );
}

#[tokio::test]
async fn images_documents_and_text_are_accepted_by_default_as_what_their_bytes_are() {
    let site = Storage::Folder.serve("").await;
    for (content_type, bytes) in [
        ("image/jpeg", &b"\xff\xd8\xff\xe0\0\x10JFIF\0"[..]),
        ("image/jpg", b"\xff\xd8\xff\xe1\0\x10Exif\0"),
        ("image/gif", b"GIF89a\x01\0\x01\0"),
        ("image/webp", b"RIFF\x1a\0\0\0WEBPVP8L"),
    ] {
        assert_eq!(site.active(content_type, bytes).await.bytes().await, bytes);
    }
    for (declared, bytes, found) in [
        ("application/octet-stream", &b"%PDF-1.7\n"[..], "application/pdf"),
        ("image/jpeg", &png(9), "image/png"),
        ("text/csv", b"name,rent\n", "text/csv"),
    ] {
        assert_eq!(site.active(declared, bytes).await.describe().await.expect(200)["contentType"], found);
    }
    let archive = site.create("application/zip").await;
    archive.put(b"PK\x03\x04\x14\0\0\0").await.expect(200);
    archive.complete().await.expect(409);
    let refusal = site.ana.post(FILES, json!({"contentType": "image/png\r\nx: y"})).await.expect(422);
    assert_eq!(refusal["detail"][0]["loc"], json!(["body", "contentType"]));
}

#[tokio::test]
async fn configured_types_are_checked_as_people_save_them() {
    const DOCX: &str = "application/vnd.openxmlformats-officedocument.wordprocessingml.document";
    let types = format!("['Text/CSV', 'application/pdf', 'application/octet-stream', '{DOCX}']");
    let site = Storage::Folder.serve(&format!("[files]\ncontent_types = {types}")).await;
    for (content_type, bytes, status) in [
        ("text/csv; charset=utf-8", &b"\xef\xbb\xbfname\r\nZo\xc3\xab\r\n\r\n"[..], 200),
        ("text/csv", b"name\r\nZo\xeb\r\n", 200),
        ("text/csv", b"\xff\xfen\0a\0m\0e\0", 200),
        // It starts as a bitmap does.
        ("text/csv", b"BMW,2019\n", 200),
        ("text/csv", &png(100), 409),
        ("application/pdf", b"%PDF-1.7\n", 200),
        ("application/pdf", b"\0\x01", 409),
        (DOCX, b"PK\x03\x04\x14\0\0\0", 200),
        (DOCX, &png(100), 409),
        ("application/octet-stream", b"\0\x01", 200),
    ] {
        let upload = site.create(content_type).await;
        upload.put(bytes).await.expect(200);
        assert_eq!(upload.complete().await.status, status, "{content_type} {bytes:?}");
    }
}

#[tokio::test]
async fn an_upload_of_unknown_length_is_stopped_at_the_limit() {
    let site = Storage::Folder.serve("[files]\nmax_bytes = 300_000").await;
    let upload = site.create("image/png").await;
    let chunks = |count| stream::repeat(png(100_000)).take(count).map(std::io::Result::Ok);
    let put = |body| Answer::to(signed(Method::PUT, &upload.put_url).body(body));
    // This body never ends, so the refusal cannot have waited for its end.
    put(Body::wrap_stream(chunks(4).chain(stream::pending()))).await.expect(413);
    upload.complete().await.expect(409);
    put(Body::wrap_stream(chunks(3))).await.expect(200);
    assert_eq!(upload.complete().await.expect(200)["sizeBytes"], 300_000);
}

#[tokio::test]
async fn racing_uploads_do_not_pass_the_limit_on_files() {
    let site = Storage::Folder.serve("[files]\nmax_per_member = 3").await;
    let answers = join_all((0..12).map(|_| site.ana.post(FILES, json!({"contentType": "image/png"})))).await;
    let (made, refused): (Vec<_>, Vec<_>) = answers.into_iter().partition(|answer| answer.status == 201);
    assert_eq!(made.len(), 3);
    for refusal in refused {
        assert_eq!(refusal.expect(409)["detail"], "A member has at most 3 files. Delete some first.");
    }
    Upload::create(&site.stack.member("ben").await, "image/png").await;
    site.ana.delete(&format!("{FILES}/{}", made[0].body["fileId"].as_str().unwrap())).await.expect(204);
    site.create("image/png").await;
}
