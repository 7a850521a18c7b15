//! What a stream carries, and resuming one.

use futures_util::future::join_all;
use liaison_proto::{
    conversation::{ConversationRef, event::Kind},
    streaming::{
        StreamEvent, SubscribeEventsRequest, SubscribeEventsResponse,
        streaming_service_client::StreamingServiceClient,
    },
};
use reqwest::Method;
use serde_json::json;
use tonic::Code;

use crate::{
    grpc::{channel, with_token},
    harness::{
        Answer, Chat, Events, Frame, Gate, Member, Nginx, PLAIN, Process, RICH, Stack, Step, eventually,
        in_time, text_of,
    },
};

const DELTAS: &[&str] = &["plain_text:1", "text_deltas:1"];

/// Scripts a reply whose paragraphs each wait for their gate.
fn gated_reply(stack: &Stack, prompt: &str, paragraphs: &[&str]) -> Vec<Gate> {
    let gates: Vec<Gate> = paragraphs.iter().map(|_| Gate::default()).collect();
    let steps = gates
        .iter()
        .zip(paragraphs)
        .flat_map(|(gate, text)| [gate.wait(), Step::text(&format!("{text}\n\n"))]);
    stack.model.on(prompt, steps.chain([Step::finish()]));
    gates
}

#[tokio::test]
async fn a_turn_sends_its_frames_in_order() {
    let stack = Stack::start().await;
    stack
        .model
        .on("hi", [Step::text("# Ti"), Step::text("tle\n\nSome **bo"), Step::text("ld**."), Step::finish()]);
    let chat = stack.chat_as("ana").await;
    let mut events = chat.follow(PLAIN).await;
    let sent = chat.send("hi").await;
    events.until_complete().await;

    let expected = [
        "message/created",
        "agent/thinking start",
        "agent/thinking stop",
        "message/streamOpened",
        "agent/typing start",
        "message/block # Title",
        "message/block Some **bold**.",
        "agent/typing stop",
        "message/streamComplete",
    ];
    assert_eq!(events.labels(), expected);
    assert!(
        events.frames.windows(2).all(|pair| pair[0].id != pair[1].id && pair[0].id.parse::<u64>().is_err())
    );
    let history = chat.history(PLAIN).await;
    assert_eq!(events.frames[0].params["message"], history[0]);
    assert_eq!(events.frames[3].params["inputId"], sent);
    assert_eq!(events.frames[8].params["finalisedAt"], history[1]["finalisedAt"]);
    assert_eq!(events.headers["x-accel-buffering"], "no");
}

#[tokio::test]
async fn live_replay_and_history_agree_for_each_set_of_capabilities() {
    let stack = Stack::start().await;
    let markdown = "3. three\n\n```\n``\n```\n\n4. four\n\n| a |\n|--:|\n| [x](javascript:y) <b> |\n\nline\u{2028}s\u{85}";
    stack.model.on("hi", markdown.chars().map(|c| Step::text(&c.to_string())).chain([Step::finish()]));
    let chat = stack.chat_as("ana").await;
    let sets = [
        (PLAIN, ["plain_text"; 5]),
        (RICH, ["rich_text", "rich_text", "rich_text", "plain_text", "rich_text"]),
        (
            &["rich_text:1", "table:1", "unheard_of:9"],
            ["rich_text", "rich_text", "rich_text", "table", "rich_text"],
        ),
    ];
    let live = join_all(sets.map(|(nodes, _)| chat.follow(nodes))).await;
    chat.send("hi").await;

    for ((nodes, types), mut live) in sets.into_iter().zip(live) {
        live.until_complete().await;
        assert!(
            live.params("message/block").map(|params| &params["block"]["type"]).eq(types.iter()),
            "{}",
            live.blocks()
        );
        assert_eq!(chat.history(nodes).await[1]["blocks"], live.blocks());
        // Here the capabilities come by header, on a session that declared none.
        let request = chat.stream_request(&chat.session(&[]).await, "").header("last-event-id", "1");
        let mut replay = Events::open(request.header("x-anvil-node-capabilities", nodes.join(","))).await;
        replay.until_complete().await;
        assert_eq!(replay.blocks(), live.blocks());
        assert!(
            live.frames
                .iter()
                .all(|frame| !frame.data.contains(['\u{2028}', '\u{85}'])
                    && !frame.data.contains("javascript"))
        );
    }
    let plain = text_of(&chat.history(PLAIN).await[1]);
    assert!(
        plain.starts_with("3. three|") && plain.contains("|4. four|") && plain.contains("line\u{2028}s"),
        "{plain}"
    );
}

