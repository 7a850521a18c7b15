use std::collections::BTreeMap;

use liaison_types::Time;
use proptest::prelude::*;

use super::*;
use crate::{
    args,
    db::{Result, Tx},
    testing,
};

fn query(typed: &str) -> Query {
    Query::parse(typed).unwrap()
}

fn finds(typed: &str, text: &str) -> bool {
    let (query, terms) = (query(typed), Terms::of(text));
    !query.terms.is_empty() && query.terms.iter().all(|wanted| terms.iter().any(|term| wanted.matches(term)))
}

#[test]
fn words_are_found_in_any_script_and_letter_case() {
    for (typed, text) in [
        ("BOILER leak", "The boiler is leaking."),
        ("ΟΔΟΣ x", "η οδός x"),
        ("οδοσ x", "ΟΔΌΣ x"),
        ("istanbul ISPARTA", "İstanbul, ısparta"),
        ("STRASSE gross", "Straße GROẞ"),
        ("creme brulee", "Crème bru\u{302}le\u{301}e"),
        ("lodz soren", "Łódź Søren"),
        ("ЕЛКА", "ёлка"),
        ("احمد مدرسه 42", "أَحْمَد مدرسـة ٤٢"),
        ("שלום", "שָׁלוֹם"),
        ("किताब जरूर", "यह किताब ज़रूर पढ़ें"),
        ("锅炉", "我的锅炉漏水了"),
        ("了 锅炉漏水", "我的锅炉漏水了"),
        ("ﾎﾞｲﾗｰ iphone", "新しいボイラーとｉＰｈｏｎｅを"),
        ("หม้อน้ำ รั่ว", "หม้อน้ำของฉันรั่วอีกแล้ว"),
        ("서울 x", "나는 서울에서 x"),
        ("acme office x", "Acme™ of\u{ad}ﬁce x"),
        ("🎉", "Done🎉🎉"),
        ("\"a\" OR (b* -c:d) \0 %_\\ NEAR'", "near a or b c d"),
    ] {
        assert!(finds(typed, text), "{typed} in {text}");
    }
}

#[test]
fn other_words_are_not() {
    for (typed, text) in [
        ("oiler", "boiler"),
        ("boil leak", "boiler leak"),
        ("boiler OR roof", "boiler"),
        ("काम x", "कम x"),
        ("東京都", "東京と京都"),
        ("ホイラー", "ボイラー"),
        ("ข้าว", "ข่าว"),
        ("%", "100%"),
        ("?! *", "?! *"),
    ] {
        assert!(!finds(typed, text), "{typed} in {text}");
    }
    assert!(Query::parse(" \n").is_none());
}

#[test]
fn texts_and_queries_count_up_to_their_limits() {
    let filler = "ab ".repeat(TEXT_BYTES / 3 - 2);
    assert!(finds("early", &format!("{filler}early late")) && !finds("late", &format!("{filler}early late")));
    let numbers = String::from_iter((0..5000).map(|n| format!("{n} ")));
    assert_eq!((Terms::of(&numbers).iter().count(), query(&numbers).terms.len()), (4096, 16));
    assert!(finds(&"é".repeat(100_000), &"e".repeat(100)));
}

#[test]
fn an_excerpt_is_one_line_around_the_place_with_the_most_words() {
    let filler = "Other words.\n\n".repeat(30);
    let text = format!("The boiler. {filler}My Boiler\0is leaking. {filler}");
    let shown = excerpt(&text, &query("leak boiler"));
    assert!(shown.starts_with("The boiler. Other") && shown.ends_with('…'), "{shown}");
    let shown = excerpt(&text, &query("boiler leak"));
    assert!(shown.starts_with("…words. Other words. Other words. My Boiler is leaking. Other"), "{shown}");
    assert_eq!(excerpt(" Short. ", &query("short")), "Short.");
}

