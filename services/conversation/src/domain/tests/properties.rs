//! Random commands, crashes and retries, with the invariants checked after each. A failure names its seed.

use std::collections::{BTreeMap, BTreeSet};

use liaison_asks_api::Decision;
use liaison_proto::conversation::{OnBusy, event::Kind};
use liaison_threads_api::{RequestStatus, RequestType};
use liaison_types::Id;

use super::world::*;
use crate::{
    domain::{
        operation::{Operation, Outcome, Status, ToolEffect},
        request::{Confirmation, Confirmer},
        run::{Output, TaskChange},
        settlement::Settlement,
        turn::{RunEnd, TurnState},
    },
    error::{Error, Result},
    store::records::OperationRow,
};

const SEEDS: u64 = 320;
/// Only the seeds from this one on edit and regenerate, which ends many turns before they get far.
const FIRST_REPLACING_SEED: u64 = 200;
const COMMANDS: usize = 150;

/// SplitMix64.
#[derive(Clone)]
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// One of the last three.
    fn recent(&mut self, ids: impl DoubleEndedIterator<Item = Id>) -> Result<Id> {
        let ids = Vec::from_iter(ids.rev().take(3));
        if ids.is_empty() { Err(Error::NoSuchOperation) } else { Ok(self.pick(&ids)) }
    }
}

/// A conversation, and what the workers, tools and people around it have seen and done.
#[derive(Clone)]
struct Simulation {
    world: World,
    /// Every lease that was given, so that stale workers keep trying.
    leases: Vec<Id>,
    needs_consent: BTreeSet<Id>,
    approved: BTreeSet<Id>,
    /// The leases under which each operation's call was made. A worker makes it once, however often it asks.
    calls: BTreeMap<Id, BTreeSet<Id>>,
    /// A suspended call is made again, to continue it.
    suspensions: BTreeMap<Id, usize>,
}

impl Simulation {
    fn new() -> Self {
        let (leases, needs_consent, approved, calls, suspensions) = Default::default();
        Self { world: World::new(), leases, needs_consent, approved, calls, suspensions }
    }