#[tokio::test]
async fn deltas_bring_the_open_block_to_those_who_ask() {
    let stack = Stack::start().await;
    let (start, gates) = (Gate::default(), [(); 3].map(|()| Gate::default()));
    let [first, second, third] = gates.each_ref().map(Gate::wait);
    let text = Step::text;
    stack.model.on(
        "hi",
        [start.wait(), text("Kia 🌏"), first, text(" ora"), second, text("!\n\nNext"), third, Step::finish()],
    );
    let chat = stack.chat_as("ana").await;
    let (mut with, mut without) = (stack.elsewhere(&chat).follow(DELTAS).await, chat.follow(PLAIN).await);
    chat.send("hi").await;
    // The text of a missed delta comes in other pieces, so the model waits until the other replica hears of this conversation.
    with.until("agent/thinking").await;
    start.open();

    for (gate, (block_seq, offset, text)) in
        gates.iter().zip([(0, 0, "Kia 🌏"), (0, 5, " ora"), (1, 0, "Next")])
    {
        let delta = with.until("message/delta").await;
        assert_eq!([&delta.params["blockSeq"], &delta.params["offset"]], [block_seq, offset]);
        assert_eq!(delta.params["text"], text);
        assert_eq!(delta.id, with.frames[with.frames.len() - 2].id, "a delta has no id of its own");
        gate.open();
    }
    with.until_complete().await;
    without.until_complete().await;
    assert_eq!(with.texts(), ["Kia 🌏 ora!", "Next"]);
    with.frames.retain(|frame| frame.method != "message/delta");
    assert_eq!(with.frames, without.frames);
}

#[tokio::test]
async fn reloading_at_every_block_and_on_another_replica_gives_each_block_once() {
    let stack = Stack::start().await;
    let paragraphs = ["one", "two", "three", "four", "five"];
    let gates = gated_reply(&stack, "count", &paragraphs);
    let chat = stack.chat_as("ana").await;
    let replicas = [stack.elsewhere(&chat), chat.clone()];
    let (mut events, mut seen) = (chat.follow(PLAIN).await, Vec::new());
    chat.send("count").await;

    gates[0].open();
    for next in 1..=gates.len() {
        let last = events.until("message/block").await;
        seen.append(&mut events.frames);
        drop(events);
        // The next block is written while nobody listens.
        gates.get(next).inspect(|gate| gate.open());
        events = replicas[next % 2].resume(&last.id, "").await;
    }
    events.until_complete().await;
    seen.append(&mut events.frames);
    events.frames = seen;

    assert_eq!(events.texts(), paragraphs);
    assert_eq!(events.params("message/streamOpened").count(), 1);
    assert_eq!(chat.history(PLAIN).await[1]["blocks"], events.blocks());
    assert_eq!(stack.model.calls("count").len(), 1);
}

#[tokio::test]
async fn a_stream_with_no_id_starts_where_its_session_did() {
    let stack = Stack::start().await;
    let chat = stack.chat_as("ana").await;
    chat.ask("before").await;
    let session = chat.session(PLAIN).await;
    chat.ask("after").await;
    let mut events = Events::open(stack.elsewhere(&chat).stream_request(&session, "")).await;
    events.until_complete().await;
    assert_eq!(events.texts(), ["You said: after"]);
}

