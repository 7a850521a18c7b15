//! Adding text to the index and taking it out, in the transaction that changes the text.

use std::{collections::HashSet, ops::RangeInclusive};

use liaison_types::Time;

use super::{Scope, Terms};
use crate::{
    args,
    db::{Result, Row, Tx},
};

pub const ALL_PARTS: RangeInclusive<i64> = i64::MIN..=i64::MAX;
/// Entries in one page of a deletion.
const PAGE: i64 = 100;

/// For [`add`]: the last entries of subject `$1` before its part `$2`.
pub const EARLIER_PARTS: &str =
    "SELECT scope, terms FROM search_entries WHERE subject = $1 AND part < $2 ORDER BY part DESC LIMIT 32";

#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub subject: &'a str,
    pub number: i64,
    pub created_at: Time,
}

/// Indexes a part for each scope that does not have it yet. Returns how many terms that was, in all.
///
/// It leaves out the terms that the scope has in `earlier`, which is empty or rows of [`EARLIER_PARTS`]. A long subject
/// then has few entries for a word that it repeats. Whoever does that must remove the later parts with any part.
pub async fn add(
    tx: &mut Tx,
    scopes: &[Scope],
    part: Part<'_>,
    terms: &Terms,
    earlier: &[Row],
) -> Result<usize> {
    let mut count = 0;
    for scope in scopes {
        let mut new = HashSet::<&str>::from_iter(terms.iter());
        for row in earlier {
            if row.get::<i64>("scope")? == scope.0 {
                for term in row.get::<String>("terms")?.split(' ') {
                    new.remove(term);
                }
            }
        }
        if new.is_empty() {
            continue;
        }
        count += new.len();
        let (mut spaced, mut tokens) = (String::from(" "), String::new());
        for term in terms.iter().filter(|term| new.contains(term)) {
            spaced.extend([term, " "]);
            scope.write_token(term, &mut tokens);
            tokens.push(' ');
        }
        let sql = "INSERT INTO search_entries (subject, part, scope, created_at, terms, tokens)
                   VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING";
        tx.defer(sql, args![part.subject, part.number, scope.0, part.created_at, &spaced, tokens.trim_end()])
            .await?;
    }
    Ok(count)
}

/// Removes parts of a subject from one scope, or from all.
pub async fn remove(
    tx: &mut Tx,
    subject: &str,
    parts: RangeInclusive<i64>,
    scope: Option<Scope>,
) -> Result<()> {
    let sql = "DELETE FROM search_entries
               WHERE subject = $1 AND part BETWEEN $2 AND $3 AND scope = COALESCE($4, scope)";
    tx.defer(sql, args![subject, *parts.start(), *parts.end(), scope.map(|scope| scope.0)]).await
}

/// Removes the last entries of these parts, which may have very many. Returns whether there may be more.
pub async fn remove_page(tx: &mut Tx, subject: &str, parts: RangeInclusive<i64>) -> Result<bool> {
    let sql = "DELETE FROM search_entries WHERE subject = $1 AND (part, scope) IN
               (SELECT part, scope FROM search_entries WHERE subject = $1 AND part BETWEEN $2 AND $3
                ORDER BY part DESC, scope DESC LIMIT $4)";
    Ok(tx.execute(sql, args![subject, *parts.start(), *parts.end(), PAGE]).await? == PAGE as u64)
}
