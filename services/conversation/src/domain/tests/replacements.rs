//! Edits and regenerations.

use liaison_proto::conversation::{OnBusy, Role, Usage, event::Kind};
use liaison_threads_api::RequestStatus;
use liaison_types::Id;

use super::world::*;
use crate::{
    domain::{
        operation::{Outcome, ToolEffect},
        replacement::NotReplaceable,
        settlement::{Edit, Settlement},
    },
    error::{Error, Result},
    limits,
};

impl World {
    fn answer_next(&mut self) {
        self.claim().unwrap();
        self.write(text()).unwrap();
        self.end_run(completed()).unwrap();
    }

    /// Sends a message, which is answered.
    fn exchange(&mut self) -> Id {
        let input = self.send(OnBusy::Enqueue).unwrap();
        self.answer_next();
        input
    }

    fn seqs(&self) -> Vec<i64> {
        self.messages.keys().copied().collect()
    }

    fn first_input(&self) -> Id {
        self.turns()[0].input_id
    }

    /// What the events from this index on did to messages, with the version of each that is new.
    fn story(&self, from: usize) -> String {
        let word = |event: &Kind| match event {
            Kind::MessageCreated(message) => Some(format!("created-{}", message.version)),
            Kind::MessageOpened(message) => Some(format!("opened-{}", message.version)),
            Kind::MessageCompleted(_) => Some("completed".into()),
            Kind::MessageRemoved(_) => Some("removed".into()),
            _ => None,
        };
        Vec::from_iter(self.events[from..].iter().filter_map(word)).join(" ")
    }
}

fn refusal<T: std::fmt::Debug>(outcome: Result<T>) -> NotReplaceable {
    match outcome {
        Err(Error::NotReplaceable(cause)) => cause,
        other => panic!("{other:?}"),
    }
}

#[test]
fn each_edit_and_regeneration_counts_one_version_up_and_removes_what_followed_first() {
    let mut world = World::new();
    let [_, second, _] = [(); 3].map(|()| world.exchange());
    let from = world.events.len();
    world.regenerate(second).unwrap();
    world.answer_next();
    assert_eq!(world.story(from), "removed removed removed opened-2 completed");
    assert_eq!(world.seqs(), [1, 2, 3, 8]);

    let from = world.events.len();
    let edited = world.edit(second).unwrap();
    world.answer_next();
    assert_eq!(world.story(from), "removed removed created-3 opened-3 completed");
    assert_eq!((world.seqs(), world.header.message_count), (vec![1, 2, 10, 11], 4));
    assert_eq!(world.target(edited).turn.first_seq, 3);
    assert_eq!(refusal(world.regenerate(second)), NotReplaceable::AlreadyReplaced);
}

#[test]
fn the_answer_to_an_earlier_message_stays_however_late_it_came() {
    let mut world = World::running();
    let queued = world.send(OnBusy::Enqueue).unwrap();
    world.write(text()).unwrap();
    world.edit(queued).unwrap();
    assert_eq!((world.seqs(), world.turn_states()), (vec![1, 3, 5], "Running Stopped Queued".into()));
}

#[test]
fn a_running_turn_shows_nothing_more_and_its_tokens_are_still_charged() {
    let mut world = World::running();
    world.write(text()).unwrap();
    world.send(OnBusy::Enqueue).unwrap();
    let (from, input) = (world.events.len(), world.first_input());
    world.regenerate(input).unwrap();
    assert_eq!(world.turn_states(), "Stopping Stopped Queued");

    world.write(text()).unwrap();
    let usage = Usage { input_tokens: 7, output_tokens: 3 };
    world.command(|it| (it.charge(usage), it.end_run(completed(), &[])).1).unwrap();
    assert_eq!((world.story(from), world.header.usage), ("removed removed".into(), usage));
    assert_eq!(world.turn_states(), "Stopped Stopped Offered");
}

#[test]
fn a_stop_reaches_the_new_turn_while_the_old_one_is_still_stopping() {
    let mut world = World::running();
    let input = world.first_input();
    world.regenerate(input).unwrap();
    world.command(|it| it.cancel(input)).unwrap();
    assert_eq!(world.turn_states(), "Stopping Stopped");
}

#[test]
fn what_was_not_dispatched_is_withdrawn_with_its_ask() {
    for parks in [false, true] {
        let mut world = World::running();
        let operation = world.propose(ToolEffect::Write, Needs::Approval);
        let request = world.pending_request(operation).unwrap().id;
        world.open_ask(request).unwrap();
        if parks {
            world.end_run(parked()).unwrap();
        }
        world.edit(world.first_input()).unwrap();
        assert_eq!(world.requests[&request].status, RequestStatus::Cancelled);
        world.settle_ask(request, approval(), approvers()).unwrap();
        assert_eq!((world.state_of(operation), world.messages.len()), ("Withdrawn".into(), 1));
    }
}