#[tokio::test]
async fn a_seq_replays_later_messages_and_can_be_resumed_from_every_frame() {
    let stack = Stack::start().await;
    let gates = gated_reply(&stack, "c", &["c1", "c2"]);
    let chat = stack.chat_as("ana").await;
    chat.ask("a").await;
    chat.ask("b").await;
    let mut live = chat.follow(PLAIN).await;
    chat.send("c").await;
    gates[0].open();
    live.until("message/block").await;

    let mut replay = chat.resume("2", "").await;
    while replay.next().await.unwrap().label() != "message/block c1" {}
    gates[1].open();
    replay.until_complete().await;
    assert_eq!(replay.texts(), ["You said: b", "c1", "c2"]);
    assert!(replay.params("message/created").map(|params| &params["message"]["seq"]).eq(&[3, 5]));

    let of_messages = |frames: &[Frame]| -> Vec<_> {
        frames
            .iter()
            .filter(|frame| frame.method.starts_with("message/"))
            .map(|frame| frame.data.clone())
            .collect()
    };
    for (at, frame) in replay.frames.iter().enumerate().take(replay.frames.len() - 1) {
        let mut rest = chat.resume(&frame.id, "").await;
        while rest.next().await.unwrap().data != replay.frames.last().unwrap().data {}
        assert_eq!(
            of_messages(&rest.frames),
            of_messages(&replay.frames[at + 1..]),
            "after {}",
            frame.label()
        );
    }
}

#[tokio::test]
async fn a_replay_longer_than_a_page_is_whole() {
    let stack = Stack::start().await;
    let chat = stack.chat_as("ana").await;
    let mut live = chat.follow(PLAIN).await;
    for number in 0..60 {
        chat.send(&number.to_string()).await;
        live.until_complete().await;
    }
    for mut replay in [chat.resume("0", "").await, chat.resume(&live.frames[0].id, "").await] {
        for _ in 0..60 {
            replay.until_complete().await;
        }
        assert_eq!(replay.texts(), live.texts());
    }
}

#[tokio::test]
async fn a_pending_message_is_replayed_from_its_start_with_either_kind_of_id() {
    let stack = Stack::start().await;
    let gates = gated_reply(&stack, "hi", &["one", "two", "three"]);
    let chat = stack.chat_as("ana").await;
    let mut first = chat.follow(PLAIN).await;
    chat.send("hi").await;
    gates[0].open();
    let block = first.until("message/block").await;
    gates[1].open();
    first.until("message/block").await;

    let unknown = "f".repeat(32);
    let query = format!("pending={}&pending={unknown}", block.params["messageId"].as_str().unwrap());
    let resumed = [
        chat.resume("2", &query).await,
        chat.resume(&block.id, &query).await,
        Events::open(chat.stream_request(&chat.session(PLAIN).await, &query)).await,
    ];
    gates[2].open();
    for mut events in resumed {
        events.until_complete().await;
        assert_eq!(events.labels()[..2], ["message/removed", "message/streamOpened"]);
        assert_eq!(events.frames[0].params["messageId"], unknown);
        assert_eq!(events.texts(), ["one", "two", "three"]);
    }
}

#[tokio::test]
async fn after_a_restart_an_id_is_honoured_or_clearly_refused() {
    let mut stack = Stack::start().await;
    let chat = stack.chat_as("ana").await;
    let other = chat.member.new_chat().await;
    let (mut events, mut foreign) = (chat.follow(PLAIN).await, other.follow(PLAIN).await);
    chat.ask("hi").await;
    other.ask("hi").await;
    let (old, foreign) = (events.next().await.unwrap().id, foreign.next().await.unwrap().id);
    stack.restart().await;

    let mut resumed = chat.resume(&old, "").await;
    resumed.until_complete().await;
    assert_eq!(resumed.texts(), ["You said: hi"]);
    for id in
        ["-1", "3", "1.5", "99999999999999999999999", "garbage", "m1.x.%00", &format!("{old}000"), &foreign]
    {
        let session = chat.session(PLAIN).await;
        let refusal =
            Answer::to(chat.stream_request(&session, "").header("last-event-id", id)).await.expect(404);
        assert!(refusal["detail"].as_str().unwrap().contains("Last-Event-ID"), "{id}");
        assert_eq!(Answer::to(chat.stream_request(&session, "")).await.status, 404, "the session has ended");
    }
}

