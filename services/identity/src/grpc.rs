//! `IdentityService`.

use liaison_auth::{Credential, Target};
use liaison_platform::grpc::Server;
use liaison_proto::identity::{
    AuthenticateKeyRequest, AuthenticateKeyResponse, AuthenticateRequest, AuthenticateResponse,
    GetSignInOptionsRequest, GetSignInOptionsResponse, LeaseAllowanceRequest, LeaseAllowanceResponse,
    ListRevocationsRequest, ListRevocationsResponse, SignInRequest, SignInResponse, SignOutRequest,
    SignOutResponse,
    identity_service_server::{IdentityService, IdentityServiceServer},
};
use tonic::{Request, Response, Status};

use crate::{ApiKeys, Error, Identity, Tokens, polling::Page, revoke};

const MAX_TOKEN_BYTES: usize = 16 << 10;

impl Identity {
    pub fn register(&self, server: &mut Server) {
        server.add(IdentityServiceServer::new(self.clone()));
    }

    async fn member(&self, token: &str) -> Result<AuthenticateResponse, Error> {
        if token.len() > MAX_TOKEN_BYTES {
            return Err(Error::BadToken(format!("is longer than {MAX_TOKEN_BYTES} bytes")));
        }
        let who = match &self.issuer {
            Some(issuer) if !Tokens::has_own_issuer(token) => issuer.member(token).await?,
            _ => self.tokens.verify(token).await?.member()?,
        };
        self.tokens.revocations().check(&Credential::of_member(token, &who)).await?;
        Ok(who)
    }
}

#[tonic::async_trait]
impl IdentityService for Identity {
    async fn authenticate(
        &self,
        request: Request<AuthenticateRequest>,
    ) -> Result<Response<AuthenticateResponse>, Status> {
        Ok(Response::new(self.member(&request.get_ref().token).await?))
    }

    async fn authenticate_key(
        &self,
        request: Request<AuthenticateKeyRequest>,
    ) -> Result<Response<AuthenticateKeyResponse>, Status> {
        let key = ApiKeys(&self.db).authenticate(&request.get_ref().token).await?;
        Ok(Response::new(AuthenticateKeyResponse { key: Some(key) }))
    }

    async fn get_sign_in_options(
        &self,
        _: Request<GetSignInOptionsRequest>,
    ) -> Result<Response<GetSignInOptionsResponse>, Status> {
        let oidc = match &self.issuer {
            Some(issuer) => issuer.options().await?,
            None => None,
        };
        Ok(Response::new(GetSignInOptionsResponse { oidc }))
    }

    async fn sign_in(&self, request: Request<SignInRequest>) -> Result<Response<SignInResponse>, Status> {
        let SignInRequest { code, code_flow } = request.into_inner();
        let token = self.redeem_code(&code, code_flow.as_ref()).await?;
        Ok(Response::new(SignInResponse { holder: Some(self.member(&token).await?), token }))
    }

    async fn sign_out(&self, request: Request<SignOutRequest>) -> Result<Response<SignOutResponse>, Status> {
        let token = request.into_inner().token;
        let expires_at = self.member(&token).await?.expire_time;
        let expires_at = expires_at.ok_or_else(|| Error::bad_token("lacks the claim exp"))?.into();
        let ending = self.db.write(async |tx| revoke::block(tx, &Target::token(&token), expires_at).await);
        ending.await.map_err(Error::from)?;
        Ok(Response::new(SignOutResponse {}))
    }

    async fn list_revocations(
        &self,
        request: Request<ListRevocationsRequest>,
    ) -> Result<Response<ListRevocationsResponse>, Status> {
        // From the database, since this process's own copy would add its age to the caller's.
        let page = Page::read(&self.db, request.get_ref().after).await.map_err(Error::from)?;
        Ok(Response::new(page.into()))
    }

    async fn lease_allowance(
        &self,
        request: Request<LeaseAllowanceRequest>,
    ) -> Result<Response<LeaseAllowanceResponse>, Status> {
        let LeaseAllowanceRequest { subject, requests_per_minute, wanted } = request.into_inner();
        let (granted, ends_at) = self.lease(&subject, requests_per_minute, wanted).await?;
        Ok(Response::new(LeaseAllowanceResponse {
            granted,
            window_left: ends_at.remaining().try_into().ok(),
        }))
    }
}
