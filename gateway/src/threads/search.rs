//! `search`: the assistants, and those of their capabilities that fit some words.

use std::collections::{BTreeMap, BTreeSet};

use heck::ToSnakeCase;
use liaison_platform::cpu;
use liaison_proto::conversation as pb;
use liaison_types::bounded::{Text, Within};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, value::RawValue};

use super::{Caller, ThreadProblem};

const DEFAULT_RESULTS: usize = 10;
/// How much more a word counts in a name than in a description.
const NAME_WEIGHT: f64 = 3.0;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "CapabilitySearch")]
pub struct Search {
    /// What you want done, in a few words. With no words, every capability fits.
    query: Text<2000>,
    /// 10 by default.
    num_results: Option<Within<1, 100>>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "CapabilitySearchResults")]
pub struct SearchResults {
    /// Every assistant, whatever the query. Each takes messages in plain words.
    agents: Vec<Agent>,
    /// Best first.
    results: Vec<Capability>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ThreadAgent")]
struct Agent {
    /// The `targetAgent` of a thread.
    agent: String,
    name: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ThreadCapability")]
struct Capability {
    agent: String,
    capability: String,
    description: String,
    /// The JSON Schema of its arguments.
    #[schemars(with = "Map<String, Value>")]
    input_schema: Box<RawValue>,
    #[schemars(extend("const" = "ready"))]
    readiness: &'static str,
    can_start_thread: bool,
}

pub async fn search(caller: &Caller, search: Search) -> Result<SearchResults, ThreadProblem> {
    let assistants = &caller.gateway.config.assistants;
    let listed = caller.threads(0).list_capabilities(caller.request(pb::ListCapabilitiesRequest {})).await?;
    let offers = listed.into_inner().offers.into_iter().filter(|offer| assistants.contains_key(&offer.kind));
    let offers: Vec<_> = offers.filter_map(|offer| Some((offer.kind, offer.capability?))).collect();
    let bytes = offers.iter().map(|(_, capability)| capability.description.len()).sum();
    let count = search.num_results.map_or(DEFAULT_RESULTS, |n| n.0 as usize);
    let best = cpu::offload(bytes, move || Vec::from_iter(rank(&search.query, offers).take(count))).await;
    let results = best.into_iter().map(|(agent, capability)| {
        Ok(Capability {
            agent,
            input_schema: serde_json::from_str(&capability.input_schema)?,
            capability: capability.name,
            description: capability.description,
            readiness: "ready",
            can_start_thread: true,
        })
    });
    let agents = BTreeMap::from_iter(assistants).into_iter().map(|(kind, settings)| Agent {
        agent: kind.clone(),
        name: settings.client.get("name").and_then(Value::as_str).unwrap_or(kind).into(),
    });
    Ok(SearchResults { agents: agents.collect(), results: results.collect::<serde_json::Result<_>>()? })
}

/// A word counts for more the fewer capabilities have it. Equals keep their order.
fn rank<T>(query: &str, offers: Vec<(T, pb::Capability)>) -> impl Iterator<Item = (T, pb::Capability)> {
    let wanted: BTreeSet<_> = words(query).collect();
    let hits_in = |capability: &pb::Capability| -> BTreeMap<_, _> {
        let name = capability.name.to_snake_case();
        // The name comes last, so that its weight wins.
        let weighed = words(&capability.description).map(|word| (word, 1.0));
        let weighed = weighed.chain(words(&name).map(|word| (word, NAME_WEIGHT)));
        weighed.filter(|(word, _)| wanted.contains(word)).collect()
    };
    let hits: Vec<_> = offers.iter().map(|(_, capability)| hits_in(capability)).collect();
    let mut frequency = BTreeMap::<_, f64>::new();
    for word in hits.iter().flat_map(BTreeMap::keys) {
        *frequency.entry(word).or_default() += 1.0;
    }
    let total = offers.len() as f64;
    let scores = hits.iter().map(|hits| {
        hits.iter().map(|(word, weight)| weight * (total / frequency[word]).ln_1p()).sum::<f64>()
    });
    let mut ranked: Vec<_> =
        scores.zip(offers).filter(|(score, _)| *score > 0.0 || wanted.is_empty()).collect();
    ranked.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    ranked.into_iter().map(|(_, offer)| offer)
}

/// In lower case, and without the `s` of a plural.
fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(|word| {
        let word = word.to_lowercase();
        word.strip_suffix('s').filter(|stem| stem.len() > 2).map(String::from).unwrap_or(word)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ranked(query: &str) -> Vec<&'static str> {
        let offers = [
            ("lookup", "Find an order, and any refunds."),
            ("refundOrder", "Pay the money back."),
            ("invoice", "Send an invoice for an order."),
            ("weather", "Tomorrow's forecast."),
        ];
        let offers = offers.map(|(name, about)| {
            (name, pb::Capability { name: name.into(), description: about.into(), ..Default::default() })
        });
        rank(query, offers.into()).map(|(name, _)| name).collect()
    }

    #[test]
    fn names_and_rare_words_count_most() {
        assert_eq!(ranked("Refund an order"), ["refundOrder", "lookup", "invoice"]);
        assert_eq!(ranked("an MONEY"), ["refundOrder", "lookup", "invoice"]);
        assert_eq!(ranked("invoices"), ["invoice"]);
        assert!(ranked("zebra").is_empty());
        assert_eq!(ranked(" * "), ["lookup", "refundOrder", "invoice", "weather"]);
    }
}
