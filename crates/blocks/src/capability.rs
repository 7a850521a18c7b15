//! What a client has declared that it understands.

use std::fmt;

use crate::Capability;

/// Declares `Capability`, with a variant for each block type that the registry gives it and for each feature.
macro_rules! capabilities {
    (blocks { $($kind:ident = $tag:literal,)+ }) => {
        $crate::capability::capabilities! {
            $($kind = concat!($tag, ":1"),)+
            Math = "math:1",
            TextDeltas = "text_deltas:1",
            ArtifactUpdates = "artifact_updates:1",
            TaskProgress = "task_progress:1",
            ProvisionalBlocks1 = "provisional_blocks:1",
            ProvisionalBlocks2 = "provisional_blocks:2",
            ToolCalls = "tool_calls:1",
        }
    };
    ($($variant:ident = $name:expr,)+) => {
        /// One thing that a client can declare: a block type, a node type, or a feature of the stream.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Capability {
            $($variant,)+
        }

        impl Capability {
            pub(crate) const NAMES: &[(Self, &str)] = &[$((Self::$variant, $name),)+];
        }
    };
}
pub(crate) use capabilities;

const NAMES: &[(Capability, &str)] = Capability::NAMES;

impl Capability {
    const fn bit(self) -> u64 {
        1 << self as u32
    }
}

/// A set of capabilities. Every set holds [`Capability::PlainText`], which is where downgrade ends.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Capabilities(u64);

impl Capabilities {
    pub const ALL: Self = Self((1 << NAMES.len()) - 1);

    /// Reads wire names, singly or in comma-separated lists, whatever their case and white space.
    /// Unknown names are ignored, so that a newer client can talk to an older server.
    pub fn parse(entries: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut set = Self::default();
        for entry in entries {
            for declared in entry.as_ref().split(',') {
                let letters = declared.chars().filter(|c| !c.is_whitespace()).map(|c| c.to_ascii_lowercase());
                if let Some((capability, _)) = NAMES.iter().find(|(_, name)| name.chars().eq(letters.clone()))
                {
                    set.0 |= capability.bit();
                }
            }
        }
        set
    }

    #[must_use]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[must_use]
    pub const fn without(self, capability: Capability) -> Self {
        Self(self.0 & !capability.bit())
    }

    pub const fn has(self, capability: Capability) -> bool {
        self.0 & capability.bit() != 0
    }

    pub(crate) fn has_all(self, capabilities: &[Capability]) -> bool {
        capabilities.iter().all(|&capability| self.has(capability))
    }

    /// The wire names of the set's members, in a fixed order.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        NAMES.iter().filter(move |(capability, _)| self.has(*capability)).map(|(_, name)| *name)
    }
}

impl Default for Capabilities {
    fn default() -> Self {
        Self(Capability::PlainText.bit())
    }
}

impl fmt::Debug for Capabilities {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.names()).finish()
    }
}
