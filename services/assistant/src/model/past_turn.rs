//! Converts an earlier turn into the responses that a model is sent, with current tool results.

use liaison_proto::{conversation::Operation, worker::Exchange};

use crate::{
    ag_ui,
    history::{UNREADABLE, summarize_calls},
    images::ImagePolicy,
    tools::{BuiltInTools, ToolSource, one_line, result_for_model},
    transcript::{self, NO_ANSWER, Response, StoredTurn},
};

/// The turn's last response has text and no calls. All are also recorded in `images`.
pub fn read(exchange: &Exchange, tools: &BuiltInTools, images: &mut ImagePolicy) -> StoredTurn {
    let mut turn = match exchange.transcript.as_str() {
        "" => StoredTurn::default(),
        json => StoredTurn::read(json).unwrap_or_else(|| {
            let words = ag_ui::words_of(json).unwrap_or_else(|| {
                tracing::warn!(input = exchange.input_id, "an earlier turn's transcript is not a model's");
                UNREADABLE.into()
            });
            StoredTurn {
                responses: Vec::from_iter((!words.is_empty()).then(|| Response::saying(&words))),
                window: None,
            }
        }),
    };
    let responses = &mut turn.responses;
    let missing = update_results(responses, &exchange.operations, tools);
    responses.iter().for_each(|response| response.record_image_sources(images));
    for operation in missing {
        images.record_output(&operation.arguments);
        let result = result_for_model(operation, ToolSource::External).to_string();
        transcript::record_result_images(images, &operation.capability, &result);
    }
    if let Some(reply) = exchange.reply.as_deref().filter(|reply| !reply.is_empty()) {
        images.record_output(reply);
        responses.push(Response::saying(reply));
    }
    match (summarize_calls(missing), responses.last_mut().filter(|last| last.calls.is_empty())) {
        (Some(record), Some(last)) => last.text = format!("{record}\n\n{}", last.text),
        (record, None) => responses.push(Response::saying(record.as_deref().unwrap_or(NO_ANSWER))),
        (None, Some(_)) => {}
    }
    turn
}

/// Returns the operations that come after the transcript's last call. Ids can repeat, so the order decides.
fn update_results<'a>(
    responses: &mut [Response],
    mut operations: &'a [Operation],
    tools: &BuiltInTools,
) -> &'a [Operation] {
    for call in responses.iter_mut().flat_map(|response| &mut response.calls) {
        if let [operation, rest @ ..] = operations
            && one_line(&call.id) == operation.call_id
        {
            call.result =
                transcript::content(&result_for_model(operation, tools.source(&operation.capability)));
            operations = rest;
        }
    }
    operations
}
