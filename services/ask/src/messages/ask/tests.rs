use liaison_asks_api::{
    ActorType, Draft,
    EventType::{MessageAnswered, MessageCancelled, MessageErased, MessageExpired, MessageUpdated},
    MessageId, SessionId,
};
use liaison_types::Id;
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::*;
use crate::{
    messages::{
        Operation, Party,
        fixtures::{at, events, origin, person},
    },
    tenant::Tenant,
};

const DEADLINE: i64 = 60;
const ASKING_KEY: &str = "key_asking";
const ANA: u8 = 1;
const BEN: u8 = 2;
const STRANGER: u8 = 3;

/// A message to Ana and Ben, sent at time 0, with a session and an action.
fn ask_with(question: Value) -> Message {
    let draft =
        json!({"title": "Deploy?", "expires_in": DEADLINE, "action": {"name": "deploy"}, "ask": question});
    let draft = Draft::parse(draft.to_string().as_bytes()).unwrap();
    Message {
        session: Some(SessionId(Id::from_bytes([9; 16]))),
        sender: Some(Party::agent(ASKING_KEY, None)),
        api_key: Some(ASKING_KEY.into()),
        to: vec![person(ANA), person(BEN)],
        digest: Some(digest::of_draft(&draft, [])),
        ..Message::new(MessageId::fresh(), origin(), draft, at(0))
    }
}

fn confirm() -> Message {
    ask_with(json!({"type": "confirm", "allow_comment": true}))
}

fn with_default() -> Message {
    ask_with(json!({"type": "confirm", "on_expire": {"decision": "reject"}}))
}

fn offering_a_grant() -> Message {
    ask_with(json!({"type": "confirm", "options": [
        {"id": "always", "label": "This session", "decision": "approve", "grant": "session"},
        {"id": "no", "label": "No", "decision": "reject"},
    ]}))
}

fn of_operation(ask: Message) -> Message {
    Message { operation: Some(Operation { id: Id::random(), requester: None }), api_key: None, ..ask }
}

fn responder(number: u8) -> Responder {
    let party = Party { kind: ActorType::Human, id: person(number).to_string(), name: None };
    Responder { party, via: Via::App, assurance: Assurance::App, asserted_by: None }
}

fn response(json: Value) -> Response {
    liaison_asks_api::read(json.to_string().as_bytes()).unwrap()
}

fn respond(ask: &mut Message, by: u8, json: Value, now: i64) -> Result<Vec<Effect>> {
    let judged = judge(ask, &response(json), at(now));
    answer(ask, judged, responder(by), AssertionCheck::Absent, at(now))
}

/// The answer with which somebody gave a session grant.
fn grant_by(responder: Responder) -> Resolution {
    let mut ask = offering_a_grant();
    respond(&mut ask, ANA, json!({"option": "always"}), 0).unwrap();
    Resolution { responder, ..ask.resolution().unwrap().clone() }
}

fn receipts(effects: &[Effect]) -> usize {
    effects.iter().filter(|effect| matches!(effect, Effect::SignReceipt { .. })).count()
}

#[derive(Debug, Clone, Copy)]
enum Command {
    Approve(u8),
    Reject(u8),
    UseGrant(u8),
    Expire,
    Withdraw,
    Abandon,
    Erase,
    RestrictTo(u8),
}

impl Command {
    fn apply(self, ask: &mut Message, now: i64) -> Result<Vec<Effect>> {
        Ok(match self {
            Self::Approve(by) => respond(ask, by, json!({"decision": "approve"}), now)?,
            Self::Reject(by) => respond(ask, by, json!({"decision": "reject"}), now)?,
            Self::UseGrant(by) => approve_by_grant(ask, vec![grant_by(responder(by))], at(now)),
            Self::Expire => expire(ask, at(now)),
            Self::Withdraw => withdraw(ask, Some("Not needed"), at(now)),
            Self::Abandon => withdraw_after_restore(ask, at(now)),
            Self::Erase => ask.erase(at(now)),
            Self::RestrictTo(approver) => restrict_recipients(ask, &[person(approver)]),
        })
    }
}

