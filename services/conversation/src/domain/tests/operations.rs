//! Each transition of an operation.

use liaison_asks_api::Decision;
use liaison_proto::conversation::Role;
use liaison_threads_api::RequestType;
use liaison_types::Id;

use super::world::*;
use crate::{
    domain::{
        operation::{
            Operation,
            Outcome::*,
            ToolEffect::{self, *},
        },
        policy::Approvers,
        request::{Confirmation, Confirmer},
        settlement::{Edit, Settlement},
    },
    error::{Error, Result},
};

const STATES: [&str; 11] = [
    "AwaitingConsent",
    "Queued",
    "Running",
    "Waiting",
    "Suspended",
    "Resumable",
    "Retrying",
    "Reconciling",
    "Refused",
    "Withdrawn",
    "Succeeded",
];

/// A running turn with an operation in one of `STATES`. `Suspended` is `Waiting` with no worker holding the call.
fn operation_in(state: &str, effect: ToolEffect) -> (World, Id) {
    let mut world = World::running();
    world.sender_role.take_if(|_| state == "Refused");
    let id = world.propose(effect, if state == "AwaitingConsent" { Needs::Approval } else { Needs::Nothing });
    if !["AwaitingConsent", "Queued", "Refused", "Withdrawn"].contains(&state) {
        assert!(world.dispatch(id).unwrap());
    }
    let reached = match state {
        "Waiting" => world.ask_question(id),
        "Suspended" => world.suspend(id),
        "Resumable" => world.suspend(id).and_then(|()| world.answer(id, approval())),
        "Retrying" | "Reconciling" => world.end_run(crashed()).and_then(|()| world.claim().map(drop)),
        "Withdrawn" => world.update(id, Operation::request_cancellation).map(drop),
        "Succeeded" => world.finish(id, Some(Succeeded)),
        _ => Ok(()),
    };
    reached.unwrap();
    assert_eq!(world.state_of(id), state.replace("Suspended", "Waiting"));
    (world, id)
}

/// `expected` has a word for each of `STATES`: the next state, `=` for the same, or `!` for a refusal.
/// The tool is a write, except in `Retrying`, which only a repeatable one reaches.
#[track_caller]
fn assert_transitions(command: impl Fn(&mut World, Id) -> Result<()>, expected: &str) {
    let next = STATES.map(|state| {
        let (mut world, id) = operation_in(state, if state == "Retrying" { Idempotent } else { Write });
        let before = world.state_of(id);
        match command(&mut world, id) {
            Err(_) => "!".into(),
            Ok(()) if world.state_of(id) == before => "=".into(),
            Ok(()) => world.state_of(id),
        }
    });
    assert_eq!(next.join(" "), expected, "from {STATES:?}");
}

#[test]
fn dispatching() {
    assert_transitions(|world, id| world.dispatch(id).map(drop), "= Running = = = Running Running = = = =");
}

#[test]
fn a_workers_report() {
    assert_transitions(
        |world, id| world.finish(id, Some(Succeeded)),
        "! ! Succeeded Succeeded Succeeded Succeeded Succeeded Succeeded ! ! =",
    );
    assert_transitions(
        |world, id| world.finish(id, Some(Failed)),
        "! ! Failed Failed Failed Failed Reconciling Failed ! ! =",
    );
    assert_transitions(
        |world, id| world.finish(id, None),
        "! ! Reconciling Reconciling Reconciling Reconciling Reconciling = ! ! =",
    );
}

#[test]
fn an_operators_report() {
    assert_transitions(|world, id| world.operator_resolves(id, Cancelled), "! ! ! ! ! ! ! Cancelled ! ! !");
}

#[test]
fn raising_a_request() {
    assert_transitions(World::ask_question, "! ! Waiting ! ! ! ! ! ! ! !");
}

#[test]
fn an_answer() {
    assert_transitions(|world, id| world.answer(id, approval()), "Queued ! ! Running Resumable ! ! ! ! ! !");
    assert_transitions(
        |world, id| world.answer(id, Settlement::Expired),
        "Withdrawn ! ! Running Resumable ! ! ! ! ! !",
    );
}

#[test]
fn a_callers_cancellation() {
    assert_transitions(
        |world, id| world.update(id, Operation::request_cancellation).map(drop),
        "Withdrawn Withdrawn = Running Resumable = = = ! ! !",
    );
}

