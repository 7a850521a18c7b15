use liaison_asks_api::SessionId;
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::{
    messages::fixtures::{at, origin, person},
    sessions::SessionContent,
};

fn session(status: SessionStatus) -> Session {
    Session {
        id: SessionId::fresh(),
        origin: origin(),
        sender: Party::agent("agent", None),
        recipient: person(1),
        status,
        content: SessionContent { title: "Build".into(), ..SessionContent::default() },
        version: 1,
        created_at: at(0),
        updated_at: at(0),
        ended_at: None,
    }
}

#[derive(Debug, Clone, Copy)]
enum Command {
    Lease,
    Say(AckStatus),
    TimeOut,
    Cancel,
    Abandon,
    Erase,
}

use Command::{Abandon, Cancel, Erase, Lease, Say, TimeOut};

const RECEIVE: Command = Say(AckStatus::Received);
const APPLY: Command = Say(AckStatus::Applied);
const REJECT: Command = Say(AckStatus::Rejected);
const COMMANDS: [Command; 8] = [Lease, RECEIVE, APPLY, REJECT, TimeOut, Cancel, Abandon, Erase];

impl Command {
    fn apply(self, steer: &mut Message, session: &Session) -> Result<Vec<Effect>> {
        Ok(match self {
            Lease => lease(steer, "pid-7"),
            Say(said) => acknowledge(steer, session, said, Some("Noted".into()), at(1))?,
            TimeOut => time_out(steer, session, at(1)),
            Cancel => cancel(steer, at(1)),
            Abandon => abandon(steer, at(1)),
            Erase => steer.erase(at(1)),
        })
    }
}

fn steer_after(history: &[Command], session: &Session, control: Option<Control>) -> Message {
    let (mut steer, _) =
        create(MessageId::fresh(), session, None, &Instruction { text: None, control }, at(0)).unwrap();
    for command in history {
        command.apply(&mut steer, session).unwrap();
    }
    steer
}

#[test]
fn each_state_takes_each_command() {
    // The status after each of `COMMANDS`. With `=` nothing happens, and with `!` the command is refused.
    let table: [(&[Command], &str); _] = [
        (&[], "leased ! ! ! uncertain cancelled uncertain cancelled"),
        (&[Lease], "= received applied rejected queued = uncertain leased"),
        (&[Lease, TimeOut], "leased received applied rejected uncertain cancelled uncertain cancelled"),
        (&[Lease, Erase], "= received applied rejected uncertain = uncertain ="),
        (&[Lease, RECEIVE], "= = applied rejected uncertain = uncertain received"),
        (&[Lease, RECEIVE, TimeOut], "= = applied rejected = = = uncertain"),
        (&[Lease, APPLY], "= = = ! = = = applied"),
        (&[Lease, REJECT], "= = ! = = = = rejected"),
        (&[Cancel], "= ! ! ! = = = cancelled"),
    ];
    let session = session(SessionStatus::Running);
    for (history, expected) in table {
        let results = COMMANDS.map(|command| {
            let mut steer = steer_after(history, &session, None);
            match command.apply(&mut steer, &session) {
                Err(_) => "!".into(),
                Ok(effects) if effects.is_empty() => "=".into(),
                Ok(_) => steer.status().to_string(),
            }
        });
        assert_eq!(results.join(" "), expected, "after {history:?}");
    }
}

#[test]
fn an_ended_session_takes_no_steer_and_offers_none_again() {
    let (running, ended) = (session(SessionStatus::Running), session(SessionStatus::Ended));
    let stop = Instruction { text: None, control: Some(Control::Stop) };
    assert!(matches!(create(MessageId::fresh(), &ended, None, &stop, at(0)), Err(Error::SessionEnded)));
    let mut steer = steer_after(&[Lease], &running, None);
    time_out(&mut steer, &ended, at(1));
    assert_eq!(steer.status(), Status::Uncertain);
}

#[test]
fn only_an_applied_pause_or_resume_changes_the_session() {
    use SessionStatus::{Ended, Paused, Running};
    for (before, control, command, after) in [
        (Running, Control::Pause, APPLY, Some(Paused)),
        (Paused, Control::Resume, APPLY, Some(Running)),
        (Running, Control::Pause, REJECT, None),
        (Running, Control::Pause, RECEIVE, None),
        (Running, Control::Resume, APPLY, None),
        (Running, Control::Stop, APPLY, None),
        (Ended, Control::Resume, APPLY, None),
    ] {
        let mut steer = steer_after(&[Lease], &session(Running), Some(control));
        let effects = command.apply(&mut steer, &session(before)).unwrap();
        let changed = effects
            .iter()
            .find_map(|it| if let Effect::UpdateSession(it) = it { Some(it.status) } else { None });
        assert_eq!(changed, after, "{command:?} {control} when {before}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(512) })]

    #[test]
    fn a_steer_has_a_job_while_it_is_open_and_is_never_offered_after_an_acknowledgement(
        commands in prop::collection::vec(prop::sample::select(&COMMANDS[..]), 0..12),
    ) {
        let session = session(SessionStatus::Running);
        let (mut steer, mut job, mut was_acknowledged) = (steer_after(&[], &session, None), SteerJob::Enqueue, false);
        for command in commands {
            let Ok(effects) = command.apply(&mut steer, &session) else { continue };
            was_acknowledged |= matches!(command, Say(_));
            for effect in effects {
                if let Effect::SteerJob(next) = effect {
                    job = next;
                }
            }
            prop_assert_eq!(job == SteerJob::Remove, steer.settled_at().is_some());
            prop_assert_eq!(job == SteerJob::Enqueue, steer.status() == Status::Queued);
            prop_assert!(!was_acknowledged || !matches!(steer.status(), Status::Queued | Status::Leased));
            let note = state(&steer).unwrap().ack().and_then(|(_, ack)| ack.note.as_ref());
            prop_assert!(steer.content.is_some() || note.is_none(), "an erased steer keeps no note");
        }
    }
}
