//! An inverted index that ranks texts by the inverse document frequency of the matching terms.

use std::collections::{BTreeMap, HashMap};

const NUMBERS: [&str; 7] = ["one", "two", "three", "four", "five", "six", "seven"];
/// Sorted, for binary search.
const STOP_WORDS: &[&str] = &[
    "a", "an", "and", "are", "at", "by", "for", "from", "has", "i", "in", "is", "it", "me", "near", "of",
    "on", "the", "to", "with",
];

pub struct Index {
    /// The positions of the texts that hold each term.
    postings: HashMap<String, Vec<u32>>,
    texts: usize,
}

impl Index {
    pub fn new(texts: impl ExactSizeIterator<Item = String>) -> Self {
        let mut index = Self { postings: HashMap::new(), texts: texts.len() };
        for (at, text) in (0..).zip(texts) {
            each_term(&text, |term| match index.postings.get_mut(term) {
                Some(postings) if postings.last() == Some(&at) => {}
                Some(postings) => postings.push(at),
                None => drop(index.postings.insert(term.to_owned(), vec![at])),
            });
        }
        index
    }

    /// How many texts match, and the positions of the best, in order. A rare word counts for more than a common
    /// one, a text that scores no more than half of the best is left out, and the earlier of equals comes first.
    pub fn search(&self, query: &str, limit: usize) -> (usize, Vec<usize>) {
        let mut scores = vec![0.0; self.texts];
        let mut terms = BTreeMap::new();
        each_term(query, |term| terms.extend(self.postings.get_key_value(term)));
        for postings in terms.into_values() {
            let idf = (1.0 + self.texts as f64 / postings.len() as f64).ln();
            postings.iter().for_each(|&at| scores[at as usize] += idf);
        }
        let threshold = scores.iter().copied().fold(0.0, f64::max) / 2.0;
        let mut found: Vec<_> = (0..self.texts).filter(|&at| scores[at] > threshold).collect();
        let total = found.len();
        let best_first = |a: &usize, b: &usize| scores[*b].total_cmp(&scores[*a]).then(a.cmp(b));
        if limit < total {
            found.select_nth_unstable_by(limit, best_first);
            found.truncate(limit);
        }
        found.sort_unstable_by(best_first);
        (total, found)
    }
}

/// Lower-case words without a plural's "s". A count of bedrooms is one term, however it is written.
fn each_term(text: &str, mut take: impl FnMut(&str)) {
    let text = text.to_lowercase();
    let words = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty() && STOP_WORDS.binary_search(word).is_err());
    let mut words =
        words.map(|word| word.strip_suffix('s').filter(|stem| !stem.is_empty()).unwrap_or(word)).peekable();
    while let Some(word) = words.next() {
        if words.peek().is_some_and(|next| next.starts_with("bed"))
            && let Some(count) = count(word)
        {
            words.next();
            take(&format!("{count} bed"));
        } else {
            take(match word {
                "home" => "house",
                "buy" => "sale",
                "rental" => "rent",
                word => word,
            });
        }
    }
}

fn count(word: &str) -> Option<usize> {
    word.parse().ok().or_else(|| NUMBERS.iter().position(|name| *name == word).map(|at| at + 1))
}
