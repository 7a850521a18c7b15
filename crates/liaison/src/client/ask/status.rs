//! What `ask` says on standard error while it works.

use std::{
    convert::Infallible,
    io::{IsTerminal, Write, stderr},
    time::Duration,
};

use console::{Term, truncate_str};
use tokio::time::{Instant, sleep};

const CLEAR_LINE: &str = "\r\x1b[K";

fn can_redraw() -> bool {
    stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

/// A closed standard error is no reason to lose an answer, so a failure to write is ignored.
fn write(text: &str) {
    let _ = write!(stderr(), "{}{text}", if can_redraw() { CLEAR_LINE } else { "" });
}

/// A line that stays. A countdown goes on below it.
pub fn note(text: &str) {
    write(&format!("{text}\n"));
}

/// On a terminal, shows the time left until it is dropped.
pub async fn countdown(deadline: Instant) -> Infallible {
    struct Erase;
    impl Drop for Erase {
        fn drop(&mut self) {
            write("");
        }
    }

    if !can_redraw() {
        return std::future::pending().await;
    }
    let _erase = Erase;
    loop {
        let left = deadline.saturating_duration_since(Instant::now());
        // A line that wrapped could not be redrawn.
        let width = usize::from(Term::stderr().size().1).saturating_sub(1);
        write(&truncate_str(&format!("Waiting for an answer: {} left", time(left)), width, ""));
        sleep(Duration::from_millis(left.subsec_millis().into()).max(Duration::from_millis(100))).await;
    }
}

/// In its two largest units, rounded up to a second.
pub fn time(time: Duration) -> String {
    match time.as_secs() + u64::from(time.subsec_millis() > 0) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        seconds @ ..86_400 => format!("{}h {:02}m", seconds / 3600, seconds % 3600 / 60),
        seconds => format!("{}d {}h", seconds / 86_400, seconds % 86_400 / 3600),
    }
}
