//! Each transition of a turn.

use liaison_proto::conversation::{AssistantStatus, OnBusy, event::Kind};

use super::world::*;
use crate::{
    domain::{conversation::Conversation, operation::ToolEffect, turn::RunEnd},
    error::Error,
    limits,
};

fn cancel(world: &mut World, turn: usize) {
    let input = world.turns()[turn].input_id;
    world.command(|it| it.cancel(input)).unwrap();
}

/// With one turn, which waits for an approval.
fn waiting_for_approval() -> (World, liaison_types::Id) {
    let mut world = World::running();
    let operation = world.propose(ToolEffect::Write, Needs::Approval);
    world.end_run(parked()).unwrap();
    (world, operation)
}

#[test]
fn on_busy_decides_what_a_message_does_to_the_turns_before_it() {
    for (on_busy, expected) in [
        (OnBusy::Unspecified, "Running Queued Queued"),
        (OnBusy::Enqueue, "Running Queued Queued"),
        (OnBusy::Interrupt, "Stopping Stopped Queued"),
        (OnBusy::Reject, "Running Queued"),
    ] {
        let mut world = World::running();
        world.send(OnBusy::Enqueue).unwrap();
        let sent = world.send(on_busy);
        assert_eq!(matches!(sent, Err(Error::TurnInProgress)), on_busy == OnBusy::Reject);
        assert_eq!(world.turn_states(), expected, "{on_busy:?}");

        let mut idle = World::new();
        idle.send(on_busy).unwrap();
        assert_eq!(idle.turn_states(), "Offered");
    }
}

#[test]
fn the_queue_has_a_limit_that_an_interrupt_clears() {
    let mut world = World::running();
    for _ in 0..limits::WAITING_TURNS {
        world.send(OnBusy::Enqueue).unwrap();
    }
    assert!(matches!(world.send(OnBusy::Enqueue), Err(Error::TooManyWaiting)));
    world.send(OnBusy::Interrupt).unwrap();
    assert_eq!(world.turn_states().matches("Queued").count(), 1);
}

#[test]
fn the_end_of_a_run_decides_the_turn_its_reply_and_its_attempts() {
    // The states, whether the reply is kept, and the attempts that the next job has spent.
    for (end, expected, keeps_reply, spent) in [
        (completed(), "Answered Offered", true, 0),
        (parked(), "Parked Offered", true, 0),
        (failed(), "Failed Offered", false, 0),
        (crashed(), "Offered Queued", false, 1),
        (RunEnd::HandedOver, "Offered Queued", false, 0),
    ] {
        let mut world = World::running();
        world.send(OnBusy::Enqueue).unwrap();
        world.write(text()).unwrap();
        world.propose(ToolEffect::Write, Needs::Approval);
        let mut stopped = world.clone();
        let is_kept = |world: &World| !world.events.iter().any(|it| matches!(it, Kind::MessageRemoved(_)));

        world.end_run(end.clone()).unwrap();
        assert_eq!(
            (&*world.turn_states(), is_kept(&world), world.job),
            (expected, keeps_reply, Some(spent)),
            "{end:?}"
        );

        cancel(&mut stopped, 0);
        stopped.end_run(end.clone()).unwrap();
        assert_eq!((&*stopped.turn_states(), is_kept(&stopped)), ("Stopped Offered", true), "{end:?}");
    }
}

#[test]
fn a_turn_fails_at_its_third_crash_and_a_handover_is_no_attempt() {
    let mut world = World::running();
    for end in [crashed(), RunEnd::HandedOver, crashed(), RunEnd::HandedOver] {
        world.end_run(end).unwrap();
        world.claim().unwrap();
    }
    world.command(|it| it.end_run(crashed(), &["refund".into()])).unwrap();
    assert_eq!((&*world.turn_states(), world.job), ("Failed", None));
    assert_eq!(world.header.status(), AssistantStatus::Error);
    assert!(format!("{:?}", world.events).contains("Its call of refund did take effect."));
}

#[test]
fn a_stop_ends_a_turn_in_any_state_and_replies_if_it_had_begun() {
    let (mut offered, mut queued, mut answered) = (World::new(), World::running(), World::running());
    offered.send(OnBusy::Enqueue).unwrap();
    queued.send(OnBusy::Enqueue).unwrap();
    answered.end_run(completed()).unwrap();
    for (mut world, turn, expected, new_messages) in [
        (offered, 0, "Stopped", 1),
        (queued, 1, "Running Stopped", 0),
        (World::running(), 0, "Stopping", 0),
        (waiting_for_approval().0, 0, "Stopped", 1),
        (answered, 0, "Answered", 0),
    ] {
        let before = world.header.message_count;
        cancel(&mut world, turn);
        assert_eq!((&*world.turn_states(), world.header.message_count - before), (expected, new_messages));
    }
}

