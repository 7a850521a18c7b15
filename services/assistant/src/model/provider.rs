//! One model at one provider, and a request to it.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use liaison_platform::{cpu, span, trace};
use liaison_types::{Time, hash};
use reqwest::header::SERVER;
use tracing::Instrument;

use super::{
    api::{self, Api, Request},
    fit::{self, Fit, Reasoning, Sent},
    prompt::Prompt,
    response::{self, Finished},
};
use crate::{
    ApiKind, ProviderConfig,
    endpoint::{Endpoint, ModelError},
    reply_buffer::ReplyBuffer,
    tools::Definition,
    transcript::{Response, Window},
    worker::BYTES_PER_TOKEN,
};

/// How long a conversation keeps to a window that the model has shown.
const WINDOW_SECONDS: i64 = 3600;

pub struct Provider {
    pub config: ProviderConfig,
    /// Marks what this model made.
    pub origin: String,
    pub endpoint: Endpoint,
    api: &'static dyn Api,
    /// Off once a request was refused with them, and then answered without.
    takes_optional_fields: AtomicBool,
}

/// What a step of a turn asks of whichever model answers it.
#[derive(Clone)]
pub struct Step {
    pub prompt: Arc<Prompt>,
    pub tools: Arc<[Arc<Definition>]>,
    pub forbids_calls: bool,
    pub conversation: Arc<str>,
}

impl Provider {
    pub fn new(config: ProviderConfig) -> reqwest::Result<Self> {
        let (api, mut endpoint) = (api::of(config.api), config.endpoint.clone());
        endpoint.url.set_path(&format!("{}/{}", endpoint.url.path().trim_end_matches('/'), api.path()));
        let origin =
            hash::hex(&hash::of_parts([&endpoint.url[..url::Position::AfterPath], &config.name])[..4]);
        let own_words = config.request.keys().chain([&config.name]).map(|word| word.to_lowercase()).collect();
        Ok(Self {
            endpoint: Endpoint::new(endpoint, own_words)?,
            config,
            origin,
            api,
            takes_optional_fields: true.into(),
        })
    }

    /// `history_tokens` is what the prompt's history was chosen for, and `window` what the conversation has seen.
    pub fn first_fit(&self, history_tokens: u32, window: Option<&Window>) -> Fit {
        let seen = window.filter(|it| {
            it.origin == self.origin && Time::now().unix_seconds() < it.seen_at + WINDOW_SECONDS
        });
        let tokens = seen.map(|window| window.tokens).into_iter().chain(self.config.context_tokens).min();
        let mut fit = Fit::new(&self.config, tokens, self.takes_optional_fields.load(Relaxed));
        if self.config.endpoint.history_tokens < history_tokens {
            fit.history_bytes = self.config.endpoint.history_tokens as usize * BYTES_PER_TOKEN as usize;
        }
        fit
    }

    /// Asks, and asks again with less for as long as that may help.
    pub async fn respond(
        self: &Arc<Self>,
        step: &Step,
        fit: &mut Fit,
        reply: &ReplyBuffer,
    ) -> Result<Finished, ModelError> {
        let model = &self.config.name;
        loop {
            let span = span!(
                "client",
                format_args!("chat {model}"),
                gen_ai.operation.name = "chat",
                gen_ai.provider.name = self.api.provider(),
                gen_ai.request.model = model
            );
            let (body, sent) = Box::pin(self.encode(step, fit, reply)).await;
            let error = match self.request(body, &sent, reply).instrument(span.clone()).await {
                Ok(finished) => {
                    self.learn(&finished, fit, &sent, reply);
                    return Ok(finished);
                }
                Err(error) => error,
            };
            trace::fail(&span, error.class());
            let retry_with = reply.transcript().text().is_empty().then(|| fit.adapt(&error, &sent)).flatten();
            tracing::warn!(model, cause = ?error, retry_with, "the model call failed");
            if retry_with.is_none() {
                return Err(error);
            }
        }
    }

    async fn encode(self: &Arc<Self>, step: &Step, fit: &Fit, reply: &ReplyBuffer) -> (Vec<u8>, Sent) {
        let (this, step, fit) = (self.clone(), step.clone(), fit.clone());
        let responses = reply.transcript().responses().to_vec();
        let tool_bytes = if fit.tools { step.tools.iter().map(|tool| tool.bytes()).sum() } else { 0 };
        let images =
            responses.iter().flat_map(|it| &it.calls).flat_map(|it| &it.images).map(|it| it.base64.len());
        let bytes = step.prompt.bytes
            + tool_bytes
            + responses.iter().map(Response::text_bytes).chain(images).sum::<usize>();
        let encode = move || {
            let (system, messages, sent) = step.prompt.fit(&fit, &this.origin, responses, tool_bytes);
            let request = Request {
                model: &this.config.name,
                system,
                messages,
                tools: if sent.has_tools { &step.tools } else { &[] },
                forbids_calls: sent.has_tools && step.forbids_calls,
                has_optional_fields: fit.optional_fields,
                needs_reasoning: fit.reasoning == Reasoning::Everywhere,
                cache_key: &step.conversation,
                settings: &this.config.request,
            };
            (request.to_json(this.api), sent)
        };
        cpu::offload(bytes, encode).await
    }

    async fn request(&self, body: Vec<u8>, sent: &Sent, reply: &ReplyBuffer) -> Result<Finished, ModelError> {
        let response = Box::pin(self.endpoint.post(body.into())).await?;
        // On this API it answers as if a document were not there.
        let is_llama_cpp = response.headers().get(SERVER).is_some_and(|server| server == "llama.cpp");
        if sent.has_pdfs && is_llama_cpp && self.config.api == ApiKind::Anthropic {
            return Err(ModelError::NoFileSupport);
        }
        reply.set_author(&self.config.name, &self.config.endpoint.image_hosts);
        response::read(response, self.api.decoder(), reply, sent.bytes).await
    }

    fn learn(&self, finished: &Finished, fit: &mut Fit, sent: &Sent, reply: &ReplyBuffer) {
        self.takes_optional_fields.fetch_and(fit.optional_fields, Relaxed);
        if let Some(tokens) = finished.input_tokens.and_then(|tokens| fit::window_shown_by(tokens, sent)) {
            let model = &self.config.name;
            tracing::warn!(
                model,
                tokens,
                "the model read only part of its prompt; enlarge its window, or set context_tokens"
            );
            fit.set_window(tokens);
            reply.transcript().window =
                Some(Window { origin: self.origin.clone(), tokens, seen_at: Time::now().unix_seconds() });
        }
    }
}
