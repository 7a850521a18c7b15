//! A port's connections, over a pipe in memory.

use std::convert::Infallible;

use axum::{Extension, body::Body, routing::get};
use futures_util::{FutureExt, stream};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, DuplexStream, duplex},
    sync::mpsc,
};

use super::*;

/// Sends a request for a long-lived response, whose chunks the test supplies.
async fn connect(request: &str, pipe_bytes: usize) -> (DuplexStream, mpsc::Sender<&'static str>) {
    let (sender, chunks) = mpsc::channel(8);
    let chunks = Arc::new(Mutex::new(Some(chunks)));
    let respond = async move || {
        let mut chunks = chunks.lock().take().unwrap();
        let chunks =
            stream::poll_fn(move |task| chunks.poll_recv(task).map(|it| it.map(Ok::<_, Infallible>)));
        (Extension(LongLived), Body::from_stream(chunks))
    };
    let routes = Router::new().route("/", get(respond)).route("/short", get("short"));
    let (port, (mut client, server)) = (Port::new(routes, CancellationToken::new()), duplex(pipe_bytes));
    tokio::spawn(async move { port.serve_http(server).await });
    client.write_all(request.as_bytes()).await.unwrap();
    (client, sender)
}

async fn response_to(request: &str, pipe_bytes: usize) -> String {
    let (mut client, sender) = connect(request, pipe_bytes).await;
    for chunk in ["one", "", "sixteen letters."] {
        sender.send(chunk).await.unwrap();
    }
    drop(sender);
    let mut response = String::new();
    client.read_to_string(&mut response).await.unwrap();
    response
}

#[tokio::test]
async fn a_long_lived_response_is_whole_however_slowly_its_head_is_taken() {
    for pipe_bytes in [1, 4096] {
        let response = response_to("GET / HTTP/1.1\r\n\r\n", pipe_bytes).await;
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        assert!(head.contains("connection: close") && head.contains("transfer-encoding: chunked"), "{head}");
        assert_eq!(body, "3\r\none\r\n10\r\nsixteen letters.\r\n0\r\n\r\n");
    }
}

#[tokio::test]
async fn a_long_lived_response_follows_earlier_ones_and_ends_the_connection() {
    let short = "GET /short HTTP/1.1\r\n\r\n";
    let response = response_to(&format!("{short}GET / HTTP/1.1\r\n\r\n{short}"), 4096).await;
    assert_eq!(response.matches("200 OK").count(), 2);
    assert!(response.contains("\r\n\r\nshortHTTP/1.1") && response.ends_with("letters.\r\n0\r\n\r\n"));
}

#[tokio::test]
async fn an_old_client_gets_no_chunks() {
    assert!(response_to("GET / HTTP/1.0\r\n\r\n", 4096).await.ends_with("\r\n\r\nonesixteen letters."));
}

#[tokio::test]
async fn a_client_that_goes_ends_an_idle_response() {
    let (mut client, sender) = connect("GET / HTTP/1.1\r\n\r\n", 4096).await;
    client.read_u8().await.unwrap();
    drop(client);
    sender.closed().await;
}

#[tokio::test]
async fn flushes_in_one_turn_share_a_write() {
    let (mut client, server) = duplex(4096);
    let (mut server, mut read) = (Coalescing::new(server), [0; 16]);
    for message in [b"one", b"two"] {
        server.write_all(message).await.unwrap();
        server.flush().await.unwrap();
    }
    assert!(client.read(&mut read).now_or_never().is_none());

    for _ in 0..2 {
        tokio::task::yield_now().await;
    }
    server.flush().await.unwrap();
    assert_eq!(client.read(&mut read).await.unwrap(), 6);
    server.write_all(b"end").await.unwrap();
    server.shutdown().await.unwrap();
    assert_eq!(client.read(&mut read).await.unwrap(), 3);
}
