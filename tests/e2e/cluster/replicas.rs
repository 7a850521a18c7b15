//! Calls are spread over a service's replicas, and follow them as they come and go.

use std::process::Command;

use rustix::process::Signal;

use crate::harness::{Member, Metrics, Process, Stack, eventually, free_port};

const REPLICA: &str = "conversation,identity,artifact,files,ask";
const OTHERS: &str = "gateway,identity,artifact,files,ask,streaming";

async fn lists_served(ports: &[u16]) -> f64 {
    Metrics::of(ports.to_vec()).await.sum("liaison_grpc_requests_total", "/ListConversations")
}

/// Lists conversations, which must never fail, until the replica at `port` has served another.
async fn reaches(ana: &Member, port: u16) {
    let before = lists_served(&[port]).await;
    eventually("a replica to get calls", async || {
        ana.get(Member::CONVERSATIONS).await.expect(200);
        lists_served(&[port]).await > before
    })
    .await;
}

async fn add_replica(stack: &mut Stack) -> usize {
    stack.add("conversation", REPLICA, &[]).await
}

#[tokio::test]
async fn calls_go_to_every_replica_that_is_up_and_none_fails_while_one_is_away() {
    let mut stack = Stack::start().await;
    let replicas = [add_replica(&mut stack).await, add_replica(&mut stack).await];
    let ports = replicas.map(|node| stack.nodes[node].grpc_port);
    let listen = format!("127.0.0.1:{}", free_port());
    let peers = ports.map(|port| format!("conversation=http://127.0.0.1:{port}")).join(",");
    stack.add("gateway", OTHERS, &["--listen".into(), listen.clone(), "--peer".into(), peers]).await;
    let ana = Member::new(&format!("http://{listen}"), "ana", &stack.token(&["ana"]).await);
    reaches(&ana, ports[0]).await;
    reaches(&ana, ports[1]).await;

    for (away, other) in [(0, 1), (1, 0)] {
        let process = &mut stack.nodes[replicas[away]].process;
        process.signal(Signal::TERM);
        assert!(process.exit().await.success());
        for _ in 0..4 {
            reaches(&ana, ports[other]).await;
        }
        process.restart();
        process.listens_on(ports[away]).await;
        reaches(&ana, ports[away]).await;
    }
}

#[tokio::test]
#[ignore = "needs Linux and unshare, to give one process a hosts file of its own"]
async fn a_name_is_resolved_again_as_its_addresses_change() {
    let stack = Stack::start().await;
    let (port, probes, hosts) = (free_port(), [free_port(), free_port()], stack.folder().join("hosts"));
    let mut replicas = Vec::new();
    for (address, probe) in ["127.0.0.2", "127.0.0.3"].into_iter().zip(probes) {
        let mut command = stack.command();
        command.args(["serve", "--only", REPLICA]);
        command.args([
            "--grpc-listen",
            &format!("{address}:{port}"),
            "--probe-listen",
            &format!("127.0.0.1:{probe}"),
        ]);
        replicas.push_mut(Process::start(command, stack.folder().join(address))).listens_on(probe).await;
    }

    std::fs::write(&hosts, "127.0.0.2 conversation.test\n").unwrap();
    let (liaison, listen) = (stack.command(), free_port());
    let mut command = Command::new("unshare");
    command
        .current_dir(stack.folder())
        .envs(liaison.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.args([
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        r#"mount --bind hosts /etc/hosts && exec "$@""#,
        "sh",
    ]);
    command.arg(liaison.get_program()).args(["serve", "--only", OTHERS, "--grpc-listen", "127.0.0.1:0"]);
    command.args(["--listen", &format!("127.0.0.1:{listen}")]);
    command.args(["--peer", &format!("conversation=http://conversation.test:{port}")]);
    let mut gateway = Process::start(command, stack.folder().join("gateway.log"));
    gateway.listens_on(listen).await;
    let ana = Member::new(&format!("http://127.0.0.1:{listen}"), "ana", &stack.token(&["ana"]).await);
    reaches(&ana, probes[0]).await;
    assert_eq!(lists_served(&probes[1..]).await, 0.0);

    // Written over in place, so that the file never lacks the name.
    let mut file = std::fs::File::options().write(true).open(&hosts).unwrap();
    std::io::Write::write_all(&mut file, b"127.0.0.3").unwrap();
    reaches(&ana, probes[1]).await;
    let old = lists_served(&probes[..1]).await;
    for _ in 0..4 {
        reaches(&ana, probes[1]).await;
    }
    assert_eq!(lists_served(&probes[..1]).await, old);
}