#[tokio::test]
async fn a_session_belongs_to_one_member_and_conversation_until_it_is_ended() {
    let stack = Stack::start().await;
    let chat = stack.chat_as("ana").await;
    let guest = chat.joined_by(&stack.member("ben").await).await;
    let session = chat.session(PLAIN).await;
    let initialized = || {
        let notification = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
        Answer::to(
            chat.request(Method::POST, "/rpc").header("anvil-session-id", &session).json(&notification),
        )
    };
    assert_eq!(initialized().await.expect(200).get("error"), None);
    assert_eq!(Answer::to(chat.request(Method::GET, "/rpc")).await.status, 400);
    assert_eq!(Answer::to(guest.stream_request(&session, "")).await.status, 404);
    assert_eq!(Answer::to(chat.member.new_chat().await.stream_request(&session, "")).await.status, 404);

    let mut events = Events::open(stack.elsewhere(&chat).stream_request(&session, "")).await;
    chat.send("hi").await;
    events.until_complete().await;
    Answer::to(chat.request(Method::DELETE, "/rpc").header("anvil-session-id", &session)).await.expect(200);
    assert_eq!(events.next().await, None);
    assert_eq!(Answer::to(chat.stream_request(&session, "")).await.status, 404);
    assert_eq!(initialized().await.status, 404);
}

#[tokio::test]
async fn losing_access_ends_the_stream_before_the_next_message() {
    let stack = Stack::start().await;
    let chat = stack.chat_as("ana").await;
    let guest = stack.elsewhere(&chat.joined_by(&stack.member("ben").await).await);
    let (mut mine, mut theirs) = (chat.follow(PLAIN).await, guest.follow(PLAIN).await);
    chat.ask("shared").await;
    chat.remove("ben").await.expect(204);
    chat.ask("private").await;
    theirs.end().await;
    assert_eq!(theirs.texts(), ["You said: shared"]);

    // Invited back, the member resumes across their own removal.
    chat.joined_by(&guest.member).await;
    let mut back = guest.resume(&theirs.frames.last().unwrap().id, "").await;
    back.until_complete().await;
    guest.remove("ben").await.expect(204);
    back.end().await;

    chat.member.delete(&chat.path).await.expect(204);
    mine.end().await;
}

#[tokio::test]
async fn a_stream_ends_when_its_token_expires() {
    let stack = Stack::start().await;
    let chat = stack.chat_as("ana").await;
    let session = chat.session(PLAIN).await;
    let brief =
        chat.seen_by(&Member::new(stack.url(), "ana", &stack.token(&["ana", "--expires-in", "5"]).await));
    Events::open(brief.stream_request(&session, "")).await.end().await;
    assert_eq!(
        Answer::to(brief.stream_request(&session, "")).await.expect(401)["detail"],
        "The token has expired."
    );
}

#[tokio::test]
async fn a_client_that_reads_nothing_during_a_long_reply_gets_all_of_it() {
    let stack = Stack::start().await;
    let paragraphs: Vec<_> = (0..1500).map(|number| format!("{number} {}", "x".repeat(700))).collect();
    stack
        .model
        .on("hi", paragraphs.iter().map(|text| Step::text(&format!("{text}\n\n"))).chain([Step::finish()]));
    let chat = stack.chat_as("ana").await;
    let mut events = chat.follow(PLAIN).await;
    chat.ask("hi").await;
    events.until_complete().await;
    assert!(events.texts() == paragraphs);
}

#[tokio::test]
#[ignore = "needs nginx"]
async fn blocks_arrive_one_by_one_through_nginx_with_gzip() {
    let stack = Stack::start().await;
    let gates = gated_reply(&stack, "hi", &["one", "two", "three"]);
    let nginx = Nginx::before(stack.url()).await;
    let chat = stack.chat_as("ana").await.through(&nginx.url);
    // The client here cannot inflate, so curl reads the stream as a browser would.
    let (session, token) = (chat.session(PLAIN).await, &chat.member.token);
    let mut curl = std::process::Command::new("curl");
    curl.args(["-sNi", "--compressed", "--noproxy", "*", "-H", &format!("authorization: Bearer {token}")]);
    curl.args(["-H", &format!("anvil-session-id: {session}"), &format!("{}{}/rpc", nginx.url, chat.path)]);
    let curl = Process::start(curl, stack.folder().join("curl.log"));
    chat.send("hi").await;
    for (gate, text) in gates.iter().zip(["\"one\"", "\"two\"", "\"three\""]) {
        gate.open();
        eventually(text, async || curl.log().contains(text)).await;
    }
    assert!(curl.log().contains("Content-Encoding: gzip"));
}