#[test]
fn a_result_that_comes_after_the_replacement_is_posted_in_its_own_version() {
    let mut world = World::running();
    let operation = world.propose(ToolEffect::Write, Needs::Nothing);
    world.dispatch(operation).unwrap();
    world.regenerate(world.first_input()).unwrap();
    world.end_run(completed()).unwrap();
    assert_eq!(world.state_of(operation), "Reconciling");

    let from = world.events.len();
    world.finish(operation, Some(Outcome::Succeeded)).unwrap();
    assert_eq!(world.story(from), "opened-1 completed");
}

#[test]
fn a_call_that_took_effect_or_may_have_is_not_made_again() {
    use {Outcome::*, ToolEffect::*};
    for (effect, needs, outcome, expected) in [
        (Write, Needs::Nothing, Some(Succeeded), "Refused"),
        (Write, Needs::Approval, Some(Succeeded), "Refused"),
        (Idempotent, Needs::Nothing, Some(Succeeded), "Refused"),
        (Write, Needs::Nothing, None, "Refused"),
        (Write, Needs::Nothing, Some(Failed), "Queued"),
        (ReadOnly, Needs::Nothing, Some(Succeeded), "Queued"),
    ] {
        let mut world = World::running();
        let first = world.propose(effect, Needs::Nothing);
        world.dispatch(first).unwrap();
        world.finish(first, outcome).unwrap();
        world.end_run(completed()).unwrap();
        world.edit(world.first_input()).unwrap();
        world.claim().unwrap();
        let again = world.propose(effect, needs);
        assert_eq!(world.state_of(again), expected, "{effect:?} {needs:?} {outcome:?}");
    }
}

#[test]
fn a_call_that_an_approver_edited_is_made_again_in_neither_form() {
    let mut world = World::running();
    let first = world.propose(ToolEffect::Write, Needs::Approval);
    let (proposed, edited) = (world.operation(first).call.arguments, r#"{"cents":3}"#);
    let mut settlement = decided(APPROVER, liaison_asks_api::Decision::Edit);
    if let Settlement::Decided { response: Some(response), .. } = &mut settlement {
        response.edit = Some(Edit::Valid(edited.into()));
    }
    world.answer(first, settlement).unwrap();
    world.dispatch(first).unwrap();
    world.finish(first, Some(Outcome::Succeeded)).unwrap();
    world.end_run(completed()).unwrap();
    world.regenerate(world.first_input()).unwrap();
    let lease = world.claim().unwrap();

    let calls = [&proposed, edited, r#"{"cents":4}"#].map(|it| call(ToolEffect::Write, Needs::Nothing, it));
    world.record_step(lease, world.next_step(), &calls).unwrap();
    let mut states = Vec::from_iter(world.operations.keys().map(|id| world.state_of(*id)));
    states.sort();
    assert_eq!(states, ["Queued", "Refused", "Refused", "Succeeded"]);
}

#[test]
fn only_the_author_replaces_and_only_an_owner_what_others_wrote() {
    let mut world = World::new();
    let own = world.exchange();
    world.sender = "ben";
    let bens = world.exchange();
    world.sender = REQUESTER;
    assert_eq!(refusal(world.edit(bens)), NotReplaceable::NotAuthor);
    assert_eq!(refusal(world.regenerate(bens)), NotReplaceable::NotAuthor);

    world.sender_role = Some(Role::Member);
    assert_eq!(refusal(world.regenerate(own)), NotReplaceable::OthersWroteSince);
    world.sender_role = Some(Role::Owner);
    world.regenerate(own).unwrap();
    assert_eq!(world.seqs(), [1]);
}

#[test]
fn an_action_a_spent_quota_and_too_many_messages_are_refused() {
    let mut world = World::new();
    let input = world.exchange();
    let action = world.request_action(ToolEffect::Write, Needs::Approval).unwrap();
    assert_eq!(
        refusal(world.regenerate(world.operation(action).origin.input_id)),
        NotReplaceable::NotAMessage
    );

    world.turns_per_window = Some(0);
    assert!(matches!(world.regenerate(input), Err(Error::TurnsUsedUp { .. })));
    assert!(matches!(world.edit(input), Err(Error::TurnsUsedUp { .. })));

    let mut target = world.target(input);
    target.messages.resize(limits::REPLACED_MESSAGES, target.messages[1].clone());
    assert_eq!(target.check(REQUESTER), Ok(()));
    target.messages.push(target.messages[1].clone());
    assert_eq!(target.check(REQUESTER), Err(NotReplaceable::TooManyMessages));
}

#[test]
fn an_edit_gives_the_title_only_if_its_message_did() {
    for (title, expected) in [(Some("Helo"), Some("Hello")), (Some("Mine"), Some("Mine")), (None, None)] {
        let mut world = World::new();
        let input = world.exchange();
        world.header.title = title.map(String::from);
        world.edit(input).unwrap();
        assert_eq!(world.header.title.as_deref(), expected);
    }
}
