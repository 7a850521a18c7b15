//! The service's types as the API's. Outside `grpc`, only this module names `liaison_proto::ask`.

mod directory;
mod message;
mod resources;

use std::collections::HashMap;

pub use directory::{agent, org, project, recipient};
use liaison_asks_api::view::WebhookEvent;
use liaison_platform::budget::{Budget, Reservation};
use liaison_proto::{
    ask::{self as pb, event::Data},
    convert::Convert,
};
pub use message::{media, message, messages, messages_for};

use crate::{
    auth::Actor,
    context::Context,
    error::Result,
    events::{Event, Subjects},
    messages::Message,
    store,
};

/// Leaves out the events whose subject is gone, or is not the actor's to see.
pub async fn events(
    cx: &Context,
    actor: &Actor,
    budget: &Budget,
    subjects: Subjects,
    events: &[Event],
) -> Result<(Vec<pb::Event>, Reservation)> {
    let (found, sessions, held) = subjects.load(&cx.db, actor, budget, events).await?;
    let messages = messages(cx, actor, found).await?.into_iter().map(|it| (it.id.clone(), Data::Message(it)));
    let sessions = sessions.into_iter().map(|it| (it.id.to_string(), Data::Session(it.into())));
    let subjects: HashMap<_, _> = messages.chain(sessions).collect();
    let with_subject = |it: &Event| Some(event(it, subjects.get(&it.change.subject.to_string())?.clone()));
    Ok((events.iter().filter_map(with_subject).collect(), held))
}

/// The JSON that a webhook is sent. `None` if the public view rejects the message.
pub async fn webhook_body(cx: &Context, it: &Event, message: Message) -> Option<Vec<u8>> {
    let message = messages_for(cx, None, vec![message]).await.pop()?;
    let body = WebhookEvent::new(event(it, Data::Message(message)), &|url| url.resolve(&cx.config.base_url));
    Some(store::json(&body.ok()?))
}

fn event(Event { id, change }: &Event, data: Data) -> pb::Event {
    let change = pb::Change {
        r#type: change.event.to_proto(),
        subject: change.subject.to_string(),
        version: change.version,
        created_at: Some(change.at.into()),
    };
    pb::Event { id: id.clone(), change: Some(change), data: Some(data) }
}
