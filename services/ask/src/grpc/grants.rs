//! `GrantService`.

use liaison_proto::ask::{self as pb, grant_service_server::GrantService};
use tonic::{Request, Response};

use super::{Api, Reply, parse};
use crate::approvals::grants;

#[tonic::async_trait]
impl GrantService for Api {
    async fn list_grants(&self, request: Request<pb::ListGrantsRequest>) -> Reply<pb::ListGrantsResponse> {
        let (actor, request) = self.authenticate(request).await?;
        let ((person, _), window) = (actor.signed_in()?, parse::window(request.page)?);
        let mut found = grants::list(&self.cx.db, person.recipient, &window).await?;
        let next_cursor = window.truncate(&mut found, |grant| (grant.created_at, grant.ask));
        Ok(Response::new(pb::ListGrantsResponse {
            grants: found.into_iter().map(Into::into).collect(),
            next_cursor,
        }))
    }

    async fn delete_grant(&self, request: Request<pb::DeleteGrantRequest>) -> Reply<pb::DeleteGrantResponse> {
        let (actor, request) = self.authenticate(request).await?;
        let (person, _) = actor.signed_in()?;
        grants::revoke(&self.cx.db, person.recipient, parse::id("grant", &request.grant_id)?).await?;
        Ok(Response::new(pb::DeleteGrantResponse {}))
    }
}
