//! Every kind of cursor reads back as it was written, and only in the place for which it was written.

#![no_main]

use liaison_fuzz::{
    MessageId,
    ask_cursor::{self, Feed},
    stream_cursor::{Cursor, EventIds},
    thread_cursor,
};
use liaison_types::{Id, Time};

/// The conversation, the thread and the feed that the cursors in the dictionary belong to.
const HOME: &str = "0123456789abcdef0123456789abcdef";
const ELSEWHERE: &str = "0123456789abcdef0123456789abcdee";
const LAST_EVENT: i64 = 5000;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(text) = str::from_utf8(bytes) {
        read_event_id(text);
        read_feed_id(text);
        read_list_cursor(text);
        read_thread_cursor(text);
        read_thread_list_cursor(text);
    }
    if let Some(&values) = bytes.first_chunk() {
        write_each(values);
    }
});

fn id(text: &str) -> Id {
    text.parse().unwrap()
}

fn thread_text(thread: &str, epoch: i64, number: i64) -> String {
    serde_json::to_value(thread_cursor::Cursor::new(thread, epoch, number)).unwrap().as_str().unwrap().into()
}

fn read_event_id(text: &str) {
    let ids = EventIds::new(id(HOME), 1);
    let Some(cursor) = ids.read(text) else { return };
    let (Cursor::Event(number) | Cursor::Message(number) | Cursor::Within { seq: number, .. }) = cursor;
    assert!(number >= 0);
    assert_eq!(ids.read(&ids.write(cursor)), Some(cursor));
    // A bare seq names no conversation.
    let bare = text.parse().ok().map(Cursor::Message);
    assert_eq!(EventIds::new(id(ELSEWHERE), 1).read(text), bare);
    assert_eq!(EventIds::new(id(HOME), 11).read(text), bare);
}

fn read_feed_id(text: &str) {
    let feed = Feed::new(HOME.into(), 1, LAST_EVENT);
    let Some(number) = feed.number(text) else { return };
    assert!((0..=LAST_EVENT).contains(&number));
    assert_eq!(feed.number(&feed.id(number)), Some(number));
    assert_eq!(Feed::new(ELSEWHERE.into(), 1, LAST_EVENT).number(text), None);
    assert_eq!(Feed::new(HOME.into(), 11, LAST_EVENT).number(text), None);
}

fn read_list_cursor(text: &str) {
    let Some((time, id)) = ask_cursor::read(text) else { return };
    assert!(time.unix_micros() >= 0);
    // The id becomes a query's parameter, and PostgreSQL refuses a NUL there.
    assert!(id.bytes().all(|byte| byte.is_ascii_graphic()));
    assert_eq!(ask_cursor::read(&ask_cursor::write(time, id)), Some((time, id)));
}

fn read_thread_cursor(text: &str) {
    let read = thread_cursor::Cursor::place_in;
    let Ok((epoch, number)) = read(HOME, text) else { return };
    assert!((0..=i64::MAX / 2).contains(&number), "the conversation service takes no other");
    assert_eq!(read(HOME, &thread_text(HOME, epoch, number)), Ok((epoch, number)));
    assert!(read(ELSEWHERE, text).is_err());
}

/// The cursor of the list of threads is a thread's id.
fn read_thread_list_cursor(text: &str) {
    let Ok(id) = text.parse::<Id>() else { return };
    let digits = text.to_ascii_lowercase().replace("urn:uuid:", "").replace(['-', '{', '}'], "");
    assert_eq!(id.to_string(), digits);
}

fn write_each(values: [u8; 16]) {
    let (id, bits) = (Id::from_bytes(values), u128::from_le_bytes(values));
    let (number, epoch, small) = (bits as i64 & i64::MAX, (bits >> 65) as i64, (bits >> 32) as u32);

    let ids = EventIds::new(id, epoch);
    let within = Cursor::Within { seq: number, message: id, frames: small as usize };
    for cursor in [Cursor::Event(number), Cursor::Message(number), within] {
        assert_eq!(ids.read(&ids.write(cursor)), Some(cursor));
        assert_eq!(EventIds::new(id, epoch ^ 1).read(&ids.write(cursor)), None);
    }

    let feed = Feed::new(id.to_string(), epoch, small.into());
    assert_eq!(feed.number(&feed.id(number)), (number <= feed.position).then_some(number));

    let (time, message) = (Time::from_unix_micros(number), MessageId(id).to_string());
    assert_eq!(ask_cursor::read(&ask_cursor::write(time, &message)), Some((time, &*message)));

    let thread = id.to_string();
    assert_eq!(thread.parse().ok(), Some(id));
    let cursor = thread_text(&thread, epoch, small.into());
    assert_eq!(thread_cursor::Cursor::place_in(&thread, &cursor), Ok((epoch.max(1), small.into())));
}
