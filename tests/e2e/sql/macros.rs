//! Expands the `macro_rules!` that build SQL: those whose bodies hold only strings, their parameters and other macros.

use std::collections::BTreeMap;

use proc_macro2::{
    Group, TokenStream,
    TokenTree::{self, Ident, Literal, Punct},
};

pub struct Macros<'a> {
    files: &'a BTreeMap<String, String>,
    /// The rules of each macro, by its name and its file.
    rules: BTreeMap<String, BTreeMap<&'a str, TokenStream>>,
}

/// The arguments of each parameter. One that repeats has any number.
type Bindings = BTreeMap<String, Vec<TokenStream>>;

impl<'a> Macros<'a> {
    pub fn of(files: &'a BTreeMap<String, String>) -> Self {
        let mut macros = Self { files, rules: BTreeMap::new() };
        for (file, source) in files {
            macros.define(file, source.parse().unwrap());
        }
        macros
    }

    fn define(&mut self, file: &'a str, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        for (at, token) in tokens.iter().enumerate() {
            match (token, &tokens[at..]) {
                (_, [Ident(keyword), _, Ident(name), TokenTree::Group(rules), ..])
                    if keyword == "macro_rules" && builds_text(rules.stream()) =>
                {
                    let earlier =
                        self.rules.entry(name.to_string()).or_default().insert(file, rules.stream());
                    assert!(earlier.is_none(), "{file} defines {name}! twice");
                }
                (TokenTree::Group(group), _) => self.define(file, group.stream()),
                _ => {}
            }
        }
    }

    /// `None` if the crate of `file` has no such macro.
    pub fn expand(
        &self,
        file: &str,
        name: &str,
        arguments: TokenStream,
    ) -> Result<Option<TokenStream>, String> {
        let Some(definitions) = self.rules.get(name) else { return Ok(None) };
        let in_crate = |other: &str| other.split("/src/").next() == file.split("/src/").next();
        let mut visible: Vec<_> = definitions.keys().copied().filter(|other| in_crate(other)).collect();
        if visible.contains(&file) {
            visible = vec![file];
        } else if visible.len() > 1 {
            visible.retain(|other| self.files[*other].contains(&format!("use {name};")));
        }
        let rules = match visible[..] {
            [] if !definitions.keys().any(|other| in_crate(other)) => return Ok(None),
            [only] => Vec::from_iter(definitions[only].clone()),
            _ => return Err(format!("{name}!, which several modules define")),
        };
        let expanded = groups(&rules).chunks(2).find_map(|rule| {
            bind(rule[0].stream(), arguments.clone()).map(|bindings| substitute(rule[1].stream(), &bindings))
        });
        expanded.map(Some).ok_or_else(|| format!("{name}!({arguments})"))
    }
}

/// Whether the bodies of these rules have no identifiers but parameters and the names of macros.
pub fn builds_text(rules: TokenStream) -> bool {
    fn is_text(tokens: TokenStream) -> bool {
        let tokens = Vec::from_iter(tokens);
        let is = |at: Option<usize>, wanted| {
            at.and_then(|at| tokens.get(at)).is_some_and(|it| is_punct(it, wanted))
        };
        tokens.iter().enumerate().all(|(at, token)| match token {
            Ident(_) => is(at.checked_sub(1), '$') || is(Some(at + 1), '!') || is(Some(at + 1), ':'),
            TokenTree::Group(group) => is_text(group.stream()),
            _ => true,
        })
    }
    groups(&Vec::from_iter(rules)).chunks(2).all(|rule| is_text(rule[1].stream()))
}

/// Arguments are separated by commas, or are literals side by side.
pub fn split(arguments: TokenStream) -> Vec<TokenStream> {
    let tokens = Vec::from_iter(arguments);
    let parts = tokens.split(|token| is_punct(token, ',')).filter(|part| !part.is_empty());
    let parts = parts.flat_map(|part| part.chunk_by(|a, b| !matches!((a, b), (Literal(_), Literal(_)))));
    parts.map(|part| part.iter().cloned().collect()).collect()
}

/// Takes off the word that selects a rule, as in `pages!(inbox "...")`.
fn split_keyword(tokens: TokenStream) -> (Option<String>, Vec<TokenTree>) {
    let mut tokens = Vec::from_iter(tokens);
    let has_keyword =
        matches!(&tokens[..], [Ident(_), next, ..] if !is_punct(next, '!') && !is_punct(next, ':'));
    (has_keyword.then(|| tokens.remove(0).to_string()), tokens)
}

fn bind(matcher: TokenStream, arguments: TokenStream) -> Option<Bindings> {
    let ((expected, matcher), (keyword, arguments)) = (split_keyword(matcher), split_keyword(arguments));
    if keyword != expected {
        return None;
    }
    let (mut arguments, mut bindings) = (split(arguments.into_iter().collect()).into_iter(), Bindings::new());
    for pair in matcher.windows(2).filter(|pair| is_punct(&pair[0], '$')) {
        match &pair[1] {
            TokenTree::Group(repeated) => {
                if let Some(name) = first_parameter(repeated.stream()) {
                    bindings.insert(name, arguments.by_ref().collect());
                }
            }
            name => drop(bindings.insert(name.to_string(), vec![arguments.next()?])),
        }
    }
    arguments.next().is_none().then_some(bindings)
}

fn substitute(body: TokenStream, bindings: &Bindings) -> TokenStream {
    let (mut tokens, mut output) = (body.into_iter(), TokenStream::new());
    while let Some(token) = tokens.next() {
        match token {
            _ if is_punct(&token, '$') => match tokens.next().unwrap() {
                TokenTree::Group(repeated) => {
                    let is_separator =
                        |token: &TokenTree| !['*', '+', '?'].iter().any(|it| is_punct(token, *it));
                    let separator: TokenStream = tokens.by_ref().take_while(is_separator).collect();
                    let name = first_parameter(repeated.stream()).unwrap();
                    for argument in &bindings[&name] {
                        let mut bindings = bindings.clone();
                        bindings.insert(name.clone(), vec![argument.clone()]);
                        output.extend([substitute(repeated.stream(), &bindings), separator.clone()]);
                    }
                }
                name => output.extend(bindings.get(&name.to_string()).into_iter().flatten().cloned()),
            },
            TokenTree::Group(group) => {
                output.extend([TokenTree::from(Group::new(
                    group.delimiter(),
                    substitute(group.stream(), bindings),
                ))]);
            }
            other => output.extend([other]),
        }
    }
    output
}

fn first_parameter(tokens: TokenStream) -> Option<String> {
    tokens.into_iter().skip_while(|token| !is_punct(token, '$')).nth(1).map(|name| name.to_string())
}

/// Of a macro's rules: each matcher, and then its body.
fn groups(rules: &[TokenTree]) -> Vec<&Group> {
    rules
        .iter()
        .filter_map(|token| if let TokenTree::Group(group) = token { Some(group) } else { None })
        .collect()
}

fn is_punct(token: &TokenTree, wanted: char) -> bool {
    matches!(token, Punct(punct) if punct.as_char() == wanted)
}
