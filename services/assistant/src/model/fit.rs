//! How much of a prompt one model is sent. Each refusal that the prompt may have caused takes something away.

use crate::{ProviderConfig, endpoint::ModelError, input::Modalities};

/// Text takes about four bytes a token. The rest of the window is for the response, and for denser text.
const BYTES_PER_TOKEN_OF_WINDOW: usize = 3;
/// No model's window is smaller, so a refusal of less text has another cause.
const SMALL_BYTES: usize = 4 << 10;
/// The turn that is being answered is never cut to less.
pub const MIN_CURRENT_BYTES: usize = 1 << 10;
/// What a refusal names, if it is of a field that the request can do without.
const OPTIONAL_FIELDS: [&str; 5] =
    ["stream_options", "include_usage", "encrypted", "prompt_cache_key", "cache_control"];
const MEDIA_WORDS: [&str; 6] = ["image", "images", "image_url", "vision", "multimodal", "media"];

#[derive(Debug, Clone, PartialEq)]
pub struct Fit {
    pub window_bytes: Option<usize>,
    pub history_bytes: usize,
    /// For the turn that is being answered.
    pub current_bytes: usize,
    pub images: Images,
    pub pdfs: bool,
    pub reasoning: Reasoning,
    pub tools: bool,
    pub optional_fields: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Images {
    All,
    OfCurrentTurn,
    None,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reasoning {
    /// What this model made.
    Own,
    /// The same, and an empty one on every other answer.
    Everywhere,
    None,
}

/// What a request held.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sent {
    pub history_bytes: usize,
    pub current_bytes: usize,
    /// Of all its text, with the instructions and the tools.
    pub bytes: usize,
    pub has_earlier_images: bool,
    pub has_images: bool,
    pub has_pdfs: bool,
    pub has_answers: bool,
    pub has_reasoning: bool,
    pub has_tools: bool,
}

impl Fit {
    pub fn new(config: &ProviderConfig, window_tokens: Option<u32>, optional_fields: bool) -> Self {
        Self {
            window_bytes: window_tokens.map(window_bytes),
            history_bytes: usize::MAX,
            current_bytes: usize::MAX,
            images: if config.endpoint.vision { Images::All } else { Images::None },
            pdfs: config.pdf_parts,
            reasoning: Reasoning::Own,
            tools: true,
            optional_fields,
        }
    }

    pub fn set_window(&mut self, tokens: u32) {
        self.window_bytes = Some(window_bytes(tokens));
    }

    pub fn modalities(&self, is_current: bool) -> Modalities {
        Modalities {
            images: self.images == Images::All || (is_current && self.images != Images::None),
            pdfs: self.pdfs,
        }
    }

    /// Returns what it has changed, if the request is worth sending again.
    pub fn adapt(&mut self, error: &ModelError, sent: &Sent) -> Option<&'static str> {
        let mentions = |words: &[&str]| error.refusal().is_some_and(|refusal| refusal.mentions(words));
        match error {
            ModelError::NoToolSupport if sent.has_tools => {
                self.tools = false;
                Some("no tools")
            }
            ModelError::NoFileSupport => self.drop_media(sent),
            ModelError::PromptTooLong => self
                .drop_earlier_images(sent)
                .or_else(|| self.shorten(sent))
                .or_else(|| self.drop_media(sent)),
            _ if sent.has_images && mentions(&MEDIA_WORDS) && !error.is_busy() => {
                self.drop_earlier_images(sent).or_else(|| self.drop_media(sent))
            }
            _ if !error.is_bad_request() => None,
            _ if self.optional_fields && mentions(&OPTIONAL_FIELDS) => {
                self.optional_fields = false;
                Some("no optional fields")
            }
            _ if error.refusal().is_some_and(|refusal| refusal.is_of_a_setting()) => None,
            _ if self.reasoning == Reasoning::Own
                && sent.has_answers
                && !sent.has_reasoning
                && mentions(&["reasoning_content"]) =>
            {
                self.reasoning = Reasoning::Everywhere;
                Some("empty reasoning")
            }
            _ => self.guess(sent),
        }
    }