#[test]
fn a_verdict_counts_for_nothing_once_the_ask_has_settled_or_lost_its_recipient() {
    use Command::*;
    for (meanwhile, now) in
        [(Reject(BEN), 1), (Withdraw, 1), (Erase, 1), (RestrictTo(BEN), 1), (RestrictTo(ANA), DEADLINE)]
    {
        let mut ask = confirm();
        let verdict = judge(&ask, &response(json!({"decision": "approve"})), at(0)).unwrap();
        meanwhile.apply(&mut ask, 1).unwrap();
        let before = format!("{ask:?}");
        let late = answer(&mut ask, Ok(verdict), responder(ANA), AssertionCheck::Absent, at(now));
        assert!(matches!(late, Err(Error::AlreadySettled(_) | Error::Forbidden(_))), "{meanwhile:?}");
        assert_eq!(format!("{ask:?}"), before);
    }
}

#[test]
fn a_pending_ask_takes_each_transition_before_and_at_its_deadline() {
    use {Command::*, Status::*};
    let (before, due) = (DEADLINE - 1, DEADLINE);
    for (mut ask, command, now, status, decision, emitted) in [
        (confirm(), Approve(ANA), before, Answered, Some(Decision::Approve), &[MessageAnswered][..]),
        (confirm(), Reject(BEN), before, Answered, Some(Decision::Reject), &[MessageAnswered]),
        (confirm(), UseGrant(ANA), before, Answered, Some(Decision::Approve), &[MessageAnswered]),
        (confirm(), UseGrant(ANA), due, Pending, None, &[]),
        (confirm(), Expire, before, Pending, None, &[]),
        (confirm(), Expire, due, Expired, None, &[MessageExpired]),
        (with_default(), Expire, due, Expired, Some(Decision::Reject), &[MessageExpired]),
        (with_default(), Withdraw, before, Cancelled, None, &[MessageCancelled]),
        (with_default(), Withdraw, due, Expired, Some(Decision::Reject), &[MessageExpired]),
        (with_default(), Abandon, due, Cancelled, None, &[MessageCancelled]),
        (of_operation(confirm()), Abandon, before, Pending, None, &[]),
        (with_default(), Erase, before, Cancelled, None, &[MessageCancelled, MessageErased]),
        (with_default(), Erase, due, Expired, Some(Decision::Reject), &[MessageExpired, MessageErased]),
        (confirm(), RestrictTo(ANA), before, Pending, None, &[MessageUpdated]),
        (confirm(), RestrictTo(STRANGER), before, Pending, None, &[]),
    ] {
        let effects = command.apply(&mut ask, now).unwrap();
        assert_eq!(
            (ask.status(), ask.resolution().map(|it| it.decision), &events(&effects)[..], receipts(&effects)),
            (status, decision, emitted, usize::from(decision.is_some())),
            "{command:?} at {now}"
        );
    }
}

#[test]
fn a_settled_ask_refuses_answers_and_ignores_all_else() {
    use Command::*;
    for (settling, now) in [(Approve(ANA), 1), (Withdraw, 1), (Expire, DEADLINE)] {
        let mut ask = with_default();
        settling.apply(&mut ask, now).unwrap();
        let (status, before) = (ask.status(), format!("{ask:?}"));
        assert!(matches!(Reject(BEN).apply(&mut ask, now), Err(Error::AlreadySettled(it)) if it == status));
        for command in [UseGrant(BEN), Expire, Withdraw, Abandon, RestrictTo(BEN)] {
            assert!(command.apply(&mut ask, now + DEADLINE).unwrap().is_empty(), "{command:?} when {status}");
        }
        assert_eq!(format!("{ask:?}"), before);
    }
}

#[test]
fn an_answer_is_refused_for_the_first_rule_that_it_breaks() {
    let approve = || json!({"decision": "approve"});
    for (mut ask, by, json, now, refusal) in [
        (ask_with(Value::Null), ANA, approve(), 1, "Only an ask takes an answer, and this is a notify."),
        (confirm(), ANA, json!({"option": "maybe"}), DEADLINE, "The ask is already expired."),
        (
            confirm(),
            ANA,
            json!({"option": "maybe", "digest": "other"}),
            1,
            "The digest is not that of this ask",
        ),
        (confirm(), ANA, json!({"option": "maybe"}), 1, "option: must be among approve, deny."),
        (confirm(), STRANGER, approve(), 1, "Only a recipient can answer an ask."),
    ] {
        let before = ask.status();
        let error = respond(&mut ask, by, json, now).unwrap_err().to_string();
        assert!(error.starts_with(refusal), "{error}");
        assert_eq!(ask.status(), before);
    }
}

