//! `PasskeyService`.

use liaison_asks_api::{CredentialId, Fault};
use liaison_proto::ask::{self as pb, passkey_service_server::PasskeyService};
use tonic::{Request, Response};

use super::{Api, Reply, parse};
use crate::{
    auth::Actor,
    error::Error,
    passkeys::{self, Assertion, NewPasskey},
};

#[tonic::async_trait]
impl PasskeyService for Api {
    async fn list_passkeys(
        &self,
        request: Request<pb::ListPasskeysRequest>,
    ) -> Reply<pb::ListPasskeysResponse> {
        let (Actor::Person(person), _) = self.authenticate(request).await? else {
            return Err(Error::Forbidden("This takes a member's own token, or an answer link.").into());
        };
        let passkeys =
            passkeys::list(&self.cx, person.recipient).await?.into_iter().map(Into::into).collect();
        Ok(Response::new(pb::ListPasskeysResponse { passkeys, rp_id: self.cx.relying_party.id.clone() }))
    }

    async fn create_passkey_challenge(
        &self,
        request: Request<pb::CreatePasskeyChallengeRequest>,
    ) -> Reply<pb::CreatePasskeyChallengeResponse> {
        let (actor, _) = self.authenticate(request).await?;
        let (person, caller) = actor.signed_in()?;
        Ok(Response::new(pb::CreatePasskeyChallengeResponse {
            challenge: passkeys::create_challenge(&self.cx, &person.tenant, &caller.member).await?.into(),
            rp_id: self.cx.relying_party.id.clone(),
            user_id: person.recipient.to_string().into(),
            user_name: caller.member.clone(),
        }))
    }

    async fn create_passkey(
        &self,
        request: Request<pb::CreatePasskeyRequest>,
    ) -> Reply<pb::CreatePasskeyResponse> {
        let (actor, request) = self.authenticate(request).await?;
        let (person, _) = actor.signed_in()?;
        let new = NewPasskey {
            name: parse::required("name", request.name)?,
            id: request.id,
            client_data_json: request.client_data_json,
            authenticator_data: request.authenticator_data,
            public_key: request.public_key,
            algorithm: request.algorithm,
        };
        let most = CredentialId::MAX;
        Fault::unless((1..=most).contains(&new.id.len()), "id", format_args!("must be 1 to {most} bytes"))
            .map_err(Error::from)?;
        let assertion = request.assertion.map(Assertion::from);
        let passkey = passkeys::add(&self.cx, person.recipient, &new, assertion.as_ref()).await?;
        Ok(Response::new(pb::CreatePasskeyResponse { passkey: Some(passkey.into()) }))
    }

    async fn delete_passkey(
        &self,
        request: Request<pb::DeletePasskeyRequest>,
    ) -> Reply<pb::DeletePasskeyResponse> {
        let (actor, request) = self.authenticate(request).await?;
        let ((person, _), assertion) = (actor.signed_in()?, request.assertion.map(Assertion::from));
        passkeys::remove(&self.cx, person.recipient, &request.id, &request.challenge, assertion.as_ref())
            .await?;
        Ok(Response::new(pb::DeletePasskeyResponse {}))
    }
}

impl From<pb::Assertion> for Assertion {
    fn from(pb::Assertion { id, client_data_json, authenticator_data, signature }: pb::Assertion) -> Self {
        Self { id, client_data_json, authenticator_data, signature }
    }
}
