//! The `pattern` keyword: a schema's patterns are measured before they are compiled, and paid for before they run.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};

use fancy_regex::Expr;
use jsonschema::{FancyRegex, Keyword, PatternOptions, ValidationError};
use regex_syntax::hir::{Class, HirKind};
use serde_json::Value;

use crate::{
    fuel,
    metered::{Metered, MeteredValue},
};

/// Of all of a schema's patterns, in characters and ranges of characters. Each takes about 60 bytes.
const MAX_SIZE: usize = 400_000;
const SIZE_OF_ANY_PATTERN: usize = 1000;
const SIZE_OF_ANY_CLASS: usize = 4;
const CACHE_BYTES: usize = 64 << 10;
/// A pattern with a lookaround or a backreference is tried with each limit in turn, and pays for all of each.
const BACKTRACK_LIMITS: [usize; 3] = [64, 1024, 16_384];

/// For `patternProperties`, which the validator matches itself.
pub fn for_names() -> PatternOptions<FancyRegex> {
    PatternOptions::fancy_regex().backtrack_limit(BACKTRACK_LIMITS[1]).dfa_size_limit(CACHE_BYTES)
}

/// The patterns of one schema.
#[derive(Default)]
pub struct Patterns {
    compiled: HashMap<String, Arc<Pattern>>,
    size: usize,
}

impl Patterns {
    pub fn keyword(
        &mut self,
        source: &Value,
    ) -> Result<Box<dyn for<'i> Keyword<'i, Metered>>, ValidationError<'static>> {
        let source = source.as_str().ok_or_else(|| ValidationError::custom("a pattern must be a string"))?;
        Ok(Box::new(PatternKeyword(self.get(source).map_err(ValidationError::custom)?)))
    }

    /// What each byte of a name costs to match against all of `sources`.
    pub fn price_of_names<'a>(&mut self, sources: impl Iterator<Item = &'a String>) -> Result<usize, String> {
        sources
            .map(|source| {
                let pattern = self.get(source)?;
                Ok(pattern.measure.states * if pattern.linear.is_some() { 1 } else { BACKTRACK_LIMITS[1] })
            })
            .sum()
    }

    fn get(&mut self, source: &str) -> Result<Arc<Pattern>, String> {
        if let Some(pattern) = self.compiled.get(source) {
            return Ok(pattern.clone());
        }
        let invalid = || format!("{source:?} is not a regular expression");
        let translated = jsonschema_regex::to_rust_regex(source).map_err(|()| invalid())?;
        let tree = Expr::parse_tree(&translated).map_err(|_| invalid())?;
        self.size += SIZE_OF_ANY_PATTERN;
        let measure = Measure::of(&tree.expr, MAX_SIZE.saturating_sub(self.size))
            .ok_or("its patterns are too large once their repetitions are written out")?;
        self.size += measure.size;
        let linear = regex::RegexBuilder::new(&translated).dfa_size_limit(CACHE_BYTES).build().ok();
        let (source, translated, backtracking) = (source.to_owned(), translated.into(), Default::default());
        let pattern = Arc::new(Pattern { source, translated, measure, linear, backtracking });
        if pattern.linear.is_none() && pattern.backtracking(0).is_none() {
            return Err(invalid());
        }
        self.compiled.insert(pattern.source.clone(), pattern.clone());
        Ok(pattern)
    }
}

/// A pattern with its repetitions written out.
#[derive(Clone, Copy)]
struct Measure {
    /// How many places in it a match can be at.
    states: usize,
    size: usize,
    /// With a lookaround or a backreference: in how many loops it is. Each can run it once for every byte.
    loops: Option<u32>,
}

impl Measure {
    /// `None` if its size is more than `room`.
    fn of(expr: &Expr, room: usize) -> Option<Self> {
        let (states, size) = match expr {
            Expr::Literal { val, .. } => (val.len(), val.len()),
            Expr::Delegate { inner, .. } => (1, SIZE_OF_ANY_CLASS + ranges(inner)),
            Expr::Any { .. } => (1, SIZE_OF_ANY_CLASS),
            Expr::Concat(_) | Expr::Repeat { .. } => (0, 0),
            // A call is not ECMA-262, and is written out to a size that cannot be told here.
            Expr::SubroutineCall(_) => return None,
            _ => (1, 1),
        };
        let loops = matches!(expr, Expr::LookAround(..) | Expr::Backref { .. }).then_some(0);
        let mut whole = Self { states, size, loops };
        for child in expr.children_iter() {
            let part = Self::of(child, room.checked_sub(whole.size)?)?;
            whole.states += part.states;
            whole.size += part.size;
            whole.loops = whole.loops.max(part.loops);
        }
        if let Expr::Repeat { lo, hi, .. } = *expr {
            let copies = if hi == usize::MAX { lo } else { hi }.max(1);
            whole.size = whole.size.max(1).checked_mul(copies)?;
            whole.states = whole.states.max(1).checked_mul(copies)?;
            whole.loops = whole.loops.map(|loops| loops + u32::from(hi == usize::MAX));
        }
        (whole.size <= room).then_some(whole)
    }
}

fn ranges(class: &str) -> usize {
    match regex_syntax::parse(class).as_ref().map(|parsed| parsed.kind()) {
        Ok(HirKind::Class(Class::Unicode(class))) => class.ranges().len(),
        _ => class.len(),
    }
}

struct Pattern {
    source: String,
    translated: String,
    measure: Measure,
    linear: Option<regex::Regex>,
    /// One for each of [`BACKTRACK_LIMITS`].
    backtracking: [OnceLock<Option<fancy_regex::Regex>>; 3],
}

impl Pattern {
    fn backtracking(&self, level: usize) -> Option<&fancy_regex::Regex> {
        let build = || {
            let mut builder = fancy_regex::RegexBuilder::new(&self.translated);
            builder.backtrack_limit(BACKTRACK_LIMITS[level]).delegate_dfa_size_limit(CACHE_BYTES).build().ok()
        };
        self.backtracking[level].get_or_init(build).as_ref()
    }

    fn is_match(&self, text: &str) -> bool {
        let one_pass = (self.measure.states + 1).saturating_mul(text.len() + 1);
        if let Some(regex) = &self.linear {
            fuel::spend(one_pass);
            return regex.is_match(text);
        }
        let looped = text.len().saturating_pow(self.measure.loops.unwrap_or(0));
        let outcome = BACKTRACK_LIMITS.into_iter().enumerate().find_map(|(level, limit)| {
            fuel::spend(one_pass.saturating_mul(looped.saturating_add(limit)));
            self.backtracking(level)?.is_match(text).ok()
        });
        outcome.unwrap_or_else(|| fuel::give_up())
    }
}

struct PatternKeyword(Arc<Pattern>);

impl<'i> Keyword<'i, Metered> for PatternKeyword {
    fn is_valid(&self, value: MeteredValue<'i>) -> bool {
        value.0.as_str().is_none_or(|text| self.0.is_match(text))
    }

    fn validate(&self, value: MeteredValue<'i>) -> Result<(), ValidationError<'i>> {
        if self.is_valid(value) {
            return Ok(());
        }
        Err(ValidationError::custom(format!("value does not match \"{}\"", self.0.source)))
    }
}
