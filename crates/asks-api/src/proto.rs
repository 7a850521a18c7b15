//! Converts the API's documents and enums to and from their protobuf forms, without loss.

use liaison_proto::{
    ask as pb,
    convert::{Convert, InvalidField, checked, field, from_json},
    convert_enums, convert_messages, convert_oneof,
};

use crate::{
    Action, Answer, Appearance, AttachmentRef, Block, Choice, Draft, Fault, Field, Question, Quiz, Response,
    Voice,
    draft::{Correlation, Extensions, Link},
    form::{FieldType, FieldValue, Form, FormField, FormItems, FormType, Format, ItemType},
    json::{Object, least_size},
    question::OnExpire,
    vocabulary::*,
};

convert_enums! {
    ActorType = pb::ActorType { Agent, Human, System }
    Assurance = pb::Assurance { App, Link, Biometric, Delegated, System }
    Control = pb::Control { Pause, Resume, Stop }
    Decision = pb::Decision { Approve, Reject, Edit, Respond, Ignore }
    DeliveryChannel = pb::DeliveryChannel { Web, Ntfy, WebPush, Webhook }
    DeliveryStatus = pb::DeliveryStatus { Delivered, Sent, Queued, Failed, Suppressed }
    EventType = pb::EventType {
        MessageCreated, MessageAnswered, MessageExpired, MessageCancelled, MessageUpdated, MessageErased,
        SessionCreated, SessionUpdated, SessionEnded,
    }
    FieldType = pb::FieldType { String, Number, Integer, Boolean, Array }
    Format = pb::FieldFormat { Email, Uri, Date, DateTime }
    GrantScope = pb::GrantScope { Once, Session }
    Kind = pb::MessageKind { Notify, Ask, Steer }
    MediaPurpose = pb::MediaPurpose { Attachment, Avatar }
    MediaStatus = pb::MediaStatus { Uploading, Ready }
    OptionStyle = pb::OptionStyle { Default, Primary, Destructive }
    Priority = pb::Priority { Low, Normal, High, Urgent }
    QuestionType = pb::QuestionType { Confirm, Choice, Text, Form, Multi }
    Reveal = pb::Reveal { Never, AfterAnswer }
    SessionStatus = pb::SessionStatus { Running, Paused, Ended }
    Status = pb::MessageStatus {
        Sent, Pending, Answered, Expired, Cancelled, Queued, Leased, Received, Applied, Rejected, Uncertain,
    }
    Via = pb::Via { App, Web, Api, Mcp, Grant, Expiry }
}

convert_messages! {
    Draft = pb::Draft {
        title, body, message, project, session, agent, source, fields, to, category, priority, expires_in,
        sensitive, action, ask, blocks, attachments, links, voice, appearance, collapse_key, metadata,
        correlation, extensions,
    };
    Action = pb::Action { name, args, args_schema, description };
    Appearance = pb::Appearance { accent, sound, icon };
    AttachmentRef = pb::AttachmentRef { media, caption };
    Correlation = pb::Correlation { framework, thread_id, run_id, interrupt_id, tool_call_id, task_id, others };
    Field = pb::Field { label, value };
    Link = pb::Link { label, url };
    Voice = pb::Voice { speak, text, voice, speed };

    Question = pb::Question {
        r#type, options, multiple, min, max, allow_other, quiz, placeholder, suggestions, max_length, schema,
        allow_edit, allow_comment, allow_reply, expires_in, irreversible, on_expire,
    };
    Choice = pb::Choice { id, label, description, style, decision, grant };
    FormField = pb::FormField {
        r#type, title, description, format, r#enum, enum_names, items, min_length, max_length, minimum, maximum,
        min_items, max_items, default,
    } without name;
    OnExpire = pb::OnExpire { decision, option, options, text, values };

    Response = pb::Response {
        decision, option, options, text, values, comment, share_comment, edited_args, confidence, digest,
        assertion, on_behalf_of,
    };
    Answer = pb::Answer { option, options, text, values, edited_args, comment, share_comment, confidence };
}

