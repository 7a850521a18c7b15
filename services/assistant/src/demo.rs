//! The `demo` agent, which lets a new user see replies, cards, tasks, a document and an approval with no model.
//!
//! It calls the same tools as a model, chosen by the words of the message. It is deterministic, so after parking it
//! replays to the same step.

use std::time::Duration;

use liaison_blocks::{Block, Choices, Embed};
use liaison_catalogue::{Catalogue, Listing};
use liaison_types::Id;
use serde_json::{Value, json};

use crate::{WATCHLIST, tools::ToolRunner, transcript::ToolCall, turn_context::TurnContext};

const SHOWN: usize = 3;
/// The pause between words, so that the reply can be seen to stream.
const WORD_DELAY: Duration = Duration::from_millis(8);
const DISCLAIMER: &str = "I am Liaison's demo assistant, not a language model. \
                          I look up the words of your message in a catalogue of listings.";
const SHORTLIST: &str = "Shortlist";
const SHOW_SHORTLIST: &str = "Show my shortlist";

struct Demo<'a, 'turn> {
    context: &'a TurnContext<'a>,
    tools: &'a mut ToolRunner<'turn>,
    catalogue: &'a Catalogue,
}

pub async fn answer(context: &TurnContext<'_>, tools: &mut ToolRunner<'_>) {
    let Some(catalogue) = tools.catalogue() else { return say(context, DISCLAIMER).await };
    let (text, named) = read(&context.input(), catalogue);
    let mut demo = Demo { context, tools, catalogue };
    let mentions = |word| text.to_lowercase().contains(word);
    match named.first() {
        Some(id) if mentions("watchlist") && demo.tools.has_watchlist() => demo.watch(id).await,
        _ if mentions("shortlist") => demo.show_shortlist(&named).await,
        Some(_) => demo.show_listings(&named).await,
        None => demo.search(text.trim()).await,
    }
}

/// A message's text, and the ids of the listings that it refers to or names, as in "listing 1001".
fn read(input: &[Block], catalogue: &Catalogue) -> (String, Vec<String>) {
    let (mut text, mut named) = (String::new(), Vec::new());
    for block in input {
        match block {
            Block::PlainText(plain) => text.extend([&plain.text, "\n"]),
            Block::ListingRef(listing) => named.extend(listing.listing_id().map(String::from)),
            _ => {}
        }
    }
    let words: Vec<_> =
        text.split_whitespace().map(|word| word.trim_end_matches([',', '.', ':', '?', '!'])).collect();
    let ids = words.windows(2).filter(|pair| pair[0].eq_ignore_ascii_case("listing")).map(|pair| pair[1]);
    named.extend(ids.filter(|id| catalogue.get(id).is_some()).map(String::from));
    named.truncate(SHOWN);
    (text, named)
}

impl Demo<'_, '_> {
    async fn search(&mut self, query: &str) {
        let found = self.call("search_catalogue", json!({"query": query, "limit": SHOWN})).await;
        let listings = found["listings"].as_array().into_iter().flatten();
        let listings: Vec<_> =
            listings.filter_map(|facts| self.catalogue.get(facts["id"].as_str()?)).collect();
        let Some(best) = listings.first() else {
            let reason = found["error"].as_str().unwrap_or("Nothing matches.");
            return self
                .say(&[DISCLAIMER, reason, &Choices::tag("Try one of these", self.catalogue.examples())])
                .await;
        };
        let count = match found["total"].as_u64().unwrap_or_default() as usize {
            1 => "One listing matches.".into(),
            total @ ..=SHOWN => format!("{total} listings match."),
            total => format!("{total} listings match, and these are the best {SHOWN}."),
        };
        self.say(&[DISCLAIMER, &count, &embed(&found)]).await;

        let mut next: Vec<_> =
            listings.iter().map(|it| format!("Open listing {}: {}", it.id(), it.title())).collect();
        if let Some(shortlist) = self.add_to_shortlist(&[best]).await {
            let embed_tag = if shortlist.is_new { Embed::tag(&shortlist.uri) } else { String::new() };
            self.say(&["The best match is on your shortlist.", &embed_tag]).await;
            next.push(SHOW_SHORTLIST.into());
        }
        next.extend(self.offer_to_watch(best.id()));
        self.say(&[&Choices::tag("What next?", next)]).await;
    }