proptest! {
    #[test]
    fn any_text_finds_itself_and_has_only_plain_terms(text in "(\\PC|[ \0a-z%_ก-๙ぁ-ん\u{300}\u{3099}]){0,200}") {
        for term in Terms::of(&text).iter() {
            prop_assert!(!term.is_empty() && !term.contains(|c: char| c.is_ascii() && !matches!(c, 'a'..='z' | '0'..='9')));
        }
        if let Some(query) = Query::parse(&text).filter(|query| !query.terms.is_empty()) {
            prop_assert!(finds(&text, &text) && excerpt(&text, &query).chars().count() <= 160);
        }
    }
}

/// An index that was written by an earlier release is read with these.
#[test]
fn tokens_never_change() {
    let mut token = String::new();
    Scope::new(&["ana"]).write_token("boiler", &mut token);
    assert_eq!(token, "2bfasy94c6kemx");
}

async fn put(tx: &mut Tx, scope: Scope, subject: &str, number: i64, text: &str) -> Result<usize> {
    let earlier = tx.all(EARLIER_PARTS, args![subject, number]).await?;
    add(tx, &[scope], Part { subject, number, created_at: Time::now() }, &Terms::of(text), &earlier).await
}

/// Also checks that the index and the entries alone give the same.
async fn found(db: &Db, scope: Scope, typed: &str) -> Vec<(String, Vec<i64>)> {
    let finding = db.read(async |conn| -> Result<_> {
        let all = conn.all("SELECT DISTINCT subject FROM search_entries", &[]).await?;
        let all = Vec::from_iter(all.iter().map(|row| row.get::<String>("subject").unwrap()));
        let mut finder = Finder::new(scope, &query(typed));
        let by_entries = finder.check(conn, &all).await?;
        let candidates = loop {
            if let Some(candidates) = finder.narrow(conn).await? {
                break Vec::from_iter(candidates.into_iter().map(|it| it.subject));
            }
        };
        Ok([by_entries, finder.check(conn, &candidates).await?])
    });
    let [by_entries, by_index] = finding.await.unwrap().map(|mut matches| {
        matches.values_mut().for_each(|parts| parts.sort_unstable());
        Vec::from_iter(BTreeMap::from_iter(matches))
    });
    assert_eq!(by_entries, by_index);
    by_index
}

#[tokio::test]
async fn a_scope_finds_its_own_subjects_by_rare_and_common_words_and_what_is_removed_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (db, ana, ben) = (testing::open(&folder).await, Scope::new(&["ana"]), Scope::new(&["ben"]));
    let filled = db.write(async |tx| {
        for n in 0..200 {
            put(tx, ana, &format!("note-{n}"), 1, &format!("the note {n}")).await?;
        }
        put(tx, ben, "his", 1, "the swordfish").await?;
        put(tx, ana, "hers", 1, "the swordfish").await?;
        put(tx, ana, "hers", 2, "the swordfish is leaking").await
    });
    assert_eq!(filled.await.unwrap(), 2, "only the new words are added");
    assert_eq!(found(&db, ana, "the").await.len(), 201);
    assert_eq!(found(&db, ana, "the swordfish LEAK").await, [("hers".into(), vec![1, 1, 2])]);
    assert_eq!(found(&db, ben, "sword").await, [("his".into(), vec![1])]);
    for typed in ["sword the", "swordfish note", "..."] {
        assert_eq!(found(&db, ana, typed).await, []);
    }

    let replaced = db.write(async |tx| {
        remove(tx, "his", ALL_PARTS, Some(ben)).await?;
        while remove_page(tx, "hers", ALL_PARTS).await? {}
        // It takes the id of a deleted entry that had the same word.
        put(tx, ben, "new", 1, "the roof").await
    });
    replaced.await.unwrap();
    assert_eq!(found(&db, ana, "swordfish").await, []);
    db.scrub().await.unwrap();
    assert_eq!(found(&db, ben, "the").await, [("new".into(), vec![1])]);
    let mut token = String::new();
    ana.write_token("swordfish", &mut token);
    for file in std::fs::read_dir(folder.path()).unwrap() {
        let bytes = std::fs::read(file.unwrap().path()).unwrap();
        let stored = String::from_utf8_lossy(&bytes);
        assert!(!stored.contains("swordfish") && !stored.contains(&token[10..]));
    }
}
