//! A member's feedback on a message.

use liaison_proto::conversation as pb;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a member thinks of one of the assistant's messages.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Feedback {
    rating: Rating,
    /// At most 4,000 characters.
    comment: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Rating {
    Up,
    Down,
}

impl Feedback {
    /// `None` for a rating that this release does not know.
    pub fn new(feedback: pb::Feedback) -> Option<Self> {
        let rating = match feedback.rating() {
            pb::Rating::Up => Rating::Up,
            pb::Rating::Down => Rating::Down,
            pb::Rating::Unspecified => return None,
        };
        Some(Self { rating, comment: feedback.comment })
    }
}

impl From<Feedback> for pb::Feedback {
    fn from(Feedback { rating, comment }: Feedback) -> Self {
        let rating = match rating {
            Rating::Up => pb::Rating::Up,
            Rating::Down => pb::Rating::Down,
        };
        Self { rating: rating.into(), comment }
    }
}
