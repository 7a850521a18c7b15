//! A running Liaison: one process on SQLite, or replicas of each service on PostgreSQL and Redis.

use std::{path::Path, process::Command};

use tempfile::TempDir;

use super::{
    Chat, Member, Metrics, Model, Process, eventually, free_port, liaison,
    servers::{Postgres, Redis},
};

const SERVICES: [&str; 8] =
    ["identity", "artifact", "files", "ask", "conversation", "streaming", "assistant", "gateway"];
const SECRETS: [(&str, &str); 2] = [
    ("LIAISON_GATEWAY_SECRET", "the-secret-of-this-stack's-gateways"),
    ("LIAISON_WORKER_SECRET", "the-secret-of-this-stack's-workers"),
];
/// For the gateway and the worker, when they run apart. No folder can be made at this path.
const NO_STORES: [(&str, &str); 3] =
    [("LIAISON_DATABASE_URL", ""), ("LIAISON_REDIS_URL", ""), ("LIAISON_DATA_DIR", "/dev/null/data")];
const TOOLS_OFFERED: &str = "an MCP server's tools are on offer";

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// One process on SQLite.
    Embedded,
    /// Two processes on PostgreSQL and Redis, each with every service.
    Replicas,
    /// On PostgreSQL and Redis, with two processes for each service. It takes three times as long to start.
    Cluster,
}

impl Mode {
    fn chosen() -> Self {
        match std::env::var("LIAISON_TEST_MODE").as_deref() {
            Ok("embedded") | Err(_) => Self::Embedded,
            Ok("replicas") => Self::Replicas,
            Ok("cluster") => Self::Cluster,
            Ok(other) => panic!("LIAISON_TEST_MODE is embedded, replicas or cluster, not {other}"),
        }
    }
}

pub struct Node {
    /// `all`, or the one service that it runs.
    pub service: &'static str,
    pub process: Process,
    pub grpc_port: u16,
    /// How many MCP servers it connects to, which is none unless it runs the worker.
    tool_servers: usize,
}

impl Node {
    /// Waits for one of these log lines about each of its MCP servers.
    async fn says_of_each_server(&self, lines: &[&str]) {
        eventually("a worker to try its MCP servers", async || {
            let log = self.process.log_since_start();
            lines.iter().flat_map(|line| log.matches(line)).count() >= self.tool_servers
        })
        .await;
    }

    /// A worker takes turns after two seconds even if its tools are still being listed, so this waits for those too.
    async fn started(&mut self) {
        self.process.listens_on(self.grpc_port).await;
        self.says_of_each_server(&[TOOLS_OFFERED, "an MCP server is out of reach"]).await;
    }
}

/// The assistant `default` answers with the scripted model, and `demo` with none.
pub struct Stack {
    pub model: Model,
    pub nodes: Vec<Node>,
    /// The URL of each replica's gateway.
    gateways: Vec<String>,
    pub postgres: Option<Postgres>,
    pub redis: Option<Redis>,
    variables: Vec<(String, String)>,
    tool_servers: usize,
    folder: TempDir,
}

pub struct Builder {
    mode: Mode,
    lease_seconds: u32,
    settings: String,
    assistant: String,
    own_worker: bool,
    variables: Vec<(String, String)>,
}

impl Builder {
    /// On PostgreSQL and Redis, whatever the mode.
    pub fn cluster(self) -> Self {
        Self { mode: Mode::Cluster, ..self }
    }

    /// In one process on SQLite, whatever the mode.
    pub fn embedded(self) -> Self {
        Self { mode: Mode::Embedded, ..self }
    }

    /// For tests that wait for a lease to run out. Others get one that a busy machine will not miss.
    pub fn short_lease(self) -> Self {
        self.lease(3)
    }

    pub fn lease(self, lease_seconds: u32) -> Self {
        Self { lease_seconds, ..self }
    }

    /// TOML for the top level of the file.
    pub fn settings(self, toml: &str) -> Self {
        Self { settings: toml.into(), ..self }
    }

    /// TOML for `[assistant.default]`.
    pub fn assistant(self, toml: &str) -> Self {
        Self { assistant: toml.into(), ..self }
    }

    pub fn variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Starts no worker, so that the test can start its own, or be one.
    pub fn without_worker(self) -> Self {
        Self { own_worker: false, ..self }
    }

    pub async fn start(self) -> Stack {
        let (folder, model) = (TempDir::new().unwrap(), Model::start().await);
        let (mut postgres, mut redis, mut stores) = (None, None, String::new());
        if self.mode != Mode::Embedded {
            let database = &postgres.insert(Postgres::start().await).url;
            let port = redis.insert(Redis::start(folder.path()).await).port;
            stores = format!("database_url = '{database}'\nredis_url = 'redis://127.0.0.1:{port}'");
        }
        let Self { lease_seconds, settings, assistant, .. } = &self;
        let scheme = if settings.contains("grpc_tls_cert") { "https" } else { "http" };
        let config = format!(
            "{stores}\nturn_lease_seconds = {lease_seconds}\nshutdown_grace_seconds = 0\nlog_level = 'debug'\n{settings}
             [assistant.default]\naliases = ['trademe']\nurl = '{}'\nmodel = 'scripted'\n{assistant}
             [assistant.demo]\nagent = 'demo'",
            model.url
        );
        std::fs::write(folder.path().join("liaison.toml"), config).unwrap();

        let mut stack = Stack {
            model,
            nodes: Vec::new(),
            gateways: Vec::new(),
            postgres,
            redis,
            tool_servers: assistant.matches("[assistant.default.mcp.").count(),
            variables: self.variables,
            folder,
        };
        let services: Vec<_> =
            SERVICES.into_iter().filter(|name| self.own_worker || *name != "assistant").collect();
        for _ in 0..if self.mode == Mode::Embedded { 1 } else { 2 } {
            let listen = format!("127.0.0.1:{}", free_port());
            stack.gateways.push(format!("http://{listen}"));
            let mut args = vec!["--listen".to_owned(), listen];
            if self.mode == Mode::Cluster {
                for service in &services {
                    let port = stack.spawn(service, service, &args).grpc_port;
                    args.extend(["--peer".into(), format!("{service}={scheme}://127.0.0.1:{port}")]);
                }
            } else {
                stack.spawn("all", &services.join(","), &args);
            }
        }
        stack.ready().await;
        stack
    }
}

