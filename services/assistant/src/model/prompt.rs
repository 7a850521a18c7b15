//! All that a model could be sent of a conversation, and the part of it that fits one request.

use liaison_blocks::{ARTIFACT_GUIDE, CHOICES_GUIDE};
use liaison_proto::worker::{ConversationContext, Exchange, MessageContext, Turn};
use liaison_types::{
    hash,
    text::{abridge, abridge_object, budget_shares, fair_cap},
};

use super::{
    api::Message,
    fit::{Fit, MIN_CURRENT_BYTES, Reasoning, Sent},
    past_turn,
};
use crate::{
    history::{OMITTED, answer_bytes, replaced_calls},
    images::{self, ImagePolicy},
    input::{Input, InputReader, Media, notes},
    tools::{Tools, function_name},
    transcript::{Response, StoredTurn, Window},
    turn_context::{self, TurnContext},
};

const IMAGES_NOT_SHOWN: &str = "\n[Its images cannot be shown to you.]";

pub struct Prompt {
    instructions: Option<String>,
    has_artifacts: bool,
    conversation: ConversationContext,
    /// Oldest first.
    history: Vec<(MemberMessage, Vec<Response>)>,
    /// Whether there are turns before those.
    is_truncated: bool,
    current: MemberMessage,
    /// The latest that an earlier turn has stored.
    pub window: Option<Window>,
    /// Of its texts and its files.
    pub bytes: usize,
}

struct MemberMessage {
    id: String,
    input: Input,
    context: MessageContext,
}

/// A turn as one model is sent it.
struct FittedTurn<'a> {
    context: &'a MessageContext,
    texts: Vec<String>,
    media: Vec<Media>,
    responses: Vec<Response>,
}

impl Prompt {
    pub async fn new(
        context: &TurnContext<'_>,
        tools: &Tools,
        instructions: Option<&str>,
        mut reader: InputReader<'_>,
    ) -> Self {
        let turn = context.turn;
        instructions.iter().for_each(|text| context.reply.images().record_input(text));
        let current = MemberMessage {
            id: turn.input.as_ref().map(|input| input.id.clone()).unwrap_or_default(),
            input: reader.read_newest().await,
            context: turn.input_context.clone().unwrap_or_default(),
        };
        let (mut newest_first, mut bytes, mut answers_bytes) = (Vec::new(), current.input.bytes(), 0);
        for exchange in steady_history(turn).iter().rev() {
            let input = reader.read(turn_context::blocks(&exchange.input_blocks)).await;
            (bytes, answers_bytes) = (bytes + input.bytes(), answers_bytes + answer_bytes(exchange));
            let context = exchange.input_context.clone().unwrap_or_default();
            newest_first
                .push((MemberMessage { id: exchange.input_id.clone(), input, context }, exchange.clone()));
        }
        let built_in = tools.built_in();
        let read = move |images: &mut ImagePolicy| {
            let (mut history, mut latest_window) = (Vec::new(), None);
            for (message, exchange) in newest_first.into_iter().rev() {
                let StoredTurn { responses, window } = past_turn::read(&exchange, &built_in, images);
                history.push((message, responses));
                latest_window = window.or(latest_window);
            }
            (history, latest_window)
        };
        let (history, window) = images::offload(context.reply, answers_bytes, read).await;
        Self {
            instructions: instructions.map(String::from),
            has_artifacts: tools.can_make_artifacts(),
            conversation: turn.conversation_context.clone().unwrap_or_default(),
            history,
            is_truncated: turn.history_truncated,
            current,
            window,
            bytes: bytes + answers_bytes,
        }
    }

    /// The system prompt and the messages for the model `origin`. `responses` are those of this turn so far.
    pub fn fit(
        &self,
        fit: &Fit,
        origin: &str,
        responses: Vec<Response>,
        tool_bytes: usize,
    ) -> (String, Vec<Message>, Sent) {
        let mut system = self.system(tool_bytes > 0);
        let room = fit
            .window_bytes
            .map_or(usize::MAX, |window| window.saturating_sub(system.len() + tool_bytes).max(window / 4));
        let mut current = FittedTurn::new(&self.current, responses, fit, origin, true);
        let own_share = if self.history.is_empty() { room } else { room / 4 * 3 };
        current.abridge(own_share.max(MIN_CURRENT_BYTES).min(fit.current_bytes));

        let mut turns = Vec::from_iter(
            self.history
                .iter()
                .rev()
                .map(|(message, responses)| FittedTurn::new(message, responses.clone(), fit, origin, false)),
        );
        let budget = fit.history_bytes.min(room.saturating_sub(current.bytes()));
        if turns.iter().map(FittedTurn::bytes).sum::<usize>() > budget {
            let shares = budget_shares(turns.iter().map(FittedTurn::bytes), budget);
            turns.truncate(shares.len());
            turns.iter_mut().zip(shares).for_each(|(turn, share)| turn.abridge(share));
        }
        if self.is_truncated || turns.len() < self.history.len() {
            system.extend(["\n\n", OMITTED]);
        }
        let (history_bytes, current_bytes) = (turns.iter().map(FittedTurn::bytes).sum(), current.bytes());
        let has_earlier_images = turns.iter().any(FittedTurn::has_images);
        turns.reverse();
        turns.push(current);
        let responses = || turns.iter().flat_map(|turn| &turn.responses);
        let sent = Sent {
            history_bytes,
            current_bytes,
            bytes: history_bytes + current_bytes + system.len() + tool_bytes,
            has_earlier_images,
            has_images: turns.iter().any(FittedTurn::has_images),
            has_pdfs: turns.iter().flat_map(|turn| &turn.media).any(Media::is_pdf),
            has_answers: responses().next().is_some(),
            has_reasoning: responses().any(|response| !response.provenance.extras.is_empty()),
            has_tools: tool_bytes > 0,
        };
        (system, self.messages(turns), sent)
    }

