//! A stack with its storage, and one member's side of an upload.

use std::path::PathBuf;

use liaison_proto::files::files_service_client::FilesServiceClient;
use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};
use tonic::{
    Request, Status,
    service::{Interceptor, interceptor::InterceptedService},
    transport::Channel,
};
use url::{Position, Url};

use crate::harness::{Answer, Member, Minio, Stack, in_time};

pub const FILES: &str = "/api/v1/assistant/default/files";

/// Bytes that start as a PNG does, and differ from one place to the next.
pub fn png(size: usize) -> Vec<u8> {
    b"\x89PNG\r\n\x1a\n".iter().copied().chain((0..251).cycle()).take(size).collect()
}

pub enum Storage {
    Folder,
    S3(Box<Minio>),
}

impl Storage {
    pub async fn s3() -> Self {
        Self::S3(Minio::start().await.into())
    }

    /// `settings` is TOML for the top level of the file, which may end with a `[files]` table.
    pub async fn serve(self, settings: &str) -> Site {
        let mut builder = Stack::with().settings(settings);
        if let Self::S3(minio) = &self {
            builder = builder
                .variable("LIAISON_STORAGE_URL", &format!("s3://{}/chat", Minio::BUCKET))
                .variable("AWS_ENDPOINT", &minio.url)
                .variable("AWS_ALLOW_HTTP", "true")
                .variable("AWS_ACCESS_KEY_ID", Minio::USER)
                .variable("AWS_SECRET_ACCESS_KEY", Minio::PASSWORD);
        }
        let stack = builder.start().await;
        Site { ana: stack.member("ana").await, stack, storage: self }
    }
}

pub struct Site {
    pub ana: Member,
    pub stack: Stack,
    pub storage: Storage,
}

impl Site {
    pub async fn create(&self, content_type: &str) -> Upload {
        Upload::create(&self.ana, content_type).await
    }

    pub async fn active(&self, content_type: &str, bytes: &[u8]) -> Upload {
        let upload = self.create(content_type).await;
        upload.put(bytes).await.expect(200);
        upload.complete().await.expect(200);
        upload
    }

    pub fn root(&self) -> PathBuf {
        match &self.storage {
            Storage::Folder => self.stack.folder().join("liaison-data/files"),
            Storage::S3(minio) => minio.bucket().join("chat"),
        }
    }

    /// How many uploads the storage holds, and how many checked objects.
    pub fn stored(&self) -> (usize, usize) {
        let count = |name| std::fs::read_dir(self.root().join(name)).map_or(0, Iterator::count);
        (count("liaison-uploads"), count("liaison-objects"))
    }

    /// Crashes, and comes back with this `[files]` table. Short times so never hurry a test's first steps.
    pub async fn restart_with(&mut self, files: &str) {
        let path = self.stack.folder().join("liaison.toml");
        let config = std::fs::read_to_string(&path).unwrap();
        std::fs::write(path, format!("{config}\n[files]\n{files}")).unwrap();
        self.stack.restart().await;
    }

    /// The gRPC service, called for Ana.
    pub async fn service(&self) -> FilesServiceClient<InterceptedService<Channel, impl Interceptor + use<>>> {
        let bearer = format!("Bearer {}", self.stack.token(&["--service"]).await);
        let channel = Channel::from_shared(format!("http://{}", self.stack.grpc("files"))).unwrap();
        FilesServiceClient::with_interceptor(channel.connect_lazy(), move |mut request: Request<()>| {
            request.metadata_mut().insert("authorization", bearer.parse().unwrap());
            request.metadata_mut().insert("liaison-member", "ana".parse().unwrap());
            Ok::<_, Status>(request)
        })
    }
}

/// A request to a signed URL, with no token.
pub fn signed(method: Method, url: &str) -> RequestBuilder {
    Member::anonymous(url).request(method, "")
}

pub async fn fetch(url: &str) -> Response {
    in_time("a download", signed(Method::GET, url).send()).await.unwrap()
}

pub struct Upload {
    member: Member,
    pub id: String,
    pub path: String,
    pub put_url: String,
}

impl Upload {
    pub async fn create(member: &Member, content_type: &str) -> Self {
        Self::declare(member, json!({"contentType": content_type})).await
    }

    pub async fn declare(member: &Member, body: serde_json::Value) -> Self {
        let created = member.post(FILES, body).await.expect(201);
        let text = |key: &str| created[key].as_str().unwrap().to_owned();
        let id = text("fileId");
        Self { member: member.clone(), path: format!("{FILES}/{id}"), id, put_url: text("putUrl") }
    }

    pub async fn put(&self, bytes: &[u8]) -> Answer {
        Answer::to(signed(Method::PUT, &self.put_url).body(bytes.to_vec())).await
    }

    /// Promises all of `bytes`, and sends the first half.
    pub async fn put_half(&self, bytes: &[u8]) -> HalfSent {
        let url = Url::parse(&self.put_url).unwrap();
        let (host, target) = (url.authority(), &url[Position::BeforePath..]);
        let head =
            format!("PUT {target} HTTP/1.1\r\nhost: {host}\r\ncontent-length: {}\r\n\r\n", bytes.len());
        let (first, rest) = bytes.split_at(bytes.len() / 2);
        let mut socket = TcpStream::connect(host).await.unwrap();
        in_time("half an upload", socket.write_all(&[head.as_bytes(), first].concat())).await.unwrap();
        HalfSent { socket, rest: rest.into() }
    }

    pub async fn complete(&self) -> Answer {
        self.member.post(&format!("{}/complete", self.path), json!({})).await
    }

    pub async fn describe(&self) -> Answer {
        self.member.get(&self.path).await
    }

    pub async fn state(&self) -> Value {
        self.describe().await.expect(200)["state"].take()
    }

    pub async fn content(&self) -> Answer {
        self.member.get(&format!("{}/content", self.path)).await
    }

    pub async fn get_url(&self) -> String {
        self.content().await.expect(200)["getUrl"].as_str().unwrap().into()
    }

    pub async fn bytes(&self) -> Vec<u8> {
        fetch(&self.get_url().await).await.error_for_status().unwrap().bytes().await.unwrap().into()
    }

    pub async fn delete(&self) -> Answer {
        self.member.delete(&self.path).await
    }
}

/// Dropping it cuts the connection.
pub struct HalfSent {
    socket: TcpStream,
    rest: Vec<u8>,
}

impl HalfSent {
    /// Sends the rest, and returns the status.
    pub async fn finish(mut self) -> u16 {
        let mut line = String::new();
        in_time("the rest of an upload", self.socket.write_all(&self.rest)).await.unwrap();
        in_time("a response", BufReader::new(self.socket).read_line(&mut line)).await.unwrap();
        line.split(' ').nth(1).unwrap().parse().unwrap()
    }
}
