//! Fits texts into a budget of bytes, and marks what it leaves out.

use std::borrow::Cow;

/// Replaces the text that was left out.
pub const CUT_MARK: &str = "\n[Cut here: the text is too long to be given in full.]\n";
/// Nothing is cut to less, since too little would be left to read beside the mark.
const MIN_BYTES: usize = 256;

/// The start and the end of a text that has more than `max_bytes`, with a mark between them.
pub fn abridge(text: &str, max_bytes: usize) -> Cow<'_, str> {
    let max_bytes = max_bytes.max(MIN_BYTES);
    if text.len() <= max_bytes {
        return text.into();
    }
    let quarter = (max_bytes - CUT_MARK.len()) / 4;
    let (head, tail) = (text.floor_char_boundary(3 * quarter), text.ceil_char_boundary(text.len() - quarter));
    [&text[..head], CUT_MARK, &text[tail..]].concat().into()
}

/// The same for the JSON of an object, which stays one.
pub fn abridge_object(json: &str, max_bytes: usize) -> Cow<'_, str> {
    match abridge(json, max_bytes) {
        Cow::Owned(cut) => serde_json::json!({"cut": cut}).to_string().into(),
        whole => whole,
    }
}

/// The size to which the largest of `sizes` must be cut for all to fit in `budget`.
pub fn fair_cap(sizes: impl IntoIterator<Item = usize>, mut budget: usize) -> usize {
    let mut sizes: Vec<_> = sizes.into_iter().collect();
    sizes.sort_unstable();
    for (at, size) in sizes.iter().enumerate() {
        let even_share = budget / (sizes.len() - at);
        if *size > even_share {
            return even_share;
        }
        budget -= size;
    }
    usize::MAX
}

/// How many bytes each item may have, given their sizes in order of priority. The list ends with the last that fits.
///
/// An item is kept whole unless it needs more than half of the budget. Such a large item is guaranteed a quarter, so
/// that it neither crowds out the later ones nor is dropped, and it shares whatever the others leave.
pub fn budget_shares(sizes: impl IntoIterator<Item = usize>, budget: usize) -> Vec<usize> {
    let is_large = |size: &usize| *size > (budget / 2).max(2 * MIN_BYTES);
    let (mut shares, mut left) = (Vec::new(), budget);
    for size in sizes {
        let least = if is_large(&size) { (budget / 4).max(MIN_BYTES) } else { size };
        let Some(rest) = left.checked_sub(least) else { break };
        left = rest;
        shares.push(size);
    }
    let whole: usize = shares.iter().filter(|size| !is_large(size)).sum();
    let cap = fair_cap(shares.iter().copied().filter(is_large), budget - whole);
    shares.into_iter().map(|size| if is_large(&size) { size.min(cap) } else { size }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_keeps_its_start_and_its_end_in_whole_characters() {
        let text = format!("start {} end", "租".repeat(1000));
        for max_bytes in 300..310 {
            let cut = abridge(&text, max_bytes);
            assert!(cut.len() <= max_bytes && cut.contains(CUT_MARK), "{cut}");
            assert!(cut.starts_with("start 租") && cut.ends_with("租 end"), "{cut}");
        }
        assert_eq!(abridge(&text, text.len()), text);
    }

    #[test]
    fn a_large_item_takes_what_the_others_leave_and_the_last_are_dropped() {
        for (sizes, shares) in [
            (&[1000, 6000, 1000][..], &[1000, 6000, 1000][..]),
            (&[1000, 90_000, 1000], &[1000, 6000, 1000]),
            (&[90_000, 50_000, 1000], &[3500, 3500, 1000]),
            (&[90_000, 3000, 3000, 10], &[2000, 3000, 3000]),
            (&[3000, 3000, 3000, 10], &[3000, 3000]),
        ] {
            assert_eq!(budget_shares(sizes.iter().copied(), 8000), shares);
        }
        assert!(budget_shares([90_000], 0).is_empty());
    }
}