convert_oneof! {
    Block = pb::Block in block {
        Code { language, text }
        Diff { path, text }
        Fields { fields }
        Quote { text }
    }
}

impl Convert<pb::Quiz> for Quiz {
    fn to_proto(&self) -> pb::Quiz {
        let Self { correct, reveal, ask_confidence } = self;
        pb::Quiz { correct: correct.to_proto(), reveal: reveal.to_proto(), ask_confidence: *ask_confidence }
    }

    fn from_proto(pb::Quiz { correct, reveal, ask_confidence }: pb::Quiz) -> Result<Self, InvalidField> {
        let reveal: Option<Reveal> = field("reveal", reveal)?;
        Ok(Self { correct: field("correct", correct)?, reveal: reveal.unwrap_or_default(), ask_confidence })
    }
}

/// The fields are a list, because a protobuf map would lose their order.
impl Convert<pb::Form> for Form {
    fn to_proto(&self) -> pb::Form {
        let properties =
            self.properties.iter().map(|(name, it)| pb::FormField { name: name.clone(), ..it.to_proto() });
        pb::Form { properties: properties.collect(), required: self.required.to_proto() }
    }

    fn from_proto(form: pb::Form) -> Result<Self, InvalidField> {
        let read = |it: pb::FormField| Ok((it.name.clone(), field(&format!("properties.{}", it.name), it)?));
        let properties: Vec<(String, FormField)> =
            form.properties.into_iter().map(read).collect::<Result<_, InvalidField>>()?;
        Ok(Self {
            r#type: FormType::Object,
            properties: checked(properties).map_err(|error| error.inside("properties"))?,
            required: field("required", form.required)?,
        })
    }
}

impl Convert<Vec<String>> for FormItems {
    fn to_proto(&self) -> Vec<String> {
        self.r#enum.to_proto()
    }

    fn from_proto(values: Vec<String>) -> Result<Self, InvalidField> {
        Ok(Self { r#type: ItemType::String, r#enum: Convert::from_proto(values)? })
    }
}

impl<const MAX_BYTES: usize, const EXACT: bool> Convert<String> for Object<MAX_BYTES, EXACT> {
    fn to_proto(&self) -> String {
        self.text().into()
    }

    fn from_proto(json: String) -> Result<Self, InvalidField> {
        from_json(&json)
    }
}

impl Convert<String> for FieldValue {
    fn to_proto(&self) -> String {
        self.0.to_string()
    }

    fn from_proto(json: String) -> Result<Self, InvalidField> {
        from_json(&json)
    }
}

impl Draft {
    /// Whether reading it compiles a schema, at a cost that its size does not show.
    pub fn has_schema(draft: &pb::Draft) -> bool {
        draft.action.as_ref().is_some_and(|action| action.args_schema.is_some())
            || draft.ask.as_ref().is_some_and(|question| question.schema.is_some())
    }

    /// Reads the `draft` of a gRPC request, with all the checks of [`Draft::parse`].
    pub fn from_request(draft: Option<pb::Draft>) -> Result<Self, Fault> {
        let draft = draft.ok_or_else(|| Fault::new("draft", "is required"))?;
        // The further ids are JSON, which takes many times the room once it is a tree.
        let most = Extensions::MAX_BYTES;
        let fits = draft.correlation.as_ref().is_none_or(|ids| least_size(&ids.others) <= most);
        Fault::unless(fits, "correlation", format_args!("must be at most {most} bytes"))?;
        let draft = Self::from_proto(draft)?;
        draft.check().map(|()| draft)
    }
}

impl Response {
    /// Reads the `response` of a gRPC request.
    pub fn from_request(response: Option<pb::Response>) -> Result<Self, Fault> {
        Ok(Self::from_proto(response.ok_or_else(|| Fault::new("response", "is required"))?)?)
    }
}

impl From<InvalidField> for Fault {
    fn from(InvalidField { path, problem }: InvalidField) -> Self {
        Self::new(path, problem)
    }
}

#[cfg(test)]
mod tests;