    fn offer_to_watch(&self, id: &str) -> Option<String> {
        self.tools.has_watchlist().then(|| format!("Add listing {id} to my watchlist"))
    }

    async fn watch(&mut self, id: &str) {
        self.say(&[DISCLAIMER, "Adding to your watchlist needs your consent, so I will wait for it."]).await;
        let response = self.call(WATCHLIST, json!({"id": id})).await;
        // An edited call has its result inside a note that says so.
        let result = response.get("result").unwrap_or(&response);
        let outcome = match result["error"].as_str() {
            Some(reason) => {
                format!("Your watchlist is as it was. {}", reason.replace(|c: char| "<[`".contains(c), ""))
            }
            None => format!("It is on your watchlist.\n\n{}", embed(result)),
        };
        self.say(&[outcome, Choices::tag("Search for something", self.catalogue.examples())]).await;
    }

    async fn show_listings(&mut self, ids: &[String]) {
        let (mut parts, mut next) = (vec![DISCLAIMER.into()], Vec::new());
        for id in ids {
            let found = self.call("get_listing", json!({"id": id})).await;
            match found["error"].as_str() {
                Some(reason) => parts.push(reason.into()),
                None => {
                    parts.push(embed(&found));
                    next.push(format!("Add listing {id} to my shortlist"));
                    next.extend(self.offer_to_watch(id));
                }
            }
        }
        next.push(SHOW_SHORTLIST.into());
        parts.push(Choices::tag("What next?", next));
        self.say(&parts).await;
    }

    async fn show_shortlist(&mut self, to_add: &[String]) {
        let listings: Vec<_> = to_add.iter().filter_map(|id| self.catalogue.get(id)).collect();
        let shortlist = self.add_to_shortlist(&listings).await;
        let shown =
            shortlist.map_or("You have no shortlist yet.".into(), |shortlist| Embed::tag(&shortlist.uri));
        self.say(&[DISCLAIMER, &shown, &Choices::tag("Search for something", self.catalogue.examples())])
            .await;
    }

    /// `None` if there is no shortlist, or it could not be changed.
    async fn add_to_shortlist(&mut self, listings: &[&Listing]) -> Option<Shortlist> {
        let lines = |present: &str| {
            let lines = listings.iter().map(|listing| listing.line()).filter(|line| !present.contains(line));
            lines.map(|line| format!("- {line}\n")).collect::<String>()
        };
        let listed = self.call("list_documents", json!({})).await;
        let existing = listed["documents"].as_array()?.iter().find(|document| document["title"] == SHORTLIST);
        let result = match existing {
            None if listings.is_empty() => return None,
            None => {
                let markdown = format!("# {SHORTLIST}\n\n{}", lines(""));
                self.call("create_document", json!({"title": SHORTLIST, "markdown": markdown})).await
            }
            Some(document) => {
                let read = self.call("read_document", json!({"artifact": document["artifact"]})).await;
                match lines(read["markdown"].as_str()?) {
                    none if none.is_empty() => read,
                    new => {
                        self.call("edit_document", json!({"artifact": read["artifact"], "new_text": new}))
                            .await
                    }
                }
            }
        };
        Some(Shortlist { uri: result["artifact"].as_str()?.into(), is_new: existing.is_none() })
    }

    async fn call(&mut self, name: &str, arguments: Value) -> Value {
        let (id, arguments) = (format!("call_{}", Id::random()), arguments.as_object().cloned());
        let call = ToolCall { id, name: name.into(), arguments, ..ToolCall::default() };
        self.tools.run(&[call], Default::default()).await.pop().unwrap_or_default()
    }

    async fn say(&self, paragraphs: &[impl AsRef<str>]) {
        for paragraph in paragraphs {
            say(self.context, &format!("{}\n\n", paragraph.as_ref())).await;
        }
    }
}

struct Shortlist {
    uri: String,
    is_new: bool,
}

fn embed(result: &Value) -> String {
    result["artifact"].as_str().map(Embed::tag).unwrap_or_default()
}

async fn say(context: &TurnContext<'_>, text: &str) {
    for word in text.split_inclusive(' ') {
        if context.reply.push(word) && !context.reply.is_muted() {
            tokio::time::sleep(WORD_DELAY).await;
        }
    }
}
