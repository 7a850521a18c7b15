//! Getting a member's token, and finding out whose it is.

use axum::{Json, extract::State, http::StatusCode};
use liaison_asks_api::Fault;
use liaison_assistant_api::Timestamp;
use liaison_auth::Principal;
use liaison_platform::grpc::Peer;
use liaison_proto::identity::{self as pb, identity_service_client::IdentityServiceClient};
use liaison_types::bounded::Filled;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Shared,
    asks::{Client, Problem, SmallBody, add_routes},
    auth::Member,
    openapi::Api,
    peer::required,
    sign_out::sign_out,
};

pub fn routes(api: &mut Api) {
    api.group("Sign-in", "How a person gets a token, and the passkeys that confirm an answer.");
    add_routes! { api;
        GET "/sign-in", "getSignInOptions", "See whether people sign in at an OIDC issuer", options;
        POST "/sign-in", "signIn", "Trade a one-use code for a member's token", sign_in;
        POST "/sign-out", "signOut", "End the token that makes this call, and the devices that it added", sign_out;
        GET "/me", "getMe", "See who you are, and which assistants there are", me;
    }
}

pub fn identity(gateway: &Shared) -> IdentityServiceClient<Peer> {
    IdentityServiceClient::new(gateway.peers.identity.clone())
}

#[derive(Serialize, JsonSchema)]
struct SignInOptions {
    /// Null unless the operator has set `client_id` in `[auth]`.
    oidc: Option<OidcOptions>,
}

/// What an authorization request needs, besides the client's own state, redirect URI and PKCE challenge.
#[derive(Serialize, JsonSchema)]
struct OidcOptions {
    authorization_endpoint: String,
    client_id: String,
    /// With spaces between.
    scope: String,
    audience: String,
}

async fn options(State(gateway): State<Shared>) -> Result<Json<SignInOptions>, Problem> {
    let options = identity(&gateway).get_sign_in_options(pb::GetSignInOptionsRequest {}).await?.into_inner();
    let oidc = options.oidc.map(|pb::OidcOptions { authorization_endpoint, client_id, scope, audience }| {
        OidcOptions { authorization_endpoint, client_id, scope, audience }
    });
    Ok(Json(SignInOptions { oidc }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SignIn {
    /// The code of a sign-in link, or the issuer's authorization code.
    code: Filled<8192>,
    /// With an issuer's code: the PKCE verifier.
    code_verifier: Option<Filled<128>>,
    /// With an issuer's code: the one in the authorization request.
    redirect_uri: Option<Filled<2048>>,
}

#[derive(Serialize, JsonSchema)]
struct Holder {
    member: String,
    org: String,
    name: Option<String>,
    /// When the token runs out.
    expires_at: Timestamp,
}

impl From<&Member> for Holder {
    fn from(Member { caller, expires_at, .. }: &Member) -> Self {
        Self {
            member: caller.member.clone(),
            org: caller.org.clone(),
            name: caller.display_name.clone(),
            expires_at: prost_types::Timestamp::from(*expires_at).into(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct SignedIn {
    access_token: String,
    #[serde(flatten)]
    holder: Holder,
}

async fn sign_in(
    State(gateway): State<Shared>,
    SmallBody(body): SmallBody<SignIn>,
) -> Result<Json<SignedIn>, Problem> {
    let code_flow = match (body.code_verifier, body.redirect_uri) {
        (None, None) => None,
        (Some(verifier), Some(uri)) => {
            Some(pb::CodeFlow { code_verifier: verifier.into(), redirect_uri: uri.into() })
        }
        (None, _) => return Err(Fault::new("code_verifier", "is required with redirect_uri").into()),
        (_, None) => return Err(Fault::new("redirect_uri", "is required with code_verifier").into()),
    };
    let request = pb::SignInRequest { code: body.code.into(), code_flow };
    let pb::SignInResponse { token, holder } = identity(&gateway).sign_in(request).await?.into_inner();
    let member = Member::new(&token, required(holder)?)?;
    Ok(Json(SignedIn { access_token: token, holder: (&member).into() }))
}

#[derive(Serialize, JsonSchema)]
struct Me {
    #[serde(flatten)]
    holder: Holder,
    /// The kinds of assistant, sorted, with `default` first.
    assistants: Vec<String>,
}

async fn me(client: Client) -> Result<Json<Me>, Problem> {
    if !matches!(client.principal, Principal::Member(_)) {
        return Err(Problem::new(StatusCode::FORBIDDEN, "forbidden", "This takes a member's own token."));
    }
    let member = client.gateway.auth.member(&client.token).await?;
    let mut assistants: Vec<_> = client.gateway.config.assistants.keys().cloned().collect();
    assistants.sort_by(|a, b| (a != "default", a).cmp(&(b != "default", b)));
    Ok(Json(Me { holder: member.as_ref().into(), assistants }))
}