#[test]
fn a_crash_of_the_worker() {
    assert_transitions(|world, _| world.end_run(crashed()), "= = Reconciling Reconciling = = = = = = =");
}

#[test]
fn the_end_of_the_turn_or_of_the_conversation() {
    let expected = "Withdrawn Withdrawn Reconciling Reconciling Reconciling Reconciling Reconciling = = = =";
    assert_transitions(|world, _| world.end_run(completed()), expected);
    assert_transitions(|world, _| world.command(|it| it.delete()), expected);
}

#[test]
fn the_requester_leaving() {
    assert_transitions(
        |world, _| world.command(|it| it.remove_participant(REQUESTER)),
        "Withdrawn Withdrawn = = = = = = = = =",
    );
}

#[test]
fn a_restore() {
    assert_transitions(
        |world, _| world.command(|it| it.reconcile_after_restore().map(drop)),
        &format!("{}= = = =", "Reconciling ".repeat(7)),
    );
}

#[test]
fn only_a_read_may_fail_when_its_outcome_is_unknown() {
    for (effect, state, reports, expected) in [
        (Write, "Running", vec![None], "Reconciling"),
        (Idempotent, "Running", vec![None], "Reconciling"),
        (ReadOnly, "Running", vec![None], "Failed"),
        (ReadOnly, "Retrying", vec![None], "Failed"),
        (Idempotent, "Running", vec![Some(Failed)], "Failed"),
        (Idempotent, "Retrying", vec![Some(Failed)], "Reconciling"),
        (Idempotent, "Retrying", vec![Some(Failed), Some(Failed)], "Reconciling"),
        (Idempotent, "Retrying", vec![Some(Failed), Some(Succeeded)], "Succeeded"),
        (ReadOnly, "Retrying", vec![Some(Failed)], "Failed"),
    ] {
        let (mut world, id) = operation_in(state, effect);
        assert!(world.dispatch(id).unwrap());
        reports.iter().for_each(|outcome| world.finish(id, *outcome).unwrap());
        assert_eq!(world.state_of(id), expected, "{effect:?} {state} {reports:?}");
    }
    let (mut world, id) = operation_in("Suspended", ReadOnly);
    world.end_run(completed()).unwrap();
    assert_eq!(world.state_of(id), "Cancelled");
}

#[test]
fn only_the_yes_of_a_present_approver_is_consent() {
    let gus = || Approvers::Members(vec!["gus".into()]);
    for (settlement, approvers, expected, words) in [
        (approval(), approvers(), "Queued", ""),
        (approval(), gus(), "AwaitingConsent", "gus"),
        (approval(), Approvers::Nobody, "Withdrawn", "nobody approves their own request"),
        (approval(), Approvers::NotOffered, "Withdrawn", "no longer on offer"),
        (decided(REQUESTER, Decision::Approve), approvers(), "AwaitingConsent", APPROVER),
        (Settlement::CONFIRMED, approvers(), "AwaitingConsent", APPROVER),
        (decided(APPROVER, Decision::Reject), approvers(), "Withdrawn", "did not approve it"),
        (decided(APPROVER, Decision::Respond), approvers(), "Withdrawn", "did not approve it"),
        (Settlement::Expired, approvers(), "Withdrawn", "Nobody approved it in time"),
        (Settlement::Cancelled, approvers(), "Withdrawn", "was withdrawn"),
        (Settlement::Unreadable, approvers(), "Withdrawn", "could not be read"),
    ] {
        let (mut world, id) = operation_in("AwaitingConsent", Write);
        let first = world.pending_request(id).unwrap().id;
        world.settle_ask(first, settlement.clone(), approvers).unwrap();
        assert_eq!(world.state_of(id), expected, "{settlement:?}");
        match expected {
            "AwaitingConsent" => assert_eq!(world.pending_request(id).unwrap().to, [words]),
            "Withdrawn" => assert!(world.result_of(id).contains(words), "{}", world.result_of(id)),
            _ => assert!(world.operation(id).consent.receipt.is_some()),
        }
        assert!(matches!(
            world.settle_ask(first, approval(), super::world::approvers()),
            Err(Error::AlreadyApplied)
        ));
    }
}