    /// Many commands are refused, which must change nothing.
    fn command(&mut self, random: &mut Random, replaces: bool) -> Result<()> {
        let world = &mut self.world;
        let lease = random
            .recent(self.leases.iter().copied())
            .ok()
            .filter(|_| random.below(5) == 0)
            .unwrap_or(world.lease());
        // Mostly what can still change, so that the simulation gets somewhere.
        let is_any = random.below(4) == 0;
        let is_current =
            |row: &&OperationRow| row.result.is_none() && Some(row.turn) == world.header.active_turn;
        let operation = random
            .recent(world.operations.values().filter(|row| is_any || is_current(row)).map(|row| row.id));
        let requests = world.requests.values().filter(|it| is_any || it.status == RequestStatus::Pending);
        let request = random.recent(requests.map(|it| it.id));
        let effect = random.pick(&[
            ToolEffect::Write,
            ToolEffect::Write,
            ToolEffect::Idempotent,
            ToolEffect::ReadOnly,
        ]);
        let needs = random.pick(&[Needs::Nothing, Needs::Approval]);
        let arguments = format!(r#"{{"cents": {}}}"#, random.below(20));

        match random.below(if replaces { 42 } else { 40 }) {
            0..2 => world.send(random.pick(&[OnBusy::Enqueue, OnBusy::Interrupt, OnBusy::Reject])).map(drop),
            2 => {
                let id = world.request_action(effect, needs)?;
                self.needs_consent.extend((needs == Needs::Approval).then_some(id));
                Ok(())
            }
            3 => {
                let input = random.recent(world.turns().iter().map(|turn| turn.input_id))?;
                world.command(|it| it.cancel(input))
            }
            4..10 => world.claim().map(|lease| self.leases.push(lease)),
            10..12 => world.write_at(lease, random.below(3) as i64, text()),
            12 => {
                let change = if random.below(3) == 0 {
                    TaskChange::End
                } else {
                    TaskChange::Start { title: "Work".into() }
                };
                world.write(vec![Output::Task { id: random.pick(&["a", "b"]).into(), change }])
            }
            13..17 => {
                let (known, index) =
                    (world.operations.len(), world.next_step() - (random.below(4) / 3) as i64);
                world.record_step(lease, index, &[call(effect, needs, &arguments)])?;
                self.needs_consent
                    .extend(world.operations.keys().skip(known).filter(|_| needs == Needs::Approval));
                Ok(())
            }
            17..23 => {
                let id = operation?;
                if world.command(|it| it.dispatch(lease, id))? {
                    self.calls.entry(id).or_default().insert(lease);
                }
                Ok(())
            }
            23..25 => world
                .finish(operation?, random.pick(&[Some(Outcome::Succeeded), Some(Outcome::Failed), None])),
            25 => world.ask_question(operation?),
            26 => {
                let id = operation?;
                world.suspend(id).map(|()| *self.suspensions.entry(id).or_default() += 1)
            }
            27..31 => world.end_run(random.pick(&[
                completed(),
                parked(),
                parked(),
                crashed(),
                crashed(),
                crashed(),
                failed(),
                RunEnd::HandedOver,
            ])),
            31..33 => {
                request.and_then(|id| if world.requests[&id].has_ask() { world.open_ask(id) } else { Ok(()) })
            }
            33..37 => self.answer(request?, random),
            37 => {
                let request = world.requests[&request?].clone();
                let confirmation = Confirmation { kind: request.kind, request: request.id, allow: true };
                let by = Confirmer {
                    member: random.pick(&[REQUESTER, APPROVER]),
                    is_program: random.below(2) == 0,
                };
                world.command(|it| it.confirm(&request, confirmation, by, &approvers()).map(drop))
            }
            40 | 41 => {
                let input = random.recent(world.turns().iter().map(|turn| turn.input_id))?;
                if random.below(2) == 0 { world.regenerate(input) } else { world.edit(input).map(drop) }
            }
            38 => world.update(operation?, Operation::request_cancellation).map(drop),
            _ => match random.below(8) {
                0 => world.command(|it| it.reconcile_after_restore().map(drop)),
                1 => world.command(|it| it.cancel_turns_of(REQUESTER)),
                2..5 => world.operator_resolves(operation?, Outcome::Succeeded),
                _ => {
                    let request = world.requests[&request?].clone();
                    if request.expires_at.is_some() {
                        world.command(|it| it.fire_timer(&request))
                    } else {
                        Ok(())
                    }
                }
            },
        }
    }

    fn answer(&mut self, id: Id, random: &mut Random) -> Result<()> {
        let request = self.world.requests[&id].clone();
        let (is_approval, settlement) = random.pick(&[
            (true, approval()),
            (true, approval()),
            (true, approval()),
            (false, decided(REQUESTER, Decision::Approve)),
            (false, decided(APPROVER, Decision::Reject)),
            (false, Settlement::Expired),
            (false, Settlement::Unreadable),
        ]);
        if request.has_ask() {
            self.world.settle_ask(id, settlement, approvers())?;
            let counts = is_approval
                && request.status == RequestStatus::Pending
                && request.kind != RequestType::Question;
            self.approved.extend(counts.then_some(request.operation));
        }
        Ok(())
    }

    fn check(&self, before: &World) {
        self.check_calls();
        self.check_turns();
        self.check_events();
        self.check_resolutions(before);
        self.check_replacements(before);
    }

    /// Never two dispatches of a write, and none without consent.
    fn check_calls(&self) {
        for (id, leases) in &self.calls {
            let allowed = 1 + self.suspensions.get(id).unwrap_or(&0);
            assert!(
                self.world.operations[id].record.repeatable || leases.len() <= allowed,
                "a write was repeated"
            );
            assert!(!self.needs_consent.contains(id) || self.approved.contains(id), "a call had no consent");
        }
    }

    /// One active turn, which has the job. Nothing waits for something that cannot come.
    fn check_turns(&self) {
        let (world, turns) = (&self.world, self.world.turns());
        assert_eq!(turns.iter().filter(|turn| turn.is_active()).count(), usize::from(world.job.is_some()));
        for turn in turns {
            let mut under_way =
                world.operations.values().filter(|row| row.turn == turn.id && row.result.is_none());
            match turn.state {
                TurnState::Queued => assert!(world.job.is_some(), "a turn is queued behind nothing"),
                TurnState::Parked => {
                    assert!(under_way.any(|row| row.is_blocked()), "a turn is parked for nothing")
                }
                TurnState::Ended(_) => assert!(under_way.next().is_none(), "an operation outlived its turn"),
                TurnState::Offered | TurnState::Running(_) => {}
            }
        }
    }

    /// Each indicator, task and message starts and ends in turn, and is open only during a run. A client that follows
    /// the events has the current messages.
    fn check_events(&self) {
        let (mut open, mut shown, mut settled_asks) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for event in &self.world.events {
            let is_in_turn = match event {
                Kind::IndicatorChanged(it) if it.on => open.insert(it.indicator().as_str_name()),
                Kind::IndicatorChanged(it) => open.remove(it.indicator().as_str_name()),
                Kind::TaskStarted(it) => open.insert(&it.task_id),
                Kind::TaskEnded(it) => open.remove(&*it.task_id),
                Kind::MessageCreated(it) => shown.insert(&it.id),
                Kind::MessageOpened(it) => open.insert(&it.id) && shown.insert(&it.id),
                Kind::BlockAdded(it) => open.contains(&*it.message_id),
                Kind::MessageCompleted(it) => open.remove(&*it.message_id),
                Kind::MessageRemoved(it) => {
                    open.remove(&*it.message_id);
                    shown.remove(&it.message_id)
                }
                Kind::AskUpdated(it) => settled_asks.insert(&it.ask_id),
                _ => true,
            };
            assert!(is_in_turn, "{event:?} is out of turn");
        }
        let indicators = open.iter().filter(|name| name.starts_with("INDICATOR")).count();
        assert_eq!(indicators, usize::from(self.world.run.is_some()));
        assert!(open.is_empty() || self.world.run.is_some(), "{open:?} outlived the run");
        assert!(self.world.messages.values().all(|message| shown.contains(&message.id.to_string())));
        assert_eq!(self.world.messages.len(), shown.len());
        assert_eq!(self.world.header.message_count, shown.len() as i64);
    }

    /// A replaced turn starts no call and writes no reply, and an exchange has one current turn at most.
    fn check_replacements(&self, before: &World) {
        let (world, turns) = (&self.world, self.world.turns());
        let mut exchanges = BTreeSet::new();
        assert!(
            turns.iter().all(|turn| turn.replaced || exchanges.insert(turn.first_seq)),
            "two current versions"
        );
        for turn in turns.iter().filter(|turn| turn.replaced) {
            let is_stopping = turn.run().is_some_and(|run| run.stop_requested && run.reply.is_none());
            assert!(is_stopping || matches!(turn.state, TurnState::Ended(_)), "a replaced turn goes on");
            for row in world.operations.values().filter(|row| row.turn == turn.id) {
                let was = before.operations.get(&row.id).and_then(|it| it.record.in_flight.as_ref());
                assert!(
                    row.record.in_flight.as_ref().is_none_or(|it| Some(it) == was),
                    "a replaced turn made a call"
                );
                assert!(row.record.dispatched || row.result.is_some(), "a replaced turn's call still waits");
            }
        }
    }

    /// A request is settled once, and an operation has one outcome.
    fn check_resolutions(&self, before: &World) {
        for (id, was) in before.requests.iter().filter(|(_, it)| it.status != RequestStatus::Pending) {
            let is = &self.world.requests[id];
            assert_eq!((is.status, is.settled_by), (was.status, was.settled_by));
        }
        for (id, was) in
            before.operations.iter().filter(|(_, it)| it.result.is_some() && it.status != Status::Reconciling)
        {
            let is = &self.world.operations[id];
            assert_eq!((is.status, &is.result), (was.status, &was.result));
        }
    }
}

fn simulate(seed: u64) -> Simulation {
    let (mut simulation, mut random) = (Simulation::new(), Random(seed));
    for _ in 0..COMMANDS {
        // A retry makes the same choices again, as after a response that was lost.
        let (attempts, choices) = (1 + random.below(6) / 5, random.clone());
        for _ in 0..attempts {
            let before = simulation.world.clone();
            random = choices.clone();
            let outcome = simulation.command(&mut random, seed >= FIRST_REPLACING_SEED);
            assert!(!matches!(outcome, Err(Error::Store(_))), "{outcome:?}");
            simulation.check(&before);
        }
    }
    simulation
}

#[test]
fn the_invariants_hold_under_random_commands_crashes_and_retries() {
    let (mut approved_calls, mut repeated_calls, mut unknown_outcomes) = (0, 0, 0);
    let mut replaced_calls = 0;
    for seed in 0..SEEDS {
        let simulation =
            std::panic::catch_unwind(|| simulate(seed)).unwrap_or_else(|_| panic!("with seed {seed}"));
        approved_calls += simulation.calls.keys().filter(|id| simulation.approved.contains(id)).count();
        repeated_calls += simulation.calls.values().filter(|leases| leases.len() > 1).count();
        let replaced = Vec::from_iter(
            simulation.world.turns().into_iter().filter(|turn| turn.replaced).map(|turn| turn.id),
        );
        replaced_calls += simulation
            .calls
            .keys()
            .filter(|id| replaced.contains(&simulation.world.operations[id].turn))
            .count();
        unknown_outcomes +=
            simulation.world.operations.values().filter(|row| row.status == Status::Reconciling).count();
    }
    // The invariants say little unless the simulations get this far.
    let reached = [approved_calls, repeated_calls, unknown_outcomes, replaced_calls];
    assert!(reached.iter().all(|count| *count >= 10), "{reached:?}");
}
