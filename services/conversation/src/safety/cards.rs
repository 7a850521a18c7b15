//! Finds payment card numbers: digits that are grouped as a card's are, have the prefix and the length of one
//! network's, and pass Luhn's check.

use std::{
    borrow::Cow,
    ops::{Range, RangeInclusive},
};

use super::rules::MASK;

const MAX_DIGITS: usize = 19;
const FROM_16: &[usize] = &[16, 17, 18, 19];

/// The first four digits of each network's numbers, and their lengths.
const NETWORKS: [(RangeInclusive<u32>, &[usize]); 16] = [
    (2200..=2205, FROM_16),                       // Mir, BORICA
    (2221..=2720, &[16]),                         // Mastercard
    (3000..=3059, &[14, 16]),                     // Diners Club
    (3088..=3099, &[14, 16]),                     // Diners Club, JCB
    (3400..=3499, &[15]),                         // American Express
    (3528..=3589, FROM_16),                       // JCB, RuPay
    (3600..=3699, &[14, 16, 19]),                 // Diners Club
    (3700..=3799, &[15]),                         // American Express
    (3800..=3999, &[14, 16, 19]),                 // Diners Club, Hipercard
    (4000..=4999, &[13, 16, 19]),                 // Visa
    (5000..=5099, &[13, 14, 15, 16, 17, 18, 19]), // Maestro, Dankort, Elo, RuPay, Verve
    (5100..=5599, &[16]),                         // Mastercard
    (5600..=6999, FROM_16),                       // Maestro, Discover, UnionPay, RuPay, Elo
    (6759..=6763, &[13, 14, 15]),                 // Maestro
    (8100..=8299, FROM_16),                       // UnionPay, RuPay
    (9792..=9792, &[16]),                         // Troy
];

pub fn mask(text: &str) -> Cow<'_, str> {
    let groups = digit_groups(text);
    let (mut masked, mut copied, mut at) = (String::new(), 0, 0);
    while let Some(first) = groups.get(at) {
        match card_at(text, &groups[at..]).filter(|&count| !is_phone_number(text, &groups[at..at + count])) {
            Some(count) => {
                masked.extend([&text[copied..first.start], MASK]);
                at += count;
                copied = groups[at - 1].end;
            }
            None => at += 1,
        }
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(masked + &text[copied..]) }
}

/// Runs of digits, but for those within a word, such as a hex id, and those after a decimal point.
fn digit_groups(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut groups, mut start) = (text.as_bytes(), Vec::new(), 0);
    for run in bytes.chunk_by(|a, b| a.is_ascii_alphanumeric() == b.is_ascii_alphanumeric()) {
        let is_fraction = matches!(bytes[..start], [.., b' ', b'0'..=b'9', b'.'] | [b'0'..=b'9', b'.']);
        if run.iter().all(u8::is_ascii_digit) && !is_fraction {
            groups.push(start..start + run.len());
        }
        start += run.len();
    }
    groups
}

/// How many of `groups`, from the first, make a card number. The longest wins.
fn card_at(text: &str, groups: &[Range<usize>]) -> Option<usize> {
    let (mut digits, mut found) = (Vec::new(), None);
    for (at, group) in groups.iter().enumerate() {
        if let Some(before) = at.checked_sub(1).map(|at| &groups[at]) {
            let gap = &text[before.end..group.start];
            let joins = gap.len() <= 5 && gap.chars().all(|c| c.is_whitespace() || "-–.".contains(c));
            if !joins || before.len() < 4 {
                break;
            }
        }
        if digits.len() + group.len() > MAX_DIGITS {
            break;
        }
        digits.extend(text[group.clone()].bytes().map(|digit| digit - b'0'));
        if is_card(&digits) {
            found = Some(at + 1);
        }
    }
    found
}

/// An international number has a `+` before it, and at most 15 digits.
fn is_phone_number(text: &str, groups: &[Range<usize>]) -> bool {
    let before = text[..groups[0].start].trim_end_matches([' ', '(']);
    before.ends_with('+') && groups.iter().map(Range::len).sum::<usize>() <= 15
}

fn is_card(digits: &[u8]) -> bool {
    let prefix = digits.iter().take(4).fold(0, |prefix, &digit| prefix * 10 + u32::from(digit));
    let is_issued = NETWORKS
        .iter()
        .any(|(prefixes, lengths)| prefixes.contains(&prefix) && lengths.contains(&digits.len()));
    let weighted = |(at, &digit): (usize, &u8)| if at % 2 == 1 { digit * 2 % 10 + digit / 5 } else { digit };
    is_issued && digits.iter().rev().enumerate().map(weighted).sum::<u8>() % 10 == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_number_is_masked_however_it_is_grouped() {
        for card in [
            "4111111111111111",
            "4111 1111 1111 1111",
            "5555-5555-5555-4444",
            "2223 - 0031 - 2200 - 3222",
            "3782 822463 10005",
            "6011\u{a0}1111\u{a0}1111\u{a0}1117",
            "4111.1111.1111.1111",
            "4222222222222",
        ] {
            assert_eq!(mask(&format!("é {card}, thanks")), "é [redacted], thanks");
            assert_eq!(mask(card), "[redacted]");
        }
    }

    #[test]
    fn each_network_has_its_own_prefixes_and_lengths() {
        for card in [
            "3530111333300000",
            "30569309025904",
            "6200000000000000000",
            "2200000000000004",
            "6759649826438453",
            "8171999927660000",
            "4111111111111111110",
        ] {
            assert_eq!(mask(card), "[redacted]", "{card}");
        }
        // All pass Luhn's check: four IMEIs, three phone numbers, and two with another network's length.
        for text in [
            "351234567890124",
            "356938035643809",
            "861234567890127",
            "490154203237518",
            "+4917112345674",
            "+4917 1123 45674",
            "+36123456789013",
            "3700000000000007",
            "55123456789019",
        ] {
            assert_eq!(mask(text), text);
        }
        assert_eq!(mask("my+card+4111111111111111"), "my+card+[redacted]");
    }

    #[test]
    fn numbers_beside_a_card_do_not_hide_it() {
        assert_eq!(mask("order 1234 4111 1111 1111 1111 12/29"), "order 1234 [redacted] 12/29");
        assert_eq!(mask("4111111111111111 5555555555554444"), "[redacted] [redacted]");
    }

    #[test]
    fn other_numbers_stay() {
        for text in [
            "4111 1111 1111 1112",
            "at 1766688321006 or 20261225184522",
            "id f4111111111111111a",
            "it is 0.4111111111111111",
            "4 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1",
            "41111111111111110000000",
        ] {
            assert_eq!(mask(text), text);
        }
    }
}
