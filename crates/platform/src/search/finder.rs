//! Finding the subjects that have every term of a query, in any of their parts.
//!
//! Neither index gives its matches in the order of a list, so the cost of a common word would grow with the scope. A
//! caller therefore has two ways to a page. [`Finder::narrow`] gives all candidates if some term is rare. Otherwise
//! the caller reads its own list in order and has [`Finder::check`] pick from that, which soon fills a page. Whenever
//! that [is sparse](is_sparse), it narrows again.

use std::collections::HashMap;

use liaison_types::Time;

use super::{Query, Scope, text::Term};
use crate::db::{Arg, Conn, Result, full_text::Lookup};

/// A term is rare if it has at most this many entries. The limit grows fourfold with each attempt to narrow.
const FIRST_LIMIT: usize = 128;
const LAST_LIMIT: usize = 32_768;

/// For each of 32 subjects, its first part in scope `$1` whose terms are like `$2`.
const FIRST_PARTS: &str = "WITH asked (subject) AS (VALUES
        ($3), ($4), ($5), ($6), ($7), ($8), ($9), ($10), ($11), ($12), ($13), ($14), ($15), ($16), ($17), ($18),
        ($19), ($20), ($21), ($22), ($23), ($24), ($25), ($26), ($27), ($28), ($29), ($30), ($31), ($32), ($33), ($34))
    SELECT subject, (SELECT part FROM search_entries e WHERE e.subject = asked.subject AND e.scope = $1
                     AND e.terms LIKE $2 ORDER BY part LIMIT 1) AS part
    FROM asked WHERE subject IS NOT NULL";
const SUBJECTS: usize = 32;

/// Whether so few of the subjects that were checked match that the index may be the quicker way.
pub fn is_sparse(matched: usize, checked: usize) -> bool {
    matched * 8 < checked
}

/// A subject that has every rare term. It may lack the others.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    /// That of one of its parts.
    pub created_at: Time,
    pub subject: String,
}

/// Every subject that has a term, with the number and the time of its first part that does.
type Postings = HashMap<String, (i64, Time)>;

pub struct Finder {
    scope: Scope,
    common: Vec<Term>,
    rare: Vec<Postings>,
    limit: usize,
}

impl Finder {
    pub fn new(scope: Scope, query: &Query) -> Self {
        // A query with no term matches nothing.
        let rare = Vec::from_iter(query.terms.is_empty().then(Postings::new));
        Self { scope, common: query.terms.clone(), rare, limit: FIRST_LIMIT }
    }

    /// All candidates, in no order. `None` if every term is common.
    pub async fn narrow(&mut self, conn: &mut Conn) -> Result<Option<Vec<Candidate>>> {
        if self.limit <= LAST_LIMIT {
            for term in std::mem::take(&mut self.common) {
                let is_hopeless = self.rare.iter().any(Postings::is_empty);
                match if is_hopeless { None } else { self.postings(conn, &term).await? } {
                    Some(postings) => self.rare.push(postings),
                    None => self.common.push(term),
                }
            }
            self.limit *= 4;
        }
        let Some((first, others)) = self.rare.split_first() else { return Ok(None) };
        let shared = first.iter().filter(|(subject, _)| others.iter().all(|it| it.contains_key(*subject)));
        let candidates = shared.map(|(subject, (_, created_at))| Candidate {
            created_at: *created_at,
            subject: subject.clone(),
        });
        Ok(Some(candidates.collect()))
    }

    /// `None` if the term is common.
    async fn postings(&self, conn: &mut Conn, term: &Term) -> Result<Option<Postings>> {
        let (mut token, pattern) = (String::new(), term.pattern());
        self.scope.write_token(&term.text, &mut token);
        let mut lookup = Lookup { token: &token, is_prefix: false, scope: self.scope.0, pattern: &pattern };
        // For a prefix, an index reads all its matches before it gives one. A common whole word spares it that.
        let mut rows = lookup.run(conn, self.limit + 1).await?;
        if term.is_prefix && rows.len() <= self.limit {
            lookup.is_prefix = true;
            rows = lookup.run(conn, self.limit + 1).await?;
        }
        if rows.len() > self.limit {
            return Ok(None);
        }
        let mut postings = Postings::new();
        for row in rows {
            let part = (row.get("part")?, row.get("created_at")?);
            postings.entry(row.get("subject")?).and_modify(|first| *first = part.min(*first)).or_insert(part);
        }
        Ok(Some(postings))
    }

    /// Those of the subjects that match, each with the first part that has each term.
    pub async fn check(&self, conn: &mut Conn, subjects: &[String]) -> Result<HashMap<String, Vec<i64>>> {
        // SQLite answers on this thread, and a caller may check many times in a row.
        tokio::task::yield_now().await;
        let rare_parts = |subject: &String| {
            let parts = self.rare.iter().map(|postings| postings.get(subject).map(|(part, _)| *part));
            Some((subject.clone(), parts.collect::<Option<Vec<_>>>()?))
        };
        let mut matches: HashMap<_, _> = subjects.iter().filter_map(rare_parts).collect();
        for term in &self.common {
            let (pattern, left) = (term.pattern(), Vec::from_iter(matches.keys().cloned()));
            let mut queries = Vec::new();
            for subjects in left.chunks(SUBJECTS) {
                queries.push(std::array::from_fn::<Arg, { SUBJECTS + 2 }, _>(|place| match place {
                    0 => self.scope.0.into(),
                    1 => (&pattern).into(),
                    _ => subjects.get(place - 2).into(),
                }));
            }
            for row in conn.all_for_each(FIRST_PARTS, &queries).await?.iter().flatten() {
                let subject: String = row.get("subject")?;
                match row.get_optional("part")? {
                    Some(part) => matches.entry(subject).or_default().push(part),
                    None => drop(matches.remove(&subject)),
                }
            }
        }
        Ok(matches)
    }
}
