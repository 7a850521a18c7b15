//! A member's passkeys.

use axum::{Json, http::StatusCode, response::NoContent};
use liaison_asks_api::{Assertion, CredentialId, PasskeyName};
use liaison_assistant_api::Timestamp;
use liaison_platform::grpc::Peer;
use liaison_proto::ask::{self as pb, passkey_service_client::PasskeyServiceClient};
use liaison_types::bounded::Binary;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Problem, client::Client, input::Body};
use crate::{
    openapi::{Api, Created},
    peer::required,
};

pub fn routes(api: &mut Api) {
    add_routes! { api;
        GET "/recipients/me/passkeys", "listPasskeys", "List your passkeys", list;
        POST "/recipients/me/passkeys/challenge", "createPasskeyChallenge", "Get the challenge for adding or removing a passkey", challenge;
        POST "/recipients/me/passkeys", "createPasskey", "Add a passkey", create;
        DELETE "/recipients/me/passkeys/{passkey_id}", "deletePasskey", "Remove a passkey", delete;
    }
}

fn service(client: &Client) -> PasskeyServiceClient<Peer> {
    PasskeyServiceClient::new(client.peer(0))
}

#[derive(Serialize, JsonSchema)]
struct Passkey {
    /// The credential id.
    id: CredentialId,
    name: String,
    created_at: Timestamp,
}

impl From<pb::Passkey> for Passkey {
    fn from(pb::Passkey { id, name, created_at }: pb::Passkey) -> Self {
        Self { id: Binary(id), name, created_at: created_at.into() }
    }
}

#[derive(Serialize, JsonSchema)]
struct Passkeys {
    data: Vec<Passkey>,
    rp_id: String,
}

async fn list(client: Client) -> Result<Json<Passkeys>, Problem> {
    let found =
        service(&client).list_passkeys(client.request(pb::ListPasskeysRequest {})).await?.into_inner();
    Ok(Json(Passkeys { data: found.passkeys.into_iter().map(Into::into).collect(), rp_id: found.rp_id }))
}

#[derive(Serialize, JsonSchema)]
struct PasskeyChallenge {
    /// Good for one change, within five minutes.
    challenge: Binary<64>,
    rp_id: String,
    user_id: Binary<64>,
    user_name: String,
}

async fn challenge(client: Client) -> Result<Json<PasskeyChallenge>, Problem> {
    let request = client.request(pb::CreatePasskeyChallengeRequest {});
    let pb::CreatePasskeyChallengeResponse { challenge, rp_id, user_id, user_name } =
        service(&client).create_passkey_challenge(request).await?.into_inner();
    Ok(Json(PasskeyChallenge { challenge: Binary(challenge), rp_id, user_id: Binary(user_id), user_name }))
}

/// The result of `navigator.credentials.create`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PasskeyCreate {
    name: PasskeyName,
    id: CredentialId,
    client_data_json: Binary<4096>,
    /// From `getAuthenticatorData()`.
    authenticator_data: Binary<4096>,
    /// From `getPublicKey()`.
    public_key: Binary<2048>,
    /// From `getPublicKeyAlgorithm()`: -7, -8 or -257.
    algorithm: i64,
    /// For each passkey after the first: by one that you have, over the same challenge.
    assertion: Option<Assertion>,
}

async fn create(client: Client, Body(body): Body<PasskeyCreate>) -> Result<Created<Passkey>, Problem> {
    let request = pb::CreatePasskeyRequest {
        name: body.name.into(),
        id: body.id.0,
        client_data_json: body.client_data_json.0,
        authenticator_data: body.authenticator_data.0,
        public_key: body.public_key.0,
        algorithm: body.algorithm,
        assertion: body.assertion.map(Into::into),
    };
    let created = service(&client).create_passkey(client.request(request)).await?.into_inner();
    Ok(Created(required(created.passkey)?.into()))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PasskeyDelete {
    challenge: Option<Binary<64>>,
    /// By any of your passkeys, over the challenge. Without it the answer is 403.
    assertion: Option<Assertion>,
}

async fn delete(client: Client, Body(body): Body<PasskeyDelete>) -> Result<NoContent, Problem> {
    let id = CredentialId::try_from(client.param("passkey_id"));
    let request = pb::DeletePasskeyRequest {
        id: id.map_err(|_| Problem::of_status(StatusCode::NOT_FOUND, "There is no such passkey."))?.0,
        challenge: body.challenge.map(|challenge| challenge.0).unwrap_or_default(),
        assertion: body.assertion.map(Into::into),
    };
    service(&client).delete_passkey(client.request(request)).await?;
    Ok(NoContent)
}
