//! How a message looks and sounds.

use liaison_types::bounded::Filled;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Appearance {
    /// A colour's name. One that is not in `GET /v2` is kept, and shown as `neutral`.
    pub accent: Option<Filled<40>>,
    /// A sound's name from `GET /v2`.
    pub sound: Option<Filled<40>>,
    /// The id of an image that was uploaded with the purpose `avatar`.
    pub icon: Option<Filled<64>>,
}

impl Appearance {
    pub const ACCENTS: &[&str] = &[
        "neutral", "blue", "green", "amber", "red", "purple", "teal", "pink", "orange", "indigo", "mint",
        "brown", "slate",
    ];
    pub const SILENCE: &str = "none";
    pub const SOUNDS: &[&str] = &["default", "chime", "alert", Self::SILENCE];

    /// This one's values, and those of `level` where it has none.
    pub fn over(self, level: Self) -> Self {
        Self {
            accent: self.accent.or(level.accent),
            sound: self.sound.or(level.sound),
            icon: self.icon.or(level.icon),
        }
    }

    pub fn silenced(self) -> Self {
        Self { sound: Filled::try_from(Self::SILENCE.to_owned()).ok(), ..self }
    }

    pub fn unless_empty(self) -> Option<Self> {
        (self != Self::default()).then_some(self)
    }
}
