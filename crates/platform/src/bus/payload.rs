//! The protobuf encoding of a publication in Redis. Two releases share it during a rolling upgrade.

use bytes::Bytes;
use prost::{Message, Oneof};

#[derive(Clone, Message)]
pub struct Payload {
    /// A payload with no kind only wakes its listeners.
    #[prost(oneof = "Kind", tags = "1, 2")]
    pub kind: Option<Kind>,
}

#[derive(Clone, Oneof)]
pub enum Kind {
    #[prost(message, tag = "1")]
    Events(Events),
    #[prost(message, tag = "2")]
    Transient(Transient),
}

/// Consecutive events of one stream, which were just committed.
#[derive(Clone, Message)]
pub struct Events {
    /// The number of the first event.
    #[prost(int64, tag = "1")]
    pub first: i64,
    #[prost(bytes = "bytes", repeated, tag = "2")]
    pub payloads: Vec<Bytes>,
    /// Microseconds since the Unix epoch.
    #[prost(int64, tag = "3")]
    pub written_at: i64,
}

/// Something that is never stored, for whoever is listening.
#[derive(Clone, Message)]
pub struct Transient {
    /// The stream's position when this was sent. Listeners see those events first.
    #[prost(int64, tag = "1")]
    pub after: i64,
    #[prost(bytes = "bytes", tag = "2")]
    pub payload: Bytes,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_encoding_is_that_of_earlier_releases() {
        let events = Kind::Events(Events { first: 7, payloads: vec!["a".into()], written_at: 9 });
        let transient = Kind::Transient(Transient { after: 7, payload: "a".into() });
        let encoded = |kind| Payload { kind }.encode_to_vec();
        assert_eq!(encoded(Some(events)), [0x0a, 7, 0x08, 7, 0x12, 1, b'a', 0x18, 9]);
        assert_eq!(encoded(Some(transient)), [0x12, 5, 0x08, 7, 0x12, 1, b'a']);
        assert!(encoded(None).is_empty());
    }
}