impl Stack {
    pub fn with() -> Builder {
        let (settings, assistant, variables) = Default::default();
        Builder { mode: Mode::chosen(), lease_seconds: 30, settings, assistant, own_worker: true, variables }
    }

    pub async fn start() -> Self {
        Self::with().start().await
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The database of an embedded stack.
    pub fn sqlite(&self) -> rusqlite::Connection {
        let file = self.folder().join("liaison-data/liaison.db");
        rusqlite::Connection::open_with_flags(file, rusqlite::OpenFlags::SQLITE_OPEN_READ_WRITE).unwrap()
    }

    /// The binary, set up to find this stack's configuration and data.
    pub fn command(&self) -> Command {
        let mut command = liaison(self.folder());
        command.env("LIAISON_CONFIG", "liaison.toml").env("LIAISON_URL", self.url());
        command.env("TEST_API_KEY", "secret-of-the-model").envs(SECRETS).envs(self.variables.clone());
        command
    }

    fn spawn(&mut self, service: &'static str, only: &str, args: &[String]) -> &mut Node {
        let (mut command, grpc_port) = (self.command(), free_port());
        command
            .args(["serve", "--only", only, "--grpc-listen", &format!("127.0.0.1:{grpc_port}")])
            .args(args);
        if only.split(',').all(|service| ["gateway", "assistant"].contains(&service)) {
            command.envs(NO_STORES);
        }
        let process =
            Process::start(command, self.folder().join(format!("{}-{service}.log", self.nodes.len())));
        let tool_servers = if only.contains("assistant") { self.tool_servers } else { 0 };
        self.nodes.push_mut(Node { service, process, grpc_port, tool_servers })
    }

    /// Starts one more process, and returns its place among the nodes.
    pub async fn add(&mut self, service: &'static str, only: &str, args: &[String]) -> usize {
        self.spawn(service, only, args).started().await;
        self.nodes.len() - 1
    }

    /// Starts a worker as a process of its own, and returns its place among the nodes.
    pub async fn add_worker(&mut self) -> usize {
        self.add_worker_of(&format!("http://{}", self.grpc("conversation"))).await
    }

    /// The same, with the conversation service at this URL.
    pub async fn add_worker_of(&mut self, conversation: &str) -> usize {
        let peer = format!("conversation={conversation}");
        self.add("assistant", "assistant", &["--peer".into(), peer]).await
    }

    pub async fn ready(&mut self) {
        for node in &mut self.nodes {
            node.started().await;
        }
        for url in &self.gateways {
            eventually("readiness", async || Member::anonymous(url).get("/ready").await.status == 200).await;
        }
    }

    /// Waits until every worker has reached its MCP servers. Each tries on a schedule of its own.
    pub async fn offers_tools(&self) {
        for node in &self.nodes {
            node.says_of_each_server(&[TOOLS_OFFERED]).await;
        }
    }

    /// Kills every process of Liaison. The stores go on.
    pub fn kill(&mut self) {
        self.nodes.iter_mut().for_each(|node| node.process.kill());
    }

    pub async fn restart(&mut self) {
        self.kill();
        self.nodes.iter_mut().for_each(|node| node.process.restart());
        self.ready().await;
    }

    pub fn url(&self) -> &str {
        &self.gateways[0]
    }

    /// The address at which the first replica of a service serves gRPC.
    pub fn grpc(&self, service: &str) -> String {
        let node = self.nodes.iter().find(|node| node.service == service || node.service == "all").unwrap();
        format!("127.0.0.1:{}", node.grpc_port)
    }

    pub async fn metrics(&self) -> Metrics {
        Metrics::of(self.nodes.iter().map(|node| node.grpc_port)).await
    }

    pub fn logs(&self) -> String {
        self.nodes.iter().map(|node| node.process.log()).collect()
    }

    /// Runs a command that must succeed, and returns what it printed.
    pub async fn run(&self, args: &[&str]) -> String {
        let output = tokio::process::Command::from(self.command()).args(args).output().await.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim_end().into()
    }

    /// Runs `liaison token create` with these arguments.
    pub async fn token(&self, args: &[&str]) -> String {
        self.run(&[&["token", "create"], args].concat()).await
    }

    /// A client with a new API key whose default recipient is `member`.
    pub async fn key(&self, member: &str, flags: &[&str]) -> Member {
        Member::new(
            self.url(),
            "",
            &self.run(&[&["key", "create", "--default-to", member], flags].concat()).await,
        )
    }

    /// The same client through the second replica of every service. Embedded, there is only the one.
    pub fn on_other_replica(&self, client: &Member) -> Member {
        Member::new(self.gateways.last().unwrap(), &client.name, &client.token)
    }

    pub async fn member(&self, name: &str) -> Member {
        Member::new(self.url(), name, &self.token(&[name]).await)
    }

    pub async fn chat_as(&self, name: &str) -> Chat {
        self.member(name).await.new_chat().await
    }

    /// The same chat through the second replica of every service. Embedded, there is only the one.
    pub fn elsewhere(&self, chat: &Chat) -> Chat {
        chat.through(self.gateways.last().unwrap())
    }
}