#[test]
fn an_edit_replaces_the_arguments_only_if_it_fits() {
    for (edit, expected, arguments) in [
        (Edit::Valid(r#"{"cents":3}"#.into()), "Queued", r#"{"cents":3}"#),
        (Edit::Invalid("do not fit".into()), "Withdrawn", "{}"),
    ] {
        let (mut world, id) = operation_in("AwaitingConsent", Write);
        let mut settlement = decided(APPROVER, Decision::Edit);
        if let Settlement::Decided { response: Some(response), .. } = &mut settlement {
            response.edit = Some(edit);
        }
        world.answer(id, settlement).unwrap();
        assert_eq!(world.state_of(id), expected);
        assert_eq!(world.operation(id).call.arguments, arguments);
    }
}

#[test]
fn a_threads_action_is_confirmed_then_approved_then_accepted() {
    let mut world = World::new();
    let id = world.request_action(Write, Needs::Approval).unwrap();
    let confirm = |world: &mut World, kind, member, is_program| {
        let request = world.pending_request(id).unwrap();
        let confirmation = Confirmation { kind, request: request.id, allow: true };
        world.command(|it| it.confirm(&request, confirmation, Confirmer { member, is_program }, &approvers()))
    };
    assert!(matches!(
        confirm(&mut world, RequestType::Approval, REQUESTER, false),
        Err(Error::WrongState(_))
    ));
    assert!(matches!(confirm(&mut world, RequestType::Action, APPROVER, false), Err(Error::NotAllowed(_))));
    confirm(&mut world, RequestType::Action, REQUESTER, true).unwrap();
    assert!(matches!(
        confirm(&mut world, RequestType::Approval, REQUESTER, false),
        Err(Error::NotAllowed(_))
    ));
    assert!(matches!(confirm(&mut world, RequestType::Approval, APPROVER, true), Err(Error::NotAllowed(_))));

    world.answer(id, approval()).unwrap();
    world.claim().unwrap();
    assert!(world.dispatch(id).unwrap());
    world.finish(id, Some(Succeeded)).unwrap();
    confirm(&mut world, RequestType::Completion, REQUESTER, true).unwrap();
    assert!(world.operations[&id].fields.accepted);
    world.thread.retain(|event| event != "status");
    assert_eq!(
        world.thread.join(" "),
        "action_request action_confirmation approval_request approval_confirmation result completion_request \
         completion_confirmation"
    );
}

#[test]
fn a_call_that_fails_a_check_is_refused_with_the_reason_and_nobody_is_asked() {
    let (mut stopped, mut spent, mut invited) = (World::running(), World::running(), World::running());
    let input = stopped.turns()[0].input_id;
    stopped.command(|it| it.cancel(input)).unwrap();
    for _ in 0..MAX_CALLS {
        spent.propose(ReadOnly, Needs::Nothing);
    }
    invited.sender_role = Some(Role::Invited);
    for (mut world, arguments, words) in [
        (World::running(), r#"{"cents": "all"}"#, "do not fit at /cents"),
        (World::running(), r#"{"cents": 5"#, "were cut off"),
        (stopped, "{}", "stopped the turn"),
        (spent, "{}", "no more tools"),
        (invited, "{}", "has left the conversation"),
        (operation_in("Reconciling", Write).0, "{ }", "may have taken effect"),
    ] {
        world
            .record_step(world.lease(), world.next_step(), &[call(Write, Needs::Approval, arguments)])
            .unwrap();
        let id = *world.operations.keys().last().unwrap();
        assert_eq!(world.state_of(id), "Refused", "{words}");
        assert!(world.result_of(id).contains(words), "{}", world.result_of(id));
        assert!(world.requests.is_empty());
    }
}

#[test]
fn a_stopped_turn_dispatches_nothing() {
    let (mut world, id) = operation_in("Queued", Write);
    let input = world.turns()[0].input_id;
    world.command(|it| it.cancel(input)).unwrap();
    assert!(!world.dispatch(id).unwrap());
}

#[test]
fn a_pending_call_that_was_stored_without_its_last_ask_still_names_it() {
    let mut world = World::running();
    let id = world.propose(Write, Needs::Approval);
    let (request, ask) = world.pending_request(id).map(|it| (it.id, it.ask_id())).unwrap();
    world.open_ask(request).unwrap();
    let mut operation = world.operation(id);
    operation.consent.last_ask = None;
    assert_eq!(operation.tool_call(false).ask_id, Some(ask));
}
