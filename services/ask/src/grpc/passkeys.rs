//! `PasskeyService`.

use liaison_asks_api::{CredentialId, Fault, PasskeyName};
use liaison_proto::ask::{self as pb, passkey_service_server::PasskeyService};
use tonic::{Request, Response};

use super::Reply;
use crate::{
    Asks,
    actor::Actor,
    error::{Error, required},
    passkeys::Passkey,
};

#[tonic::async_trait]
impl PasskeyService for Asks {
    async fn list_passkeys(
        &self,
        request: Request<pb::ListPasskeysRequest>,
    ) -> Reply<pb::ListPasskeysResponse> {
        let (Actor::Person(person), _) = self.split(request).await? else {
            return Err(Error::Forbidden("This takes a member's own token, or an answer link.").into());
        };
        let passkeys = self.passkeys(person.recipient).await?.into_iter().map(Into::into).collect();
        Ok(Response::new(pb::ListPasskeysResponse { passkeys, rp_id: self.relying_party.id.clone() }))
    }

    async fn create_passkey_challenge(
        &self,
        request: Request<pb::CreatePasskeyChallengeRequest>,
    ) -> Reply<pb::CreatePasskeyChallengeResponse> {
        let (actor, _) = self.split(request).await?;
        let (person, caller) = actor.signed_in()?;
        Ok(Response::new(pb::CreatePasskeyChallengeResponse {
            challenge: self.passkey_challenge(&person.tenant, &caller.member).await?.into(),
            rp_id: self.relying_party.id.clone(),
            user_id: person.recipient.to_string().into(),
            user_name: caller.member.clone(),
        }))
    }

    async fn create_passkey(
        &self,
        request: Request<pb::CreatePasskeyRequest>,
    ) -> Reply<pb::CreatePasskeyResponse> {
        let (actor, request) = self.split(request).await?;
        let (person, _) = actor.signed_in()?;
        required::<PasskeyName>("name", request.name.clone())?;
        let (fits, most) = ((1..=CredentialId::MAX).contains(&request.id.len()), CredentialId::MAX);
        Fault::unless(fits, "id", format_args!("must be 1 to {most} bytes")).map_err(Error::from)?;
        let passkey = self.add_passkey(person.recipient, &request).await?;
        Ok(Response::new(pb::CreatePasskeyResponse { passkey: Some(passkey.into()) }))
    }

    async fn delete_passkey(
        &self,
        request: Request<pb::DeletePasskeyRequest>,
    ) -> Reply<pb::DeletePasskeyResponse> {
        let (actor, request) = self.split(request).await?;
        self.remove_passkey(actor.signed_in()?.0.recipient, &request).await?;
        Ok(Response::new(pb::DeletePasskeyResponse {}))
    }
}

impl From<Passkey> for pb::Passkey {
    fn from(Passkey { id, name, created_at, .. }: Passkey) -> Self {
        Self { id, name, created_at: Some(created_at.into()) }
    }
}