/// A subscription to a conversation's typed events, as ana.
struct TypedEvents(tonic::Streaming<SubscribeEventsResponse>);

impl TypedEvents {
    async fn open(stack: &Stack, chat: &Chat, last_event_id: Option<&str>) -> Result<Self, Code> {
        let request = SubscribeEventsRequest {
            conversation: Some(ConversationRef { kind: "default".into(), id: chat.id.clone() }),
            last_event_id: last_event_id.map(String::from),
            session_id: None,
        };
        let request = with_token(&stack.token(&["--service"]).await, request);
        let mut client = StreamingServiceClient::new(channel(&stack.grpc("streaming")));
        client.subscribe_events(request).await.map(|it| Self(it.into_inner())).map_err(|status| status.code())
    }

    async fn next(&mut self) -> Option<SubscribeEventsResponse> {
        in_time("a typed event", self.0.message()).await.unwrap()
    }

    /// The events before `listening`, and the id that it gives.
    async fn until_listening(&mut self) -> (Vec<StreamEvent>, String) {
        let mut events = Vec::new();
        loop {
            let response = self.next().await.unwrap();
            events.extend(response.events);
            if let Some(listening) = response.listening {
                return (events, listening.last_event_id);
            }
        }
    }

    async fn until(&mut self, is_wanted: impl Fn(&Kind) -> bool) -> Vec<StreamEvent> {
        let mut events = Vec::new();
        while !events.iter().map(kind_of).any(&is_wanted) {
            events.extend(self.next().await.unwrap().events);
        }
        events
    }
}

fn kind_of(item: &StreamEvent) -> &Kind {
    item.event.as_ref().and_then(|event| event.kind.as_ref()).unwrap()
}

#[tokio::test]
async fn typed_events_need_no_session_miss_nothing_once_listening_and_resume() {
    let (stack, gate) = (Stack::start().await, Gate::default());
    stack.model.on("hi", [Step::text("One two "), gate.wait(), Step::text("three."), Step::finish()]);
    let chat = stack.chat_as("ana").await;
    chat.ask("earlier").await;
    let mut live = TypedEvents::open(&stack, &chat, None).await.unwrap();
    let (_, start) = live.until_listening().await;

    let sent = chat.send("hi").await;
    let mut events = live.until(|kind| matches!(kind, Kind::TextDelta(delta) if delta.offset == 0)).await;
    gate.open();
    events.extend(live.until(|kind| matches!(kind, Kind::MessageCompleted(_))).await);
    assert!(matches!(kind_of(&events[0]), Kind::MessageCreated(message) if message.id == sent));
    assert!(events.iter().all(|item| item.id.is_empty() == matches!(kind_of(item), Kind::TextDelta(_))));

    events.retain(|item| !item.id.is_empty());
    for (after, expected) in [(&start, &events[..]), (&events[1].id, &events[2..])] {
        let mut resumed = TypedEvents::open(&stack, &chat, Some(after)).await.unwrap();
        assert_eq!(resumed.until_listening().await.0, expected);
    }
    let (replayed, _) = TypedEvents::open(&stack, &chat, Some("0")).await.unwrap().until_listening().await;
    assert_eq!(replayed.iter().filter(|item| matches!(kind_of(item), Kind::MessageCompleted(_))).count(), 2);

    Answer::to(chat.request(Method::DELETE, "")).await.expect(204);
    live.until(|kind| matches!(kind, Kind::ConversationDeleted(_))).await;
    assert_eq!(live.next().await, None);
}

#[tokio::test]
async fn typed_events_are_refused_to_a_stranger_and_from_an_unknown_id() {
    let stack = Stack::start().await;
    let (own, other) = (stack.chat_as("ana").await, stack.chat_as("ben").await);
    assert_eq!(TypedEvents::open(&stack, &other, None).await.err(), Some(Code::PermissionDenied));
    for id in ["nonsense", "99"] {
        assert_eq!(TypedEvents::open(&stack, &own, Some(id)).await.err(), Some(Code::OutOfRange));
    }
}