    /// What all conversations share comes first, for the provider's cache.
    fn system(&self, has_tools: bool) -> String {
        let date = format!(
            "The date is {} (UTC), unless a later one is given.",
            notes::date(self.conversation.create_time)
        );
        let guides =
            [has_tools.then_some(CHOICES_GUIDE), (has_tools && self.has_artifacts).then_some(ARTIFACT_GUIDE)];
        Vec::from_iter(
            self.instructions
                .as_deref()
                .into_iter()
                .chain(guides.into_iter().flatten())
                .chain([date.as_str()]),
        )
        .join("\n\n")
    }

    fn messages(&self, turns: Vec<FittedTurn<'_>>) -> Vec<Message> {
        let notes =
            notes::for_messages(&self.conversation, &Vec::from_iter(turns.iter().map(|turn| turn.context)));
        let mut messages = Vec::new();
        for (FittedTurn { mut texts, media, responses, .. }, note) in turns.into_iter().zip(notes) {
            texts.extend(note);
            messages.push(Message::User { text: texts.join("\n\n"), media });
            messages.extend(responses.into_iter().map(Message::Assistant));
        }
        messages
    }
}

/// A history that is full loses its oldest turn with each new one, which would spoil the provider's cache every time.
/// So it starts at one of the turns that their ids single out, and stays there for several requests.
fn steady_history(turn: &Turn) -> &[Exchange] {
    const MIN_TURNS: usize = 16;
    let spare =
        if turn.history_truncated && turn.history.len() >= MIN_TURNS { turn.history.len() / 4 } else { 0 };
    let start =
        turn.history[..spare].iter().position(|exchange| exchange.input_id.ends_with(['0', '4', '8', 'c']));
    &turn.history[start.unwrap_or(0)..]
}

impl<'a> FittedTurn<'a> {
    fn new(
        message: &'a MemberMessage,
        mut responses: Vec<Response>,
        fit: &Fit,
        origin: &str,
        is_current: bool,
    ) -> Self {
        let modalities = fit.modalities(is_current);
        let mut calls_before = 0;
        for Response { calls, provenance, .. } in &mut responses {
            let is_own = provenance.origin == origin;
            if !is_own || fit.reasoning == Reasoning::None {
                provenance.extras.clear();
            }
            for call in calls {
                calls_before += 1;
                call.name = function_name(&call.name);
                if !is_own {
                    // Nine letters and digits are the one form that every provider takes.
                    call.id = hash::hex(hash::of_parts([&message.id, &calls_before.to_string()]))[..9].into();
                    call.extras.clear();
                }
                if !modalities.images && !std::mem::take(&mut call.images).is_empty() {
                    call.result += IMAGES_NOT_SHOWN;
                }
            }
        }
        let (mut texts, media) = message.input.render(modalities);
        texts.extend(replaced_calls(&message.context, Vec::new()));
        Self { context: &message.context, texts, media, responses }
    }

    fn bytes(&self) -> usize {
        let texts = self.texts.iter().map(String::len).chain(self.responses.iter().map(Response::text_bytes));
        texts.sum::<usize>() + self.context.context.len()
    }

    fn has_images(&self) -> bool {
        let mut calls = self.responses.iter().flat_map(|response| &response.calls);
        self.media.iter().any(|media| !media.is_pdf()) || calls.any(|call| !call.images.is_empty())
    }

    /// Cuts its longest texts until all fit in about `max_bytes`. Ids and signed reasoning must stay as they are.
    fn abridge(&mut self, max_bytes: usize) {
        if self.bytes() <= max_bytes {
            return;
        }
        let (mut texts, mut arguments) = (Vec::from_iter(&mut self.texts), Vec::new());
        for Response { text, calls, provenance } in &mut self.responses {
            texts.push(text);
            let reasoning = provenance.extras.values_mut();
            texts.extend(
                reasoning.filter_map(|it| {
                    if let serde_json::Value::String(text) = it { Some(text) } else { None }
                }),
            );
            for call in calls {
                texts.push(&mut call.result);
                arguments.push(&mut call.arguments);
            }
        }
        let cap = fair_cap(texts.iter().chain(&arguments).map(|text| text.len()), max_bytes);
        texts.into_iter().for_each(|text| *text = abridge(text, cap).into_owned());
        arguments.into_iter().for_each(|json| *json = abridge_object(json, cap).into_owned());
    }
}
