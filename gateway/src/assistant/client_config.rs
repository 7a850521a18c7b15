//! `GET /config`: the settings that a client app loads before anyone signs in.

use axum::Json;
use serde_json::{Map, Value};

use super::context::Assistant;

/// Clients expect these, and take an empty one to mean that they should draw maps some other way.
const MAPS_KEYS: [&str; 2] = ["googleMapsApiKey", "googleMapsMapId"];

pub async fn get(assistant: Assistant) -> Json<Map<String, Value>> {
    let defaults = MAPS_KEYS.map(|key| (key.into(), "".into()));
    Json(defaults.into_iter().chain(assistant.settings.client.clone()).collect())
}
