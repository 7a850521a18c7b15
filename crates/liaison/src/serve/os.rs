//! What the server asks of the operating system. It runs on if a request is refused.

/// Each stream is an open file, and a shell often starts a program with room for only 1,024.
pub fn raise_open_file_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource::Nofile, Rlimit, getrlimit, setrlimit};
        let maximum = getrlimit(Nofile).maximum;
        let _stays_if_refused = setrlimit(Nofile, Rlimit { current: maximum, maximum });
    }
}

/// Makes a write past the limit on a file's size fail as it would on a full disk. By default it ends the process.
pub fn survive_file_size_limit() {
    #[cfg(unix)]
    let _stays_once_dropped = tokio::signal::unix::signal(rustix::process::Signal::XFSZ.as_raw().into());
}

/// On Linux, a process can read the environment and memory of another of the same user, through `/proc`. This
/// stops that, so that an MCP command cannot read the secrets that it was not passed. It also turns off core dumps.
pub fn hide_from_children() {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{DumpableBehavior, set_dumpable_behavior};
        if let Err(error) = set_dumpable_behavior(DumpableBehavior::NotDumpable) {
            tracing::warn!(%error, "MCP commands may be able to read this process's environment");
        }
    }
}