    /// For a refusal in unknown words. What costs the answer least goes first.
    fn guess(&mut self, sent: &Sent) -> Option<&'static str> {
        if sent.has_pdfs {
            return self.drop_media(sent);
        }
        if sent.has_reasoning || self.reasoning == Reasoning::Everywhere {
            self.reasoning = Reasoning::None;
            return Some("no reasoning");
        }
        let is_large = sent.history_bytes + sent.current_bytes > SMALL_BYTES;
        let changed = self.drop_earlier_images(sent).or_else(|| is_large.then(|| self.shorten(sent))?);
        changed.or_else(|| self.drop_media(sent)).or_else(|| {
            self.history_bytes = 0;
            (sent.history_bytes > 0).then_some("no history")
        })
    }

    fn drop_earlier_images(&mut self, sent: &Sent) -> Option<&'static str> {
        sent.has_earlier_images.then(|| {
            self.images = Images::OfCurrentTurn;
            "no earlier images"
        })
    }

    /// The text gets its room back, since it may have been cut in vain.
    fn drop_media(&mut self, sent: &Sent) -> Option<&'static str> {
        let change = if sent.has_pdfs { "PDFs as text" } else { sent.has_images.then_some("no images")? };
        if sent.has_pdfs {
            self.pdfs = false
        } else {
            self.images = Images::None
        }
        (self.history_bytes, self.current_bytes) = (usize::MAX, usize::MAX);
        Some(change)
    }

    /// Halves the history, or the turn that is being answered if that is most of the prompt.
    fn shorten(&mut self, sent: &Sent) -> Option<&'static str> {
        let current_bytes = self.current_bytes.min(sent.current_bytes) / 2;
        if current_bytes >= MIN_CURRENT_BYTES && current_bytes > sent.history_bytes {
            self.current_bytes = current_bytes;
            return Some("a shorter turn");
        }
        self.history_bytes = self.history_bytes.min(sent.history_bytes) / 2;
        (sent.history_bytes > 0).then_some("less history")
    }
}

fn window_bytes(tokens: u32) -> usize {
    tokens as usize * BYTES_PER_TOKEN_OF_WINDOW
}

/// The window of a model that has counted far fewer tokens than it was sent, as Ollama does when it drops the front.
pub fn window_shown_by(input_tokens: i64, sent: &Sent) -> Option<u32> {
    const MOST_BYTES_PER_TOKEN: usize = 7;
    let tokens = u32::try_from(input_tokens).ok().filter(|tokens| *tokens >= 1000)?;
    (sent.bytes > tokens as usize * MOST_BYTES_PER_TOKEN).then(|| tokens.checked_next_power_of_two())?
}

#[cfg(test)]
mod tests {
    use reqwest::StatusCode;
    use serde_json::json;

    use super::*;

    /// What is taken away, in order, from a request that is refused every time.
    fn changes(status: u16, error: serde_json::Value, whole: Sent) -> Vec<&'static str> {
        let error = ModelError::from_refusal(StatusCode::from_u16(status).unwrap(), &error, None, &[]);
        let (window_bytes, history_bytes, current_bytes) = (None, usize::MAX, usize::MAX);
        let (images, reasoning) = (Images::All, Reasoning::Own);
        let mut fit = Fit {
            window_bytes,
            history_bytes,
            current_bytes,
            images,
            reasoning,
            pdfs: true,
            tools: true,
            optional_fields: true,
        };
        Vec::from_iter(std::iter::from_fn(|| {
            let sent = Sent {
                history_bytes: whole.history_bytes.min(fit.history_bytes),
                current_bytes: whole.current_bytes.min(fit.current_bytes),
                has_earlier_images: whole.has_earlier_images && fit.images == Images::All,
                has_images: whole.has_images && fit.images != Images::None,
                has_pdfs: whole.has_pdfs && fit.pdfs,
                has_reasoning: whole.has_reasoning && fit.reasoning != Reasoning::None,
                ..whole
            };
            fit.adapt(&error, &sent)
        }))
    }

    #[test]
    fn a_refusal_in_unknown_words_takes_away_the_least_first_and_comes_to_an_end() {
        let (has_earlier_images, has_images, has_pdfs, has_reasoning) = (true, true, true, true);
        let sent = Sent {
            history_bytes: 6000,
            has_earlier_images,
            has_images,
            has_pdfs,
            has_reasoning,
            ..Sent::default()
        };
        assert_eq!(
            changes(400, json!("Nein."), sent),
            [
                "PDFs as text",
                "no reasoning",
                "no earlier images",
                "less history",
                "no images",
                "less history",
                "no history"
            ]
        );
        let large = Sent { current_bytes: 9000, ..Sent::default() };
        assert_eq!(changes(400, json!("Nein."), large), ["a shorter turn"; 2]);
    }

    #[test]
    fn nothing_is_taken_away_for_a_setting_a_key_or_a_busy_model() {
        let sent = Sent { history_bytes: 9000, has_images: true, ..Sent::default() };
        for (status, error) in
            [(400, json!({"param": "temperature"})), (401, json!("No.")), (429, json!("Too many images."))]
        {
            assert_eq!(changes(status, error, sent), [""; 0]);
        }
        assert_eq!(changes(500, json!("image input is not supported"), sent), ["no images"]);
    }

    #[test]
    fn a_model_that_read_far_less_than_it_was_sent_shows_its_window() {
        let window = |tokens, bytes| window_shown_by(tokens, &Sent { bytes, ..Sent::default() });
        assert_eq!([window(3900, 40_000), window(9000, 40_000), window(7, 40_000)], [Some(4096), None, None]);
    }
}