#[test]
fn going_ahead_with_an_irreversible_ask_takes_a_verified_passkey() {
    use AssertionCheck::{Absent, Refused, Relayed, Verified};
    let confirm = json!({"type": "confirm", "irreversible": true, "allow_edit": true});
    let choice = json!({"type": "choice", "irreversible": true, "options": [{"id": "a", "label": "A"}, {"id": "b", "label": "B"}]});
    for (question, json, assertion, assurance) in [
        (&confirm, json!({"decision": "approve"}), Verified, Some(Assurance::Biometric)),
        (&confirm, json!({"decision": "approve"}), Absent, None),
        (&confirm, json!({"decision": "approve"}), Relayed, None),
        (&confirm, json!({"decision": "approve"}), Refused(Fault::new("id", "is made up")), None),
        (&confirm, json!({"edited_args": {}}), Absent, None),
        (&choice, json!({"option": "a"}), Absent, None),
        (&confirm, json!({"decision": "reject"}), Absent, Some(Assurance::App)),
        (&choice, json!({"decision": "reject"}), Absent, Some(Assurance::App)),
    ] {
        let mut ask = ask_with(question.clone());
        let judged = judge(&ask, &response(json.clone()), at(1));
        let result = answer(&mut ask, judged, responder(ANA), assertion, at(1));
        assert!(matches!(result, Ok(_) | Err(Error::AssuranceRequired(_) | Error::BadAssertion(_))));
        assert_eq!(ask.resolution().map(|it| it.responder.assurance), assurance, "{json}");
    }
}

#[test]
fn only_choosing_a_granting_option_in_a_session_saves_a_grant() {
    let always = || json!({"option": "always"});
    for (mut ask, json, grant) in [
        (offering_a_grant(), always(), Some((GrantScope::Session, Some(at(1) + limits::GRANT_TTL)))),
        (Message { session: None, ..offering_a_grant() }, always(), Some((GrantScope::Once, None))),
        (offering_a_grant(), json!({"option": "no"}), None),
    ] {
        let effects = respond(&mut ask, ANA, json.clone(), 1).unwrap();
        assert_eq!(
            ask.resolution().unwrap().grant.as_ref().map(|it| (it.scope, it.expires_at)),
            grant,
            "{json}"
        );
        let is_saved = effects.iter().any(|effect| matches!(effect, Effect::SaveGrant(_)));
        assert_eq!(is_saved, grant.is_some_and(|(scope, _)| scope == GrantScope::Session), "{json}");
    }
}

#[test]
fn a_bare_approval_grants_nothing_even_if_only_a_granting_option_approves() {
    let mut ask = offering_a_grant();
    let effects = Command::Approve(ANA).apply(&mut ask, 1).unwrap();
    let resolution = ask.resolution().unwrap();
    assert_eq!((resolution.decision, &resolution.grant), (Decision::Approve, &None));
    assert!(resolution.answer.as_ref().unwrap().option.is_none());
    assert!(matches!(effects[..], [Effect::SignReceipt { .. }, Effect::Emit(MessageAnswered)]));
}

#[test]
fn a_grant_applies_only_if_it_is_a_recipients_and_the_ask_can_use_one() {
    let via_key = |key: &str| Responder { asserted_by: Some(key.into()), ..responder(ANA) };
    let mut in_test_mode = confirm();
    in_test_mode.origin.tenant = Tenant::test("acme");
    for (case, mut ask, givers, approved_by) in [
        ("no grant", confirm(), vec![], None),
        ("a stranger's", confirm(), vec![responder(STRANGER)], None),
        (
            "the first that counts",
            confirm(),
            vec![responder(STRANGER), responder(BEN), responder(ANA)],
            Some(BEN),
        ),
        ("through another key", confirm(), vec![via_key("key_other")], Some(ANA)),
        ("through the asking key", confirm(), vec![via_key(ASKING_KEY)], None),
        ("through the asking test key", in_test_mode, vec![via_key(ASKING_KEY)], Some(ANA)),
        (
            "irreversible",
            ask_with(json!({"type": "confirm", "irreversible": true})),
            vec![responder(ANA)],
            None,
        ),
        ("not a confirm", ask_with(json!({"type": "text"})), vec![responder(ANA)], None),
        (
            "an operation that offers a grant",
            of_operation(offering_a_grant()),
            vec![responder(ANA)],
            Some(ANA),
        ),
        ("an operation's follow-up", of_operation(confirm()), vec![responder(ANA)], None),
    ] {
        approve_by_grant(&mut ask, givers.into_iter().map(grant_by).collect(), at(0));
        let approved = ask.resolution().map(|it| (it.responder.recipient(), it.responder.via));
        assert_eq!(approved, approved_by.map(|by| (Some(person(by)), Via::Grant)), "{case}");
    }
}

