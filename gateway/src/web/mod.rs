//! The chat, the inbox and the API reference. They are static files in the binary, and use only the public API.

mod markdown;

use std::sync::LazyLock;

use axum::{
    extract::{Path, State},
    http::{
        HeaderMap, HeaderName, Method, StatusCode,
        header::{
            CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, ETAG, IF_NONE_MATCH, REFERRER_POLICY,
            X_CONTENT_TYPE_OPTIONS,
        },
    },
    response::{IntoResponse, Response},
};
use include_dir::{Dir, DirEntry, include_dir};
use liaison_proto::files::GetStorageOriginRequest;
use liaison_types::hash;

use crate::{Shared, assistant::Problem, openapi::Api};

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/web");
/// One for all the files, so that a browser never mixes those of two releases.
static VERSION: LazyLock<String> = LazyLock::new(|| hash::hex(&hash::of_parts(contents(&FILES))[..8]));
/// It names its scripts and styles under `/web/@VERSION/`. A browser keeps those, and loads a page again with one request.
static DOCUMENT: LazyLock<String> =
    LazyLock::new(|| include_str!("../../web/index.html").replace("@VERSION", &format!("@{}", *VERSION)));
const REVALIDATE: &str = "no-cache";
const KEEP: &str = "max-age=31536000, immutable";

/// The one document decides in the browser which of these it is.
const PAGES: [&str; 8] =
    ["/", "/chat/{kind}", "/chat/{kind}/{id}", "/inbox", "/inbox/{id}", "/answer/{id}", "/settings", "/docs"];

pub fn routes(api: &mut Api) {
    api.group("Markdown", "The server's parser, for a client that shows documents.");
    let path = "/api/v1/assistant/{assistant_kind}/markdown";
    api.add(Method::POST, path, "parseMarkdown_v1", "Convert Markdown to blocks", markdown::parse);
    for path in PAGES {
        api.add_alias(Method::GET, path, page);
    }
    api.add_alias(Method::GET, "/web/{*path}", asset);
}

async fn page(State(gateway): State<Shared>) -> Response {
    // Uploads go straight to a bucket, if there is one. While the files service is down, all else still works.
    let asked = gateway.storage_origin.get_or_try_init(async || {
        gateway
            .files()
            .get_storage_origin(GetStorageOriginRequest {})
            .await
            .map(|found| found.into_inner().origin)
    });
    let storage = asked.await.ok().cloned().flatten().unwrap_or_default();
    let headers = headers_of("index.html", REVALIDATE);
    ([(CONTENT_SECURITY_POLICY, policy(&storage))], headers, DOCUMENT.as_str()).into_response()
}

async fn asset(Path(path): Path<String>, headers: HeaderMap) -> Result<Response, Problem> {
    // During an upgrade, another replica's document can name another version. What this one has is not kept as that.
    let (path, caching) = match path.strip_prefix('@').and_then(|rest| rest.split_once('/')) {
        Some((version, path)) => (path, if version == *VERSION { KEEP } else { REVALIDATE }),
        None => (path.as_str(), REVALIDATE),
    };
    let file =
        FILES.get_file(path).ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "There is no such route."))?;
    let tag = format!("\"{}\"", *VERSION);
    if headers.get(IF_NONE_MATCH).is_some_and(|held| held.as_bytes().ends_with(tag.as_bytes())) {
        return Ok(StatusCode::NOT_MODIFIED.into_response());
    }
    let own = [
        (ETAG, tag),
        (CONTENT_SECURITY_POLICY, policy("")),
        (HeaderName::from_static("service-worker-allowed"), "/".into()),
    ];
    Ok((own, headers_of(path, caching), file.contents()).into_response())
}

fn headers_of(path: &str, caching: &'static str) -> [(HeaderName, &'static str); 4] {
    let media_type = match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("json") => "application/json",
        Some("svg") => "image/svg+xml",
        Some("png") => "image/png",
        Some("woff2") => "font/woff2",
        Some("txt") => "text/plain; charset=utf-8",
        _ => "application/octet-stream",
    };
    [
        (CONTENT_TYPE, media_type),
        (CACHE_CONTROL, caching),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "no-referrer"),
    ]
}

/// No inline code, no other host, no framing, and no way for a script to turn text into markup.
fn policy(storage: &str) -> String {
    format!(
        "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; manifest-src 'self'; \
         worker-src 'self'; img-src 'self' {storage}; connect-src 'self' {storage}; base-uri 'none'; \
         form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types worker"
    )
}

fn contents(folder: &'static Dir) -> Vec<&'static [u8]> {
    let of = |entry: &'static DirEntry| match entry {
        DirEntry::Dir(folder) => contents(folder),
        DirEntry::File(file) => vec![file.contents()],
    };
    folder.entries().iter().flat_map(of).collect()
}
