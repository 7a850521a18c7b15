//! The page of problem codes, against the sources that give them.

use std::path::Path;

/// Each folder, with the words that stand right before a code in its sources.
const SOURCES: [(&str, &[&str]); 3] = [
    ("crates/asks-api/src", &["with_code(", "code: "]),
    ("services/ask/src", &["(Code::"]),
    ("gateway/src/asks", &["StatusCode::"]),
];

/// The first string after each of the words, if it is on the same line and has the form of a code.
fn codes(path: &Path, words: &[&str]) -> Vec<String> {
    if let Ok(entries) = std::fs::read_dir(path) {
        return entries.flatten().flat_map(|entry| codes(&entry.path(), words)).collect();
    }
    let source = std::fs::read_to_string(path).unwrap();
    let rests =
        source.lines().flat_map(|line| words.iter().filter_map(|word| Some(line.split_once(word)?.1)));
    let is_code = |text: &&str| !text.is_empty() && text.chars().all(|c| c.is_ascii_lowercase() || c == '_');
    rests.filter_map(|rest| rest.split('"').nth(1)).filter(is_code).map(String::from).collect()
}

#[test]
fn every_code_is_documented() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let page = std::fs::read_to_string(root.join("docs/problems.md")).unwrap();
    for (folder, words) in SOURCES {
        let codes = codes(&root.join(folder), words);
        assert!(codes.len() >= 3, "the codes of {folder} are no longer found");
        for code in codes {
            assert!(page.contains(&format!("\n| `{code}` |")), "{code} is not in docs/problems.md");
        }
    }
}
