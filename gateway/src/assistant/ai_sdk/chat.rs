//! The conversation that a chat's id stands for, and the calls that the routes make on it.

use liaison_blocks::Block;
use liaison_platform::grpc::Details;
use liaison_proto::conversation::{
    CancelTurnRequest, ConversationRef, FindConversationRequest, GetTurnRequest, ListMessagesRequest,
    Message, RegenerateAnswerRequest, SendMessageRequest, TurnProgress,
};
use tonic::Status;

use super::request::UserMessage;
use crate::assistant::{Problem, RequestContext};

pub struct Chat {
    pub context: RequestContext,
    pub id: String,
}

#[derive(PartialEq)]
pub enum IfMissing {
    Create,
    Skip,
}

impl Chat {
    pub async fn find(
        context: RequestContext,
        name: String,
        if_missing: IfMissing,
    ) -> Result<Option<Self>, Status> {
        let create = if_missing == IfMissing::Create;
        let request = context.request(FindConversationRequest { kind: context.kind.clone(), name, create });
        let found = context.conversations().find_conversation(request).await?;
        Ok(found.into_inner().conversation_id.map(|id| Self { context, id }))
    }

    pub async fn in_path(context: RequestContext) -> Result<Option<Self>, Status> {
        let name = context.param("chat_id");
        Self::find(context, name, IfMissing::Skip).await
    }

    pub fn conversation(&self) -> Option<ConversationRef> {
        Some(ConversationRef { kind: self.context.kind.clone(), id: self.id.clone() })
    }

    /// The turn that answers this input, or with none the active turn.
    pub async fn turn(&self, input_id: Option<&str>) -> Result<Option<TurnProgress>, Status> {
        self.get_turn(GetTurnRequest { input_id: input_id.map(String::from), ..Default::default() }).await
    }

    /// The latest turn for the message that the client has under this id. An edit keeps that id, and changes the stored one.
    pub async fn turn_named(&self, name: String) -> Result<Option<TurnProgress>, Status> {
        self.get_turn(GetTurnRequest { name: Some(name), ..Default::default() }).await
    }

    async fn get_turn(&self, request: GetTurnRequest) -> Result<Option<TurnProgress>, Status> {
        let request = self.context.request(GetTurnRequest { conversation: self.conversation(), ..request });
        Ok(self.context.conversations().get_turn(request).await?.into_inner().turn)
    }

    /// The texts of the message that a turn answers, as the client is given them.
    pub async fn input_texts(&self, turn: &TurnProgress) -> Result<Vec<String>, Problem> {
        let request = self.context.request(ListMessagesRequest {
            conversation: self.conversation(),
            after_seq: turn.input_seq - 1,
            limit: 1,
            include_replaced: true,
            ..Default::default()
        });
        let messages = self.context.conversations().list_messages(request).await?.into_inner().messages;
        let blocks = messages.iter().flat_map(|input| &input.blocks).map(|json| serde_json::from_str(json));
        let mut blocks: Vec<Block> = blocks.collect::<Result<_, _>>()?;
        blocks.retain(|block| !matches!(block, Block::UserFileRef(_)));
        Ok(blocks.iter().map(Block::to_markdown).collect())
    }

    pub async fn last_message(&self) -> Result<Option<Message>, Status> {
        let request = self.context.request(ListMessagesRequest {
            conversation: self.conversation(),
            limit: 1,
            newest_first: true,
            ..Default::default()
        });
        Ok(self.context.conversations().list_messages(request).await?.into_inner().messages.pop())
    }

    /// Returns the turn that answers the message. For a repeat, that is the turn of the first attempt.
    pub async fn send(
        &self,
        message: UserMessage,
        replaces: Option<String>,
    ) -> Result<TurnProgress, Problem> {
        let request = self.context.request(SendMessageRequest {
            conversation: self.conversation(),
            idempotency_key: message.key.clone(),
            name: Some(message.name.clone()),
            replaces,
            context: message.context.clone(),
            claims: self.context.member.context_claims.clone(),
            blocks: message.blocks(&self.context).await?,
            ..Default::default()
        });
        let sent = self.context.conversations().send_message(request).await;
        self.turn_after(sent.map(|sent| sent.into_inner().message_id)).await
    }

    /// Returns the new turn.
    pub async fn regenerate(&self, input_id: String) -> Result<TurnProgress, Problem> {
        let request = self.context.request(RegenerateAnswerRequest {
            conversation: self.conversation(),
            input_id,
            idempotency_key: None,
            claims: self.context.member.context_claims.clone(),
        });
        let queued = self.context.conversations().regenerate_answer(request).await;
        self.turn_after(queued.map(|queued| queued.into_inner().input_id)).await
    }

    /// The turn to show for a request that gave an input's id, or was refused.
    async fn turn_after(&self, outcome: Result<String, Status>) -> Result<TurnProgress, Problem> {
        let status = match outcome {
            Ok(input_id) => return self.turn(Some(&input_id)).await?.ok_or_else(Problem::internal),
            Err(status) => status,
        };
        let Some(input_id) = Details::of(&status).resource else { return Err(status.into()) };
        // The key covers the parts, so a conflict is a repeat whose inline files were given new ids.
        match self.turn(Some(&input_id)).await? {
            Some(first) => Ok(first),
            None => self.prepared_reply(input_id).await?.ok_or_else(|| status.into()),
        }
    }

    pub async fn cancel(&self, input_id: String) -> Result<(), Status> {
        let request = self.context.request(CancelTurnRequest { conversation: self.conversation(), input_id });
        self.context.conversations().cancel_turn(request).await.map(drop)
    }

    /// A safety rule can answer the message that it rejects, as with a helpline. That reply belongs to no turn.
    async fn prepared_reply(&self, input_id: String) -> Result<Option<TurnProgress>, Status> {
        let reply = self.last_message().await?.filter(|last| last.input_id.as_ref() == Some(&input_id));
        Ok(reply.map(|reply| TurnProgress {
            input_id,
            input_seq: reply.seq - 1,
            last_reply_seq: reply.seq,
            version: reply.version,
            ..Default::default()
        }))
    }
}
