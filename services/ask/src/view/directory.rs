//! Orgs, projects, agents and recipients.

use liaison_asks_api::Appearance;
use liaison_proto::{ask as pb, convert::Convert};

use crate::{
    directory::{Agent, Recipient, projects::ProjectWithAliases},
    tenant::Tenant,
};

pub fn org(tenant: &Tenant, appearance: Appearance) -> pb::Org {
    pb::Org { id: tenant.org().into(), livemode: tenant.is_live(), appearance: appearance.to_proto() }
}

pub fn project(tenant: &Tenant, ProjectWithAliases { project, aliases }: ProjectWithAliases) -> pb::Project {
    pb::Project {
        id: project.id.to_string(),
        livemode: tenant.is_live(),
        name: project.name,
        slug: project.slug,
        aliases,
        appearance: project.appearance.to_proto(),
        created_at: Some(project.created_at.into()),
    }
}

pub fn agent(tenant: &Tenant, agent: Agent) -> pb::Agent {
    pb::Agent {
        id: agent.id.to_string(),
        livemode: tenant.is_live(),
        project: agent.project.to_string(),
        name: agent.name,
        slug: agent.slug,
        appearance: agent.appearance.to_proto(),
        created_at: Some(agent.created_at.into()),
    }
}

pub fn recipient(tenant: &Tenant, recipient: Recipient) -> pb::Recipient {
    pb::Recipient {
        id: recipient.id.to_string(),
        livemode: tenant.is_live(),
        external_id: recipient.member,
        name: recipient.name,
        appearance: recipient.appearance.to_proto(),
        silent: recipient.silent,
        created_at: Some(recipient.created_at.into()),
    }
}
