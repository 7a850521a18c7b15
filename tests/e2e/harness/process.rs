//! Child processes that can be killed, paused and started again.

use std::{
    fs::File,
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
    sync::atomic::{AtomicU32, Ordering},
    time::Instant,
};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};
use tempfile::TempDir;

use super::{DEADLINE, POLL_GAP, eventually, in_time};

const BINARY: &str = env!("CARGO_BIN_EXE_liaison");
/// Reading the system's authorities takes a debug build longer than the rest of its start.
const NO_AUTHORITY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/rig/no-authority.pem");

/// The binary, with none of the developer's own settings.
pub fn liaison(folder: &Path) -> Command {
    let mut command = Command::new(BINARY);
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("LIAISON_")) {
        command.env_remove(name);
    }
    command.current_dir(folder).env("NO_PROXY", "127.0.0.1");
    command.env("SSL_CERT_FILE", NO_AUTHORITY).env_remove("SSL_CERT_DIR");
    command
}

/// What `serve` says as it refuses to start with this file and these flags. It binds none of the default ports.
pub async fn refusal_to_serve(config: &str, flags: &[&str]) -> String {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("liaison.toml"), config).unwrap();
    let mut serve = tokio::process::Command::from(liaison(folder.path()));
    serve.args(["serve", "--config=liaison.toml", "--listen=127.0.0.1:0", "--grpc-listen=127.0.0.1:0"]);
    let output = in_time("a refusal", serve.args(flags).kill_on_drop(true).output()).await.unwrap();
    let complaint = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2), "{config} {flags:?}: {complaint}");
    assert_eq!(String::from_utf8(output.stdout).unwrap(), "", "the complaint must be all that it says");
    complaint
}

/// A port below the range that the kernel gives to outgoing connections, so it stays free across a restart.
pub fn free_port() -> u16 {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    let next = || {
        12_000
            + (std::process::id().wrapping_mul(997).wrapping_add(TAKEN.fetch_add(1, Ordering::Relaxed))
                % 20_000) as u16
    };
    std::iter::repeat_with(next).find(|port| !is_open(*port)).unwrap()
}

/// Waits out a listener that was dropped. A child that any test is starting holds a copy of it until `exec`.
pub fn port_closes(port: u16) {
    let began = Instant::now();
    while is_open(port) {
        assert!(began.elapsed() < DEADLINE, "timed out waiting for port {port} to close");
        std::thread::sleep(POLL_GAP);
    }
}

fn is_open(port: u16) -> bool {
    std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()
}

pub struct Process {
    command: Command,
    child: Child,
    log: PathBuf,
    /// How much of the log came before the last restart.
    earlier_bytes: usize,
    /// How it is ended when the test is over.
    last_signal: Signal,
}

impl Process {
    /// Both of its outputs go to `log`.
    pub fn start(mut command: Command, log: PathBuf) -> Self {
        let file = File::options().create(true).append(true).open(&log).unwrap();
        command.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file);
        let child =
            command.spawn().unwrap_or_else(|error| panic!("cannot run {:?}: {error}", command.get_program()));
        Self { command, child, log, earlier_bytes: 0, last_signal: Signal::KILL }
    }

    /// For servers whose children would outlive a SIGKILL.
    pub fn ended_by(mut self, signal: Signal) -> Self {
        self.last_signal = signal;
        self
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.log).unwrap_or_default()).into()
    }

    pub fn log_since_start(&self) -> String {
        self.log().split_off(self.earlier_bytes)
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: Signal) {
        let pid = Pid::from_child(&self.child);
        kill_process(pid, signal).unwrap();
        // Its threads run on until one of them has taken the signal.
        if signal == Signal::STOP {
            waitid(WaitId::Pid(pid), WaitIdOptions::STOPPED).unwrap();
        }
    }

    pub fn kill(&mut self) {
        if self.child.try_wait().unwrap().is_none() {
            self.signal(self.last_signal);
            self.signal(Signal::CONT);
            self.child.wait().unwrap();
        }
    }

    pub async fn exit(&mut self) -> ExitStatus {
        eventually("the process to exit", async || self.child.try_wait().unwrap().is_some()).await;
        self.child.wait().unwrap()
    }

    pub fn restart(&mut self) {
        self.kill();
        self.earlier_bytes = self.log().len();
        self.child = self.command.spawn().unwrap();
    }

    /// An open port does not show that a server is up. Where that matters, use `becomes_ready`.
    pub async fn listens_on(&mut self, port: u16) {
        eventually("a port to open", async || {
            assert!(self.child.try_wait().unwrap().is_none(), "the process has exited");
            tokio::net::TcpStream::connect(("127.0.0.1", port)).await.is_ok()
        })
        .await;
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let log = self.log();
            let last: Vec<_> = log.lines().rev().take(15).collect();
            eprintln!("--- {}", self.log.display());
            last.iter().rev().for_each(|line| eprintln!("{line}"));
        }
    }
}
