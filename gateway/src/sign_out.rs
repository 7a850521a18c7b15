//! `POST /sign-out`: a member ends the token that they hold.

use axum::{
    extract::FromRequestParts,
    http::{StatusCode, request::Parts},
    response::NoContent,
};
use liaison_auth::{Caller, Principal, Revocation, Target};
use liaison_proto::{
    ask::{EndSignInRequest, delivery_service_client::DeliveryServiceClient},
    identity::SignOutRequest,
};
use liaison_types::{Time, hash};

use crate::{
    Shared,
    asks::Problem,
    input,
    openapi::{Describe, Operation},
    sign_in::identity,
};

/// Unlike a `Client`, its request survives the token's revocation, and is not rate-limited: whoever stole the token
/// could otherwise keep it alive by using up the limit.
pub struct SignOutCaller {
    gateway: Shared,
    caller: Caller,
    token: String,
    expires_at: Option<Time>,
}

/// The devices go first, because a client cannot try again once its token has ended.
pub async fn sign_out(
    SignOutCaller { gateway, caller, token, expires_at }: SignOutCaller,
) -> Result<NoContent, Problem> {
    let request = caller.request(EndSignInRequest { token_id: hash::token_id(&token) });
    DeliveryServiceClient::new(gateway.peers.ask.clone()).end_sign_in(request).await?;
    identity(&gateway).sign_out(SignOutRequest { token: token.clone() }).await?;
    // Applied here at once, ahead of the next refresh of the revocations.
    let revocation = Revocation { cutoff: Time::now(), blocked: true, expires_at };
    gateway.auth.revocations.insert(vec![(Target::token(&token), revocation)]);
    Ok(NoContent)
}

impl FromRequestParts<Shared> for SignOutCaller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, gateway: &Shared) -> Result<Self, Problem> {
        let missing = || Problem::of_status(StatusCode::UNAUTHORIZED, "A bearer token is required.");
        let token = input::bearer(&parts.headers).ok_or_else(missing)?.to_owned();
        let detail = match gateway.auth.principal(&token).await? {
            (Principal::Member(caller), credential) => {
                let expires_at = credential.and_then(|credential| credential.expires_at);
                return Ok(Self { gateway: gateway.clone(), caller, token, expires_at });
            }
            (Principal::Key(_), _) => {
                "This takes a member's own token. `liaison key revoke` ends an API key."
            }
            (Principal::Link(_), _) => {
                "This takes a member's own token. An answer link ends with its device."
            }
        };
        Err(Problem::new(StatusCode::FORBIDDEN, "forbidden", detail))
    }
}

impl Describe for SignOutCaller {
    fn describe(_: &mut Operation) {}
}
