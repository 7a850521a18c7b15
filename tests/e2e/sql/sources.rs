//! Finds the SQL statements in the workspace's Rust sources. SQL that it cannot resolve is a failure.

use std::{collections::BTreeMap, fs, path::Path, sync::LazyLock};

use proc_macro2::{TokenStream, TokenTree};
use regex::Regex;

use super::macros::{self, Macros};

/// These put table names that they get at run time into their statements. `Conn::insert` is checked at each call,
/// the copy by the tests of `liaison move`, and the record of migrations by every start.
const GENERATORS: [&str; 3] =
    ["crates/platform/src/db/conn.rs", "crates/platform/src/db/copy.rs", "crates/platform/src/db/schema.rs"];

static STATEMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\s*(SELECT|INSERT|UPDATE|DELETE\s+FROM|WITH)\s").unwrap());
/// The first argument of `Conn::insert`.
static INSERT_TARGET: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^\w+\s+\(\w+(,\s+\w+)+\)$").unwrap());
static FRAGMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(SELECT|FROM|WHERE|VALUES|JOIN|ORDER BY)\s|[=<>] \$\d").unwrap());

pub struct Statement {
    pub file: String,
    pub sql: String,
}

pub fn statements() -> Vec<Statement> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap();
    let mut files = BTreeMap::new();
    for pattern in ["crates/*/src/**/*.rs", "gateway/src/**/*.rs", "services/*/src/**/*.rs"] {
        for path in glob::glob(root.join(pattern).to_str().unwrap()).unwrap().map(Result::unwrap) {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap().to_owned();
            files.insert(name, fs::read_to_string(path).unwrap());
        }
    }
    files.retain(|name, _| !name.contains("/tests"));
    find(&files).unwrap_or_else(|problem| panic!("{problem}"))
}

fn find(files: &BTreeMap<String, String>) -> Result<Vec<Statement>, String> {
    let (macros, mut statements) = (Macros::of(files), Vec::new());
    for (file, source) in files {
        let mut texts = Vec::new();
        let unresolved = |what| format!("{file}: cannot resolve {what}");
        collect(source.parse().unwrap(), file, &macros, &mut texts).map_err(unresolved)?;
        for text in texts {
            let (is_statement, is_template) = (STATEMENT.is_match(&text), text.contains('{'));
            let sql = match text {
                _ if is_template && GENERATORS.contains(&file.as_str()) => continue,
                sql if is_statement && !is_template => sql,
                into if INSERT_TARGET.is_match(&into) => {
                    let values: Vec<_> = (1..=into.split(',').count()).map(|n| format!("${n}")).collect();
                    format!("INSERT INTO {into} VALUES ({})", values.join(", "))
                }
                part if is_statement || FRAGMENT.is_match(&part) => {
                    return Err(unresolved(format!("{part:?}")));
                }
                _ => continue,
            };
            statements.push(Statement { file: file.clone(), sql });
        }
    }
    Ok(statements)
}

/// Collects every constant string outside attributes and test modules, with macros expanded.
fn collect(tokens: TokenStream, file: &str, macros: &Macros, texts: &mut Vec<String>) -> Result<(), String> {
    use TokenTree::{Group, Ident, Literal, Punct};
    let tokens = Vec::from_iter(tokens);
    let mut rest = &tokens[..];
    loop {
        rest = match rest {
            [] => return Ok(()),
            [Punct(hash), Group(attribute), Ident(item), _, _, rest @ ..]
                if hash.as_char() == '#' && attribute.to_string() == "[cfg (test)]" && item == "mod" =>
            {
                rest
            }
            [Punct(hash), Group(_), rest @ ..] | [Punct(hash), Punct(_), Group(_), rest @ ..]
                if hash.as_char() == '#' =>
            {
                rest
            }
            [Ident(keyword), _, Ident(_), Group(rules), rest @ ..]
                if keyword == "macro_rules" && macros::builds_text(rules.stream()) =>
            {
                rest
            }
            // Some store modules have a `select!` too.
            [Ident(library), Punct(_), Punct(_), Ident(_), rest @ ..] if library == "tokio" => rest,
            [Ident(name), Punct(bang), Group(arguments), rest @ ..] if bang.as_char() == '!' => {
                if name == "concat" {
                    let mut parts = Vec::new();
                    let resolved = collect(arguments.stream(), file, macros, &mut parts);
                    if resolved.is_ok() && parts.len() == macros::split(arguments.stream()).len() {
                        texts.push(parts.concat());
                    } else {
                        // A part is not known here, which is harmless unless the others are SQL.
                        texts.extend(parts.into_iter().map(|part| part + " {unknown}"));
                        resolved?;
                    }
                } else {
                    let expanded = macros.expand(file, &name.to_string(), arguments.stream())?;
                    collect(expanded.unwrap_or_else(|| arguments.stream()), file, macros, texts)?;
                }
                rest
            }
            [Group(group), rest @ ..] => {
                collect(group.stream(), file, macros, texts)?;
                rest
            }
            [Literal(literal), rest @ ..] => {
                texts.extend(syn::parse_str::<syn::LitStr>(&literal.to_string()).map(|text| text.value()));
                rest
            }
            [_, rest @ ..] => rest,
        };
    }
}

#[test]
fn macros_are_expanded_and_sql_that_cannot_be_resolved_is_a_failure() {
    let found = |source: &str| {
        let statements = find(&[("services/a/src/lib.rs".into(), source.into())].into())?;
        Ok::<_, String>(Vec::from_iter(statements.into_iter().map(|it| it.sql)))
    };
    let select =
        r#"macro_rules! select { ($($rest:expr),*) => { concat!("SELECT a FROM t ", $($rest),*) }; }"#;
    assert_eq!(found(&format!(r#"{select} select!("WHERE ", "b")"#)).unwrap(), ["SELECT a FROM t WHERE b"]);
    assert_eq!(found(r#"tx.insert("t (a, b)", rows)"#).unwrap(), ["INSERT INTO t (a, b) VALUES ($1, $2)"]);
    for source in [
        r#"format!("SELECT a FROM {table}")"#,
        r#"concat!("SELECT a FROM t", include_str!(PATH))"#,
        r#"sql.push_str(" WHERE a")"#,
        r#"tx.all("select a from t where a = $1")"#,
    ] {
        assert!(found(source).is_err(), "{source}");
    }
}
