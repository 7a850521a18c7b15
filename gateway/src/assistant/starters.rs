//! `POST /prompt-starters`: first messages to offer, chosen by where the member came from.

use axum::Json;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    body::Body,
    context::RequestContext,
    params::{Query, Within},
    referrer::Referrer,
};

const MIN_PROMPTS: usize = 3;

/// Symbols and texts.
type BuiltIn = &'static [(&'static str, &'static str)];

const FOR_ANY_ASSISTANT: BuiltIn = &[
    ("💡", "What can you help me with?"),
    ("🧭", "Where is a good place to start?"),
    ("💬", "Give me some examples of what I can ask"),
];
const DEMO_GENERAL: BuiltIn = &[
    ("🏡", "A three bedroom house for sale"),
    ("🚗", "An electric car"),
    ("🪑", "An oak dining table"),
    ("🏖️", "A flat to rent by the beach"),
    ("🎸", "An acoustic guitar"),
];
const DEMO_PROPERTY: BuiltIn = &[
    ("🏡", "A three bedroom house for sale"),
    ("🏖️", "A flat to rent by the beach"),
    ("🐕", "A house to rent where pets are welcome"),
    ("🏙️", "An apartment in the city centre"),
    ("🐎", "A farmhouse with paddocks"),
];

/// One of the operator's starters.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Starter {
    pub symbol: String,
    pub text: String,
    /// The referrers that it is for. With none, it is for all.
    #[serde(default)]
    referrers: Vec<SourceType>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SourceType {
    Direct,
    Homepage,
    PropertyHomepage,
    PropertyDeepLink,
    SearchForm,
    SearchResults,
    Listing,
}

impl From<Referrer> for SourceType {
    fn from(referrer: Referrer) -> Self {
        match referrer {
            Referrer::Direct => Self::Direct,
            Referrer::Homepage { .. } => Self::Homepage,
            Referrer::PropertyHomepage => Self::PropertyHomepage,
            Referrer::PropertyDeepLink => Self::PropertyDeepLink,
            Referrer::SearchForm { .. } => Self::SearchForm,
            Referrer::SearchResults { .. } => Self::SearchResults,
            Referrer::Listing { .. } => Self::Listing,
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub struct StartersQuery {
    max_prompts: Within<3, 20>,
}

impl Default for StartersQuery {
    fn default() -> Self {
        Self { max_prompts: Within(3) }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct PromptStartersBody {
    /// Left out, it counts as `direct`.
    referrer: Option<Referrer>,
}

#[derive(Serialize, JsonSchema)]
pub struct PromptStartersResponse {
    /// At least three, the most fitting first.
    prompts: Vec<PromptStarter>,
}

#[derive(Serialize, JsonSchema)]
struct PromptStarter {
    /// An emoji.
    symbol: String,
    text: String,
}

pub async fn suggest(
    context: RequestContext,
    Query(query): Query<StartersQuery>,
    Body(body): Body<PromptStartersBody>,
) -> Json<PromptStartersResponse> {
    let source = body.referrer.map_or(SourceType::Direct, SourceType::from);
    let starters = &context.settings.starters;
    let own = starters.iter().filter(|starter| starter.referrers.contains(&source));
    let general = starters.iter().filter(|starter| starter.referrers.is_empty());
    let (max_prompts, mut prompts) = (query.max_prompts.0 as usize, Vec::new());
    fill(&mut prompts, max_prompts, own.chain(general).map(|starter| (&*starter.symbol, &*starter.text)));

    let built_in = match (context.settings.searches_demo_catalogue, source) {
        (false, _) => FOR_ANY_ASSISTANT,
        (true, SourceType::PropertyHomepage | SourceType::PropertyDeepLink) => DEMO_PROPERTY,
        (true, _) => DEMO_GENERAL,
    };
    // If the operator has starters, built-in ones only fill up to the minimum.
    let wanted = if prompts.is_empty() { max_prompts } else { MIN_PROMPTS };
    fill(&mut prompts, wanted, built_in.iter().copied());
    Json(PromptStartersResponse { prompts })
}

/// Adds candidates until there are `count` prompts, and no text twice.
fn fill<'a>(
    prompts: &mut Vec<PromptStarter>,
    count: usize,
    candidates: impl Iterator<Item = (&'a str, &'a str)>,
) {
    for (symbol, text) in candidates {
        if prompts.len() < count && prompts.iter().all(|prompt| prompt.text != text) {
            prompts.push(PromptStarter { symbol: symbol.into(), text: text.into() });
        }
    }
}
