//! A full disk and a silent database show in readiness, and heal by themselves.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use tokio::net::{TcpListener, TcpStream};

use crate::harness::{Member, Postgres, Stack, Step, eventually};

async fn readiness_becomes(stack: &Stack, status: u16) {
    let probe = Member::anonymous(stack.url());
    eventually("readiness to change", async || probe.get("/ready").await.status == status).await;
}

/// A limit on the size of its files makes every write of the process fail, and needs no privilege.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_full_disk_shows_in_readiness_leaves_reads_working_and_heals() {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};
    let stack = Stack::with().embedded().start().await;
    stack.model.on("hello", [Step::text("Hi."), Step::finish()]);
    let chat = stack.chat_as("ana").await;
    chat.ask("hello").await;
    // This one's first request needs the rate limiter, which has nowhere to keep its count.
    let newcomer = stack.member("ben").await;
    let limit_files_to = |current| {
        let process = Pid::from_raw(stack.nodes[0].process.id() as i32);
        prlimit(process, Resource::Fsize, Rlimit { current, maximum: None }).unwrap();
    };

    limit_files_to(Some(0));
    chat.member.post(Member::CONVERSATIONS, serde_json::json!({})).await.expect(503);
    readiness_becomes(&stack, 503).await;
    assert_eq!(chat.texts().await, ["hello", "Hi."]);
    newcomer.get(Member::CONVERSATIONS).await.expect(200);

    limit_files_to(None);
    readiness_becomes(&stack, 200).await;
    chat.ask("hello").await;
    assert_eq!(chat.texts().await.len(), 4);
}

/// Passes bytes on while `era` is even. A connection that has seen it change stays open, and silent for good.
async fn silencing_proxy(target: String, era: Arc<AtomicUsize>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let (target, era) = (target.clone(), era.clone());
            tokio::spawn(async move {
                let (born, mut server) = (era.load(SeqCst), TcpStream::connect(target).await.unwrap());
                let mut copying = Box::pin(tokio::io::copy_bidirectional(&mut client, &mut server));
                let is_heard = || born % 2 == 0 && era.load(SeqCst) == born;
                let passing = |cx: &mut std::task::Context<'_>| match is_heard() {
                    true => copying.as_mut().poll(cx),
                    false => std::task::Poll::Pending,
                };
                let _ = std::future::poll_fn(passing).await;
            });
        }
    });
    address
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_database_that_goes_silent_shows_in_readiness_and_strands_no_connection() {
    let (postgres, era) = (Postgres::start().await, Arc::new(AtomicUsize::new(0)));
    let address = postgres.url.split(['@', '/']).nth(3).unwrap();
    let url = postgres.url.replace(address, &silencing_proxy(address.into(), era.clone()).await);
    let settings = format!("database_url = '{url}'\ndatabase_connections = 3");
    let stack = Stack::with().embedded().settings(&settings).start().await;
    stack.model.on("hello", [Step::text("Hi."), Step::finish()]);
    let chat = stack.chat_as("ana").await;
    chat.ask("hello").await;

    era.fetch_add(1, SeqCst);
    let reads = futures_util::future::join_all((0..6).map(|_| chat.member.get(Member::CONVERSATIONS)));
    assert!(reads.await.iter().all(|answer| answer.status == 503));
    readiness_becomes(&stack, 503).await;

    era.fetch_add(1, SeqCst);
    readiness_becomes(&stack, 200).await;
    eventually("reads to work", async || chat.member.get(Member::CONVERSATIONS).await.status == 200).await;
    assert_eq!(chat.texts().await, ["hello", "Hi."]);
}
