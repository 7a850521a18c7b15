//! A conversation, as the API shows it.

use liaison_assistant_api::Timestamp;
use liaison_proto::conversation as pb;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Problem, referrer::Referrer};
use crate::peer::required;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConversationSummary {
    id: String,
    /// The assistant's kind; never an alias.
    kind: String,
    /// Null until somebody names the conversation or sends its first message.
    title: Option<String>,
    created_at: Timestamp,
    updated_at: Timestamp,
    last_message_at: Option<Timestamp>,
    /// Whether more than one member is in it, or invited to it.
    is_shared: bool,
    /// The members in the order in which they were added, and then the assistant.
    participants: Vec<Participant>,
    assistant_status: AssistantStatus,
    message_count: i64,
    #[schemars(with = "Option<Referrer>")]
    referrer: Option<Box<RawValue>>,
    experiment_metadata: ExperimentMetadata,
    usage: Usage,
    /// Where a search found its words. Null without `q`, and if only the title has them.
    r#match: Option<SearchMatch>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SearchMatch {
    message_id: String,
    seq: i64,
    /// Up to 160 characters of plain text around the words.
    excerpt: String,
}

/// Facts by which to sort conversations when comparing them.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ExperimentMetadata {
    /// What the `Is-In-Staff-Group` header said when the conversation was started.
    is_in_staff_group: bool,
    /// The model that wrote the newest reply or, before the first, the one that is configured.
    served_model: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "participantType", rename_all = "snake_case", rename_all_fields = "camelCase")]
enum Participant {
    Member {
        member_id: String,
        display_name: Option<String>,
        role: ParticipantRole,
        /// Whether they have ever listed, started or joined a conversation. If not, the id may be nobody's.
        known: bool,
    },
    Assistant {
        assistant_id: String,
        display_name: Option<String>,
    },
}

/// An invited member sees the summary. A member also reads, sends and renames. An owner also manages
/// participants and deletes.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ParticipantRole {
    Owner,
    Member,
    Invited,
}

/// `running` covers a turn that waits for a worker. `error` means that the last turn failed.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum AssistantStatus {
    Idle,
    Running,
    Error,
}

/// The tokens that all turns have used, as the model's provider counted them, or else estimated.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Usage {
    input_tokens: i64,
    output_tokens: i64,
}

impl ConversationSummary {
    pub fn new(conversation: pb::Conversation) -> Result<Self, Problem> {
        let assistant =
            Participant::Assistant { assistant_id: conversation.kind.clone(), display_name: None };
        let pb::Usage { input_tokens, output_tokens } = required(conversation.usage)?;
        let referrer = Some(&conversation.referrer).filter(|json| !json.is_empty());
        Ok(Self {
            assistant_status: match conversation.assistant_status() {
                pb::AssistantStatus::Running => AssistantStatus::Running,
                pb::AssistantStatus::Error => AssistantStatus::Error,
                pb::AssistantStatus::Idle | pb::AssistantStatus::Unspecified => AssistantStatus::Idle,
            },
            referrer: referrer.map(|json| serde_json::from_str(json)).transpose()?,
            id: conversation.id,
            kind: conversation.kind,
            title: conversation.title,
            created_at: conversation.create_time.into(),
            updated_at: conversation.update_time.into(),
            last_message_at: conversation.last_message_time.map(Into::into),
            is_shared: conversation.participants.len() > 1,
            participants: conversation.participants.into_iter().map(member).chain([assistant]).collect(),
            message_count: conversation.message_count,
            experiment_metadata: ExperimentMetadata {
                is_in_staff_group: conversation.in_staff_group,
                served_model: conversation.served_model,
            },
            usage: Usage { input_tokens, output_tokens },
            r#match: conversation.r#match.map(|pb::SearchMatch { message_id, seq, excerpt }| SearchMatch {
                message_id,
                seq,
                excerpt,
            }),
        })
    }
}

fn member(participant: pb::Participant) -> Participant {
    let role = match participant.role() {
        pb::Role::Owner => ParticipantRole::Owner,
        pb::Role::Member => ParticipantRole::Member,
        pb::Role::Invited | pb::Role::Unspecified => ParticipantRole::Invited,
    };
    let pb::Participant { member, display_name, known, .. } = participant;
    Participant::Member { member_id: member, display_name, role, known }
}

impl From<ParticipantRole> for pb::Role {
    fn from(role: ParticipantRole) -> Self {
        match role {
            ParticipantRole::Owner => Self::Owner,
            ParticipantRole::Member => Self::Member,
            ParticipantRole::Invited => Self::Invited,
        }
    }
}
