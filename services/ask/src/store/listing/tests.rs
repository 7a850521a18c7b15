use liaison_platform::{bus::Bus, db::Location};

use super::*;
use crate::messages::fixtures::person;

/// Each filter, and the index that serves it for a key and for a person.
fn filters() -> Vec<(Query, &'static str, &'static str)> {
    let status = |status| Query { status: Some(status), ..Query::all() };
    let in_project = |query| Query { project: Some(ProjectId::fresh()), ..query };
    let of_agent = |query| Query { agent: Some("deployer".into()), ..query };
    let of_keys = |query| Query { with_operations: false, ..query };
    let steers = Query { kind: Some(Kind::Steer), ..status(Status::Cancelled) };
    let session = Query { session: Some(SessionId::fresh()), ..Query::all() };
    let decided = |decision, query| Query { decision: Some(decision), ..query };
    vec![
        (Query::all(), "messages_by_space", "audience_by_recipient"),
        (status(Status::Pending), "messages_by_status", "audience_by_status"),
        (status(Status::Answered), "messages_by_status", "audience_by_status"),
        (status(Status::Expired), "messages_by_status", "audience_by_status"),
        (in_project(Query::all()), "messages_by_project", "audience_by_project"),
        (in_project(status(Status::Pending)), "messages_by_status", "audience_by_status"),
        (in_project(status(Status::Expired)), "messages_by_project_status", "audience_by_project_status"),
        (of_agent(Query::all()), "messages_by_agent", "audience_by_agent"),
        (of_agent(status(Status::Sent)), "messages_by_agent_status", "audience_by_agent_status"),
        (of_agent(status(Status::Answered)), "messages_by_agent_status", "audience_by_agent_status"),
        (in_project(of_agent(Query::all())), "messages_by_project_agent", "audience_by_project_agent"),
        (
            in_project(of_agent(status(Status::Answered))),
            "messages_by_project_agent",
            "audience_by_project_agent",
        ),
        (of_keys(Query::all()), "messages_of_keys", "audience_by_recipient"),
        (of_keys(status(Status::Answered)), "messages_answered_of_keys", "audience_by_status"),
        (decided(Decision::Approve, Query::all()), "messages_by_decision", "audience_by_decision"),
        (decided(Decision::Reject, status(Status::Answered)), "messages_by_decision", "audience_by_decision"),
        (decided(Decision::Reject, of_agent(Query::all())), "messages_by_decision", "audience_by_decision"),
        (decided(Decision::Approve, of_agent(Query::all())), "messages_by_agent", "audience_by_agent"),
        (steers, "messages_cancelled_steers", "messages_cancelled_steers"),
        (session, "messages_by_session", "messages_by_session"),
    ]
}

#[tokio::test]
async fn every_filter_reads_its_own_index_in_order_on_sqlite_with_no_statistics() {
    let folder = tempfile::tempdir().unwrap();
    let location = Location::Sqlite(folder.path().join("liaison.db"));
    let db = Db::open(&location, &[liaison_platform::SCHEMA, crate::SCHEMA], Bus::local()).await.unwrap();
    for (mut query, for_key, for_person) in filters() {
        for (recipient, index) in [(None, for_key), (Some(person(1)), for_person)] {
            query.recipient = recipient;
            for sql in sql(&query, query.status) {
                let explain: &str = format!("EXPLAIN QUERY PLAN {sql}").leak();
                let rows = db.read(async |conn| conn.all(explain, &[]).await).await.unwrap();
                let plan: Vec<String> = rows.iter().map(|row| row.get("detail").unwrap()).collect();
                assert!(plan[0].contains(&format!("INDEX ask_{index} (")), "{index}: {plan:?}");
                assert!(plan.iter().all(|step| step.starts_with("SEARCH")), "{index}: {plan:?}");
            }
        }
    }
}

#[test]
fn a_kind_is_read_by_its_statuses_and_not_at_all_with_a_status_of_another_kind() {
    let statuses = |kind, status| Query { kind, status, ..Query::all() }.statuses();
    assert_eq!(statuses(None, None), [None]);
    assert_eq!(statuses(Some(Kind::Notify), None), [Some(Status::Sent)]);
    assert_eq!(statuses(Some(Kind::Ask), Some(Status::Expired)), [Some(Status::Expired)]);
    assert_eq!(statuses(Some(Kind::Steer), Some(Status::Answered)), []);
}
