//! What a client can learn with no token.

use std::collections::BTreeMap;

use axum::{
    Json,
    extract::{FromRequestParts, State},
    http::{StatusCode, request::Parts},
};
use liaison_asks_api::{Appearance, EventType, Priority, QuestionType};
use liaison_auth::Scope;
use liaison_proto::ask::{GetLimitsRequest, directory_service_client::DirectoryServiceClient};
use schemars::JsonSchema;
use serde::Serialize;
use strum::VariantArray;

use super::Problem;
use crate::{
    Shared,
    blobs::BaseUrl,
    openapi::{Describe, Operation},
};

#[derive(Serialize, JsonSchema)]
pub struct Discovery {
    #[schemars(extend("const" = "discovery"))]
    object: &'static str,
    /// The server's.
    version: &'static str,
    ask_types: &'static [QuestionType],
    priorities: &'static [Priority],
    accents: &'static [&'static str],
    sounds: &'static [&'static str],
    scopes: &'static [Scope],
    event_types: &'static [EventType],
    /// Those of a message's own fields are in its schema.
    limits: BTreeMap<String, i64>,
    /// The keys that verify receipts.
    jwks_url: String,
}

pub async fn get(State(gateway): State<Shared>, Base(base): Base) -> Result<Json<Discovery>, Problem> {
    let limits =
        DirectoryServiceClient::new(gateway.peers.ask.clone()).get_limits(GetLimitsRequest {}).await?;
    Ok(Json(Discovery {
        object: "discovery",
        version: env!("CARGO_PKG_VERSION"),
        ask_types: QuestionType::VARIANTS,
        priorities: Priority::VARIANTS,
        accents: Appearance::ACCENTS,
        sounds: Appearance::SOUNDS,
        scopes: Scope::ALL,
        event_types: EventType::VARIANTS,
        limits: limits.into_inner().limits.into_iter().collect(),
        jwks_url: base.join("/.well-known/jwks.json"),
    }))
}

/// A [`BaseUrl`] whose rejection is a [`Problem`].
pub struct Base(BaseUrl);

impl FromRequestParts<Shared> for Base {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, gateway: &Shared) -> Result<Self, Problem> {
        BaseUrl::of(parts, gateway)
            .map(Self)
            .map_err(|detail| Problem::of_status(StatusCode::BAD_REQUEST, detail))
    }
}

impl Describe for Base {
    fn describe(_: &mut Operation) {}
}