#[test]
fn erasure_removes_the_answer_and_the_reason_and_keeps_the_decision() {
    let (mut answered, mut withdrawn) = (confirm(), confirm());
    respond(&mut answered, ANA, json!({"decision": "approve", "comment": "Go"}), 1).unwrap();
    withdraw(&mut withdrawn, Some("Not needed"), at(1));
    for ask in [&mut answered, &mut withdrawn] {
        assert_eq!(events(&ask.erase(at(2))), [MessageErased]);
        assert!(ask.content.is_none() && ask.cancel_reason().is_none() && ask.erase(at(3)).is_empty());
    }
    assert!(answered.resolution().is_some_and(|it| it.decision == Decision::Approve && it.answer.is_none()));
}

fn command() -> impl Strategy<Value = Command> {
    let anybody = || ANA..=STRANGER;
    prop_oneof![
        anybody().prop_map(Command::Approve),
        anybody().prop_map(Command::Reject),
        anybody().prop_map(Command::UseGrant),
        anybody().prop_map(Command::RestrictTo),
        prop::sample::select(&[Command::Expire, Command::Withdraw, Command::Abandon, Command::Erase][..]),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(512) })]

    /// Each step waits, and then runs a command up to three times, as a client that retries would. A command whose
    /// transaction is lost leaves the ask as it was.
    #[test]
    fn an_ask_settles_exactly_once_in_time_and_by_a_recipient(
        has_default: bool,
        steps in prop::collection::vec((0..DEADLINE / 2, command(), 1..=3, prop::bool::weighted(0.2)), 0..12),
    ) {
        let mut ask = if has_default { with_default() } else { confirm() };
        let (mut now, mut committed, mut first_outcome) = (0, Vec::new(), None);
        let final_sweep = (DEADLINE, Command::Expire, 1, false);
        for (wait, command, tries, is_lost) in steps.into_iter().chain([final_sweep]) {
            now += wait;
            for retry in 0..tries {
                let mut next = ask.clone();
                let effects = command.apply(&mut next, now).unwrap_or_else(|_| Vec::new());
                if effects.is_empty() {
                    prop_assert_eq!(format!("{next:?}"), format!("{ask:?}"), "a change with no effects is never stored");
                } else if !is_lost {
                    prop_assert_eq!(retry, 0, "a retry changes nothing");
                    ask = next;
                    committed.extend(effects);
                }
            }
            let Some(settled_at) = ask.settled_at() else { continue };
            let decided = ask.resolution().map(|it| (it.decision, it.responder.recipient()));
            let outcome = (ask.status(), settled_at, decided);
            prop_assert_eq!(*first_outcome.get_or_insert(outcome), outcome, "the outcome never changes");
        }

        let settlements = events(&committed).into_iter().filter(|it| [MessageAnswered, MessageExpired, MessageCancelled].contains(it));
        prop_assert_eq!(settlements.count(), 1);
        prop_assert_eq!(receipts(&committed), usize::from(ask.resolution().is_some()));
        match first_outcome.unwrap() {
            (Status::Answered, settled_at, decided) => {
                prop_assert!(settled_at < at(DEADLINE));
                prop_assert!(decided.and_then(|(_, by)| by).is_some_and(|by| ask.to.contains(&by)));
            }
            (Status::Expired, settled_at, decided) => {
                prop_assert!(settled_at >= at(DEADLINE));
                prop_assert_eq!(decided, has_default.then_some((Decision::Reject, None)));
            }
            (status, _, decided) => prop_assert_eq!((status, decided), (Status::Cancelled, None)),
        }
    }
}