#[test]
fn a_parked_turn_blocks_nothing_and_resumes_ahead_of_later_messages() {
    let (mut world, operation) = waiting_for_approval();
    assert_eq!(world.header.status(), AssistantStatus::Idle);
    world.send(OnBusy::Reject).unwrap();
    world.claim().unwrap();
    world.send(OnBusy::Enqueue).unwrap();
    world.answer(operation, approval()).unwrap();
    assert_eq!(world.turn_states(), "Queued Running Queued");

    world.send(OnBusy::Interrupt).unwrap();
    world.end_run(completed()).unwrap();
    assert_eq!(world.turn_states(), "Offered Stopped Stopped Queued");
}

#[test]
fn a_turn_parks_only_if_it_has_to_wait() {
    let mut world = World::running();
    assert!(matches!(world.end_run(parked()), Err(Error::Invalid { field: "park", .. })));
    let operation = world.propose(ToolEffect::Write, Needs::Approval);
    let mut with_other_work = world.clone();

    world.answer(operation, approval()).unwrap();
    world.end_run(parked()).unwrap();
    assert_eq!((&*world.turn_states(), world.turns()[0].shown_steps), ("Offered", 1));

    with_other_work.propose(ToolEffect::ReadOnly, Needs::Nothing);
    with_other_work.end_run(parked()).unwrap();
    assert_eq!(with_other_work.turn_states(), "Offered");
}

#[test]
fn an_ask_is_shown_once_whether_it_opens_before_or_after_its_turn_parks() {
    for opens_first in [true, false] {
        let mut world = World::running();
        let operation = world.propose(ToolEffect::Write, Needs::Approval);
        let request = world.pending_request(operation).unwrap().id;
        if opens_first {
            world.open_ask(request).unwrap();
        }
        world.end_run(parked()).unwrap();
        assert_eq!(world.open_ask(request).is_err(), opens_first);
        assert_eq!(world.events.iter().filter(|it| matches!(it, Kind::BlockAdded(_))).count(), 1);
    }
}

#[test]
fn a_direct_turn_needs_a_worker_only_while_its_operation_can_go_on() {
    let mut world = World::new();
    let operation = world.request_action(ToolEffect::Write, Needs::Approval).unwrap();
    assert_eq!(world.turn_states(), "Parked");
    world.update(operation, |it, changes| it.request_cancellation(changes)).unwrap();
    world.request_action(ToolEffect::Write, Needs::Nothing).unwrap();
    assert_eq!(world.turn_states(), "Answered Offered");
}

#[test]
fn steps_are_numbered_and_a_lost_lease_records_nothing() {
    let mut world = World::running();
    let (lease, calls) = (world.lease(), [call(ToolEffect::Write, Needs::Nothing, "{}")]);
    assert!(matches!(world.record_step(lease, 1, &calls), Err(Error::Invalid { field: "index", .. })));
    world.record_step(lease, 0, &calls).unwrap();
    world.record_step(lease, 0, &calls).unwrap();
    assert_eq!((world.next_step(), world.operations.len()), (1, 1));

    world.end_run(crashed()).unwrap();
    world.claim().unwrap();
    assert!(matches!(world.record_step(lease, 1, &calls), Err(Error::LeaseLost)));
    assert!(matches!(world.write_at(lease, 0, text()), Err(Error::LeaseLost)));
}

#[test]
fn a_restore_fails_every_unfinished_turn_and_an_erasure_stops_them() {
    let (mut world, operation) = waiting_for_approval();
    world.send(OnBusy::Enqueue).unwrap();
    world.claim().unwrap();
    world.send(OnBusy::Enqueue).unwrap();
    let mut erased = world.clone();

    let reconciled = world.command(|it| it.reconcile_after_restore()).unwrap();
    assert_eq!((reconciled.turns, reconciled.operations), (3, 1));
    assert_eq!([world.turn_states(), world.state_of(operation)], ["Failed Failed Failed", "Reconciling"]);

    erased.command(|it| it.cancel_turns_of(REQUESTER)).unwrap();
    assert_eq!([erased.turn_states(), erased.state_of(operation)], ["Stopped Stopped Stopped", "Withdrawn"]);
}

#[test]
fn a_wait_for_a_worker_is_shown_once_and_ends_with_a_claim_or_a_stop() {
    for ends_by_claim in [true, false] {
        let mut world = World::new();
        world.send(OnBusy::Enqueue).unwrap();
        let offered_at = world.header.created_at;
        for after in [0, 1, 2].map(std::time::Duration::from_secs) {
            let show_wait = |it: &mut Conversation| {
                it.show_wait(offered_at + after);
                Ok(it.changes.events.len())
            };
            assert_eq!(world.command(show_wait).unwrap(), usize::from(after.as_secs() == 1));
        }
        if ends_by_claim {
            world.claim().unwrap();
        } else {
            cancel(&mut world, 0);
        }
        assert!(
            matches!(world.events[1..3], [Kind::TaskStarted(_), Kind::TaskEnded(_)]),
            "{:?}",
            world.events
        );
        assert_eq!(world.header.wait, None);
    }
}
