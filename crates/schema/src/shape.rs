//! How much a schema can do to one value before it steps into another, with every `$ref` written out.

use jsonschema::{Draft, Registry, uri};
use jsonschema_graph::{Keyword, NodeId, Position, SchemaGraph};
use serde_json::Value;

use crate::{fuel::Prices, pattern::Patterns};

const MAX_WIDTH: usize = 10_000;
/// Each of them takes stack, at each level of the value.
const MAX_CHAIN: usize = 32;
const BASE: &str = "json-schema:///";

/// What a subschema applies to its own value, through `$ref`, `allOf` and the like.
#[derive(Clone, Copy, Default)]
struct Reach {
    /// How many subschemas run.
    width: usize,
    /// How many run again to tell an `unevaluated` keyword what they saw.
    rerun: usize,
    /// The longest path of them.
    chain: usize,
}

/// Refuses a schema that reaches too far. The patterns of its `patternProperties` are added to `patterns`.
pub fn prices(schema: &Value, patterns: &mut Patterns) -> Result<Prices, String> {
    let draft = Draft::default().detect(schema);
    let registry = Registry::new().add(BASE, draft.create_resource_ref(schema));
    let registry = registry.and_then(|it| it.draft(draft).prepare()).map_err(|error| error.to_string())?;
    let graph = uri::from_str(BASE).and_then(|base| SchemaGraph::build(registry.resolver(base).lookup("#")?));
    let graph = graph.map_err(|error| error.to_string())?;

    let (mut known, mut reruns) = (vec![None; graph.nodes().count()], 0);
    let mut prices = Prices { step: 0, name_byte: 1, error: 1000 + 16 * schema.to_string().len() };
    for node in graph.nodes() {
        let reach = reach(&graph, node, &mut known, 1)?;
        prices.step = prices.step.max(2 * reach.width);
        // What runs again is also compiled again.
        reruns += if has_unevaluated(&graph, node) { reach.rerun } else { 0 };
        if reruns > MAX_WIDTH {
            return Err(format!("its unevaluated keywords depend on more than {MAX_WIDTH} schemas"));
        }
        let names = graph.node(node).contents()["patternProperties"].as_object();
        let name_byte = patterns.price_of_names(names.into_iter().flat_map(|names| names.keys()))?;
        prices.name_byte = prices.name_byte.max(name_byte);
    }
    Ok(prices)
}

fn reach(
    graph: &SchemaGraph<'_>,
    node: NodeId,
    known: &mut [Option<Reach>],
    depth: usize,
) -> Result<Reach, String> {
    if depth + known[node.index()].map_or(0, |reach| reach.chain) > MAX_CHAIN {
        return Err(format!("more than {MAX_CHAIN} of its schemas lead from one to the next on one value"));
    }
    if let Some(reach) = known[node.index()] {
        return Ok(reach);
    }
    let mut own = Reach { width: 1, ..Reach::default() };
    for edge in graph.edges(node).iter().filter(|edge| edge.position == Position::Instance) {
        let inner = reach(graph, edge.target, known, depth + 1)?;
        own.width += inner.width;
        own.rerun += inner.width + inner.rerun;
        own.chain = own.chain.max(inner.chain + 1);
    }
    own.width += if has_unevaluated(graph, node) { own.rerun } else { 0 };
    if own.width > MAX_WIDTH {
        return Err(format!("it applies more than {MAX_WIDTH} schemas to one value"));
    }
    Ok(*known[node.index()].insert(own))
}

fn has_unevaluated(graph: &SchemaGraph<'_>, node: NodeId) -> bool {
    let mut keywords = graph.edges(node).iter().map(|edge| edge.keyword);
    keywords.any(|keyword| matches!(keyword, Keyword::UnevaluatedProperties | Keyword::UnevaluatedItems))
}
