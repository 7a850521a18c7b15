//! The tools that workers have declared, under the operator's rules.

use liaison_platform::{cpu, db::Conn};
use liaison_proto::{
    conversation::{Capability, list_capabilities_response::Offer},
    worker::Interruption,
};

use crate::{
    Config, Conversations, Policy,
    domain::{
        policy::{AGENT_SOURCE, Approvers, Availability, Coverage},
        proposal::{CheckedCall, ProposedCall},
        turn::TurnSource,
    },
    error::Result,
    store::{self, capabilities::Declared, records::OperationRow},
};

/// What threads can ask for.
pub async fn offers(service: &Conversations) -> Result<Vec<Offer>> {
    let declared = service.db.read(async |conn| store::capabilities::all(conn, None).await).await?;
    let mut offers = Vec::new();
    for of_kind in declared.chunk_by(|it, next| it.kind == next.kind) {
        let Some(policy) = service.config.policies.get(&of_kind[0].kind) else { continue };
        let coverage = policy.rules.coverage(&Vec::from_iter(of_kind.iter().map(Declared::name)));
        for Declared { kind, source, capability } in of_kind {
            if !capability.internal
                && matches!(coverage.availability(source, capability), Availability::Offered(_))
            {
                offers.push(Offer { kind: kind.clone(), capability: Some(capability.clone()) });
            }
        }
    }
    Ok(offers)
}

pub async fn coverage<'a>(conn: &mut Conn, policy: &'a Policy, kind: &str) -> Result<Coverage<'a>> {
    let declared = match policy.rules.has_tool_settings() {
        true => store::capabilities::names(conn, kind).await?,
        false => Vec::new(),
    };
    Ok(policy.rules.coverage(&declared))
}

/// The declared tools that a model must not be offered, because a setting names no tool.
pub async fn withheld(conn: &mut Conn, policy: &Policy, kind: &str) -> Result<Vec<String>> {
    let coverage = coverage(conn, policy, kind).await?;
    if coverage.unmatched_settings().is_empty() {
        return Ok(Vec::new());
    }
    let mut declared = store::capabilities::all(conn, Some(kind)).await?;
    declared.retain(|it| coverage.availability(&it.source, &it.capability) == Availability::Withheld);
    Ok(declared.into_iter().map(|it| it.capability.name).collect())
}

/// Looks up a call's tool, and checks its arguments.
pub async fn check_call(
    service: &Conversations,
    kind: &str,
    proposed: &ProposedCall,
    source: TurnSource,
) -> Result<CheckedCall> {
    let (policy, interruption) = (service.config.policy(kind)?, proposed.interruption.as_ref());
    let found =
        service.db.read(async |conn| find(conn, policy, kind, &proposed.call.capability, interruption).await);
    let (capability, availability) = found.await?;
    let proposed = proposed.clone();
    Ok(cpu::run(move || proposed.check(capability, availability, source)).await)
}

/// Who may approve an operation under the present rules, which may have changed since its ask was sent.
pub async fn approvers(conn: &mut Conn, config: &Config, row: &OperationRow) -> Result<Approvers> {
    let (record, fields) = (&row.record, &row.fields);
    let Some(policy) = config.policies.get(&record.kind) else { return Ok(Approvers::NotOffered) };
    let interruption = record.interrupts.then(Interruption::default);
    Ok(match find(conn, policy, &record.kind, &fields.capability, interruption.as_ref()).await?.1 {
        Availability::Offered(terms) => terms.approvers_for(&fields.requester, record.proxy.as_deref()),
        Availability::NoSuchTool | Availability::Withheld => Approvers::NotOffered,
    })
}

/// With an `interruption`, the tool is one that its agent names only when it stops for consent.
async fn find(
    conn: &mut Conn,
    policy: &Policy,
    kind: &str,
    name: &str,
    interruption: Option<&Interruption>,
) -> Result<(Capability, Availability)> {
    let (source, capability) = match interruption {
        Some(interruption) => (AGENT_SOURCE.into(), undeclared(name, interruption)),
        None => match store::capabilities::find(conn, kind, name).await? {
            Some(declared) => (declared.source, declared.capability),
            None => return Ok((Capability::default(), Availability::NoSuchTool)),
        },
    };
    let coverage = coverage(conn, policy, kind).await?;
    let availability = coverage.availability(&source, &capability);
    if availability == Availability::Withheld {
        let settings = coverage.unmatched_settings().join(", ");
        tracing::warn!(
            assistant = kind,
            tool = name,
            settings,
            "a call was refused, because a setting names no tool"
        );
    }
    Ok((capability, availability))
}

fn undeclared(name: &str, interruption: &Interruption) -> Capability {
    Capability {
        name: name.into(),
        description: interruption.description.clone(),
        input_schema: r#"{"type": "object"}"#.into(),
        internal: true,
        ..Default::default()
    }
}
