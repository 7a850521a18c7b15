//! PostgreSQL, Redis, MinIO and nginx, each on a free port with a folder of its own. A missing one fails the test.

use std::{
    os::unix::{
        fs::{MetadataExt, PermissionsExt},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use rustix::process::Signal;
use tempfile::TempDir;
use tokio_postgres::{Client, NoTls};

use super::{Authority, Process, becomes_ready, eventually, free_port};

/// PostgreSQL refuses to run as root, so then it runs as `nobody`.
const NOBODY: u32 = 65_534;

pub struct Postgres {
    pub process: Process,
    pub url: String,
    _folder: TempDir,
}

impl Postgres {
    pub async fn start() -> Self {
        Self::start_with(None).await
    }

    /// With an authority, it takes TLS and nothing else.
    pub async fn start_with(tls: Option<&Authority>) -> Self {
        let (folder, port) = (open_folder(), free_port());
        let data = folder.path().join("data");
        copy(empty_database(), &data);
        let mut server = as_postgres("postgres", folder.path());
        if let Some(authority) = tls {
            let (key, owner) = (data.join("server.key"), std::fs::metadata(&data).unwrap());
            std::fs::copy(authority.file("cert.pem"), data.join("server.crt")).unwrap();
            std::fs::copy(authority.file("key.pem"), &key).unwrap();
            std::fs::set_permissions(&key, PermissionsExt::from_mode(0o600)).unwrap();
            std::os::unix::fs::chown(&key, Some(owner.uid()), None).unwrap();
            std::fs::write(data.join("pg_hba.conf"), "hostssl all all 127.0.0.1/32 trust").unwrap();
            server.args(["-c", "ssl=on"]);
        }
        // The tests kill processes and never the machine, so nothing needs to reach the disk.
        server.args([
            "-F",
            "-h",
            "127.0.0.1",
            "-k",
            "",
            "-p",
            &port.to_string(),
            "-c",
            "max_connections=150",
        ]);
        let process = Process::start(server, folder.path().join("postgres.log")).ended_by(Signal::QUIT);
        let postgres =
            Self { process, url: format!("postgres://liaison@127.0.0.1:{port}/postgres"), _folder: folder };
        eventually("PostgreSQL", async || postgres.process.log().contains("ready to accept connections"))
            .await;
        postgres
    }

    pub async fn client(&self) -> Client {
        Self::connect(&self.url).await.unwrap()
    }

    pub async fn connect(url: &str) -> Result<Client, tokio_postgres::Error> {
        let (client, socket) = tokio_postgres::connect(url, NoTls).await?;
        tokio::spawn(socket);
        Ok(client)
    }
}

/// A program that works on `data` in the folder.
fn as_postgres(name: &str, folder: &Path) -> Command {
    let mut command = Command::new(postgres_program(name));
    if rustix::process::geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    command.current_dir(folder).arg("-D").arg(folder.join("data"));
    command
}

/// Made once for each run, since a copy takes a tenth of the time of `initdb`.
fn empty_database() -> &'static Path {
    static KEPT: LazyLock<PathBuf> = LazyLock::new(|| {
        let (folder, kept) = (open_folder(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("empty-database"));
        let mut initdb = as_postgres("initdb", folder.path());
        initdb.args(["--no-sync", "--auth=trust", "--username=liaison", "--encoding=UTF8", "--no-locale"]);
        let output = initdb.output().expect("cannot run initdb");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        // That of an earlier run, if there is one.
        let _ = std::fs::remove_dir_all(&kept);
        copy(&folder.path().join("data"), &kept);
        kept
    });
    &KEPT
}

/// It keeps owners and modes, which PostgreSQL checks.
fn copy(from: &Path, to: &Path) {
    assert!(Command::new("cp").arg("-a").args([from, to]).status().unwrap().success());
}

/// Debian keeps the server's programs off the PATH.
pub fn postgres_program(name: &str) -> PathBuf {
    let versions = std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    versions
        .map(|version| version.path().join("bin").join(name))
        .filter(|path| path.exists())
        .max()
        .unwrap_or(name.into())
}

fn open_folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    std::fs::set_permissions(folder.path(), PermissionsExt::from_mode(0o777)).unwrap();
    folder
}

pub struct Redis {
    pub process: Process,
    pub port: u16,
}

impl Redis {
    pub async fn start(folder: &Path) -> Self {
        Self::start_with(folder, None).await
    }

    /// With an authority, it takes TLS and nothing else.
    pub async fn start_with(folder: &Path, tls: Option<&Authority>) -> Self {
        let (mut command, port) = (Command::new("redis-server"), free_port());
        command.current_dir(folder).args(["--bind", "127.0.0.1", "--save", ""]);
        if let Some(authority) = tls {
            command.arg("--tls-cert-file").arg(authority.file("cert.pem"));
            command.arg("--tls-key-file").arg(authority.file("key.pem"));
            command.args(["--port", "0", "--tls-auth-clients", "no"]);
        }
        command.args([if tls.is_some() { "--tls-port" } else { "--port" }, &port.to_string()]);
        let mut process = Process::start(command, folder.join("redis.log"));
        process.listens_on(port).await;
        Self { process, port }
    }
}

/// An S3 server with one empty bucket.
pub struct Minio {
    pub process: Process,
    pub url: String,
    folder: TempDir,
}

impl Minio {
    pub const BUCKET: &str = "bucket";
    pub const USER: &str = "liaison";
    pub const PASSWORD: &str = "secret-of-the-bucket";

    pub async fn start() -> Self {
        let (folder, port) = (TempDir::new().unwrap(), free_port());
        std::fs::create_dir_all(folder.path().join("data").join(Self::BUCKET)).unwrap();
        let mut command = Command::new("minio");
        command.current_dir(folder.path()).env("HOME", folder.path());
        command.args(["server", "data", "--address", &format!("127.0.0.1:{port}")]);
        command.envs([("MINIO_ROOT_USER", Self::USER), ("MINIO_ROOT_PASSWORD", Self::PASSWORD)]);
        command.envs([("MINIO_UPDATE", "off"), ("MINIO_BROWSER", "off")]);
        let mut process = Process::start(command, folder.path().join("minio.log"));
        process.listens_on(port).await;
        let url = format!("http://127.0.0.1:{port}");
        // MinIO opens its port once to see that it is free, and closes it again, before it serves.
        becomes_ready(&format!("{url}/minio/health/cluster")).await;
        Self { process, url, folder }
    }

    /// Each object is a folder in here, named by its key.
    pub fn bucket(&self) -> PathBuf {
        self.folder.path().join("data").join(Self::BUCKET)
    }
}

/// A reverse proxy with nginx's default buffering, that compresses every type of response.
pub struct Nginx {
    pub url: String,
    _process: Process,
    _folder: TempDir,
}

impl Nginx {
    pub async fn before(upstream: &str) -> Self {
        let (folder, port) = (open_folder(), free_port());
        let config = format!(
            "daemon off; master_process off; pid nginx.pid; events {{}}
             http {{
                 access_log off; gzip on; gzip_types *; gzip_proxied any; gzip_min_length 1;
                 client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
                 server {{ listen 127.0.0.1:{port}; location / {{ proxy_pass {upstream}; }} }}
             }}"
        );
        std::fs::write(folder.path().join("nginx.conf"), config).unwrap();
        let mut command = Command::new("nginx");
        command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder.path());
        let mut process = Process::start(command, folder.path().join("nginx.log"));
        process.listens_on(port).await;
        Self { url: format!("http://127.0.0.1:{port}"), _process: process, _folder: folder }
    }
}
