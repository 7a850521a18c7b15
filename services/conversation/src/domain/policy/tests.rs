use serde_json::{Value, json};

use super::*;

const TOOLS: [(&str, &str, bool); 4] = [
    ("billing", "refund", false),
    ("billing", "lookup", true),
    ("mail", "send", false),
    ("built in", "write", false),
];

fn table(mut keys: Value) -> Table {
    let tools = keys.as_object_mut().unwrap().remove("tools").unwrap_or(json!({}));
    Table { all: serde_json::from_value(keys).unwrap(), tools: serde_json::from_value(tools).unwrap() }
}

fn rules(consent: Value, billing: Value) -> Rules {
    let sources = [
        ("billing".into(), Source::Server(table(billing))),
        ("mail".into(), Source::Server(Table::default())),
        ("built in".into(), Source::BuiltIn { guarded: "watch" }),
    ];
    Rules { consent: table(consent), sources: sources.into(), ..Rules::default() }
}

fn coverage(rules: &Rules) -> Coverage<'_> {
    rules.coverage(&TOOLS.map(|(source, name, _)| ToolName { source: source.into(), name: name.into() }))
}

/// Who is asked when `ana` wants the tool.
fn asked(rules: &Rules, source: &str, name: &str, read_only: bool) -> String {
    match coverage(rules)
        .availability(source, &Capability { name: name.into(), read_only, ..Default::default() })
    {
        Availability::Offered(terms) => match terms.approvers_for("ana", None) {
            _ if !terms.needs_consent => "-".into(),
            Approvers::Members(members) => members.join("+"),
            _ => String::new(),
        },
        other => format!("{other:?}"),
    }
}

/// The same for `refund`, `lookup`, `send` and `write`.
#[track_caller]
fn assert_asks(consent: Value, billing: Value, expected: &str) {
    let rules = rules(consent, billing);
    assert_eq!(
        TOOLS.map(|(source, name, read_only)| asked(&rules, source, name, read_only)).join(" "),
        expected
    );
}

#[test]
fn the_consent_table_covers_every_source_and_a_servers_keys_win() {
    assert_asks(json!({}), json!({}), "ana - ana -");
    assert_asks(json!({"approvers": ["fay"]}), json!({}), "fay - fay -");
    assert_asks(json!({"approval": "always"}), json!({}), "ana ana ana ana");
    assert_asks(json!({"tools": {"refund": {"approvers": ["fay"]}}}), json!({}), "fay - ana -");
    assert_asks(
        json!({"tools": {"refund": {"approvers": ["fay"]}}}),
        json!({"approvers": ["gus"]}),
        "gus - ana -",
    );
    assert_asks(json!({"approval": "always"}), json!({"approval": "never"}), "- - ana ana");
    assert_asks(json!({"approvers": ["ana", "fay"]}), json!({"approvers": ["ana"]}), " - fay -");
}

#[test]
fn naming_a_tools_approvers_makes_it_need_approval() {
    let by_fay = json!({"approvers": ["fay"]});
    assert_asks(json!({"tools": {"write": by_fay}}), json!({"tools": {"lookup": by_fay}}), "ana fay ana fay");
    assert_asks(json!({}), json!({"approval": "never", "tools": {"refund": by_fay}}), "fay - ana -");
}

#[test]
fn a_setting_that_names_no_tool_withholds_what_it_may_have_been_meant_for() {
    let by_fay = json!({"approvers": ["fay"]});
    assert_asks(json!({}), json!({"tools": {"pay_back": by_fay}}), "Withheld - Withheld -");
    assert_asks(json!({"tools": {"pay_back": by_fay}}), json!({"approvers": ["gus"]}), "gus - Withheld -");
    assert_asks(json!({"approvers": ["gus"]}), json!({"tools": {"Refunds": by_fay}}), "Withheld - gus -");
    assert_asks(json!({"approvers": ["gus"]}), json!({"tools": {"look_up": by_fay}}), "gus Withheld gus -");
    assert_asks(json!({"approval": "never"}), json!({"tools": {"pay_back": by_fay}}), "Withheld - - -");
    assert_asks(
        json!({"approval": "never"}),
        json!({"tools": {"pay_back": {"approval": "never"}}}),
        "- - - -",
    );
    // Another server has that tool, and the setting does not reach it.
    assert_asks(json!({}), json!({"tools": {"send": by_fay}}), "Withheld - Withheld -");

    let rules = rules(json!({"tools": {"refund": {}, "a": {}}}), json!({"tools": {"send": {}}}));
    assert_eq!(coverage(&rules).unmatched_settings(), ["mcp.billing.tools.send", "consent.tools.a"]);
}

#[test]
fn an_agent_that_declares_nothing_loses_only_a_tool_whose_name_is_nearly_a_settings() {
    let consent = table(json!({"tools": {"refunds": {"approvers": ["fay"]}, "refunded": {}}}));
    let rules =
        Rules { consent, sources: [(AGENT_SOURCE.into(), Source::Interrupts)].into(), ..Rules::default() };
    let who = ["refunds", "refund", "refunded", "order"].map(|name| asked(&rules, AGENT_SOURCE, name, false));
    assert_eq!(who, ["fay", "Withheld", "ana", "ana"]);
    assert_eq!(asked(&rules, "billing", "refund", false), "NoSuchTool");
}

#[test]
fn a_grant_is_offered_only_where_a_key_says_so() {
    let offers = |consent, billing| {
        let refund = Capability { name: "refund".into(), ..Default::default() };
        matches!(coverage(&rules(consent, billing)).availability("billing", &refund), Availability::Offered(terms) if terms.offers_grant)
    };
    assert!(!offers(json!({}), json!({})));
    assert!(offers(json!({"grants": true}), json!({})));
    assert!(!offers(json!({"grants": true}), json!({"tools": {"refund": {"grants": false}}})));
}

#[test]
fn who_is_asked_first_depends_on_the_approvers_and_on_who_sent_the_turn() {
    use ConsentRoute::*;
    use TurnSource::*;
    for (approvers, proxy, source, expected) in [
        (vec![], None, Chat, Requester),
        (vec![], None, Direct, Requester),
        (vec![], Some("ana"), Thread, CallerFirst),
        (vec!["ana", "fay"], None, Chat, Approvers(vec!["fay".into()])),
        (vec!["fay"], None, Direct, CallerFirst),
        (vec!["ana"], None, Chat, Impossible),
    ] {
        let approvers = approvers.into_iter().map(String::from).collect();
        let terms =
            Terms { needs_consent: true, approvers, request_ttl: DEFAULT_REQUEST_TTL, offers_grant: false };
        let sender = Sender { member: "ana".into(), proxy: proxy.map(String::from), source };
        assert_eq!(terms.consent(&sender), expected, "{terms:?} {sender:?}");
        assert_eq!(Terms { needs_consent: false, ..terms }.consent(&sender), NotNeeded);
    }
}
