//! Flattens inline nodes into characters, each marked as text or as syntax, ready for escaping.

use super::escape;
use crate::{Inline, link};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Token {
    /// Must read back as itself.
    Text(char),
    /// Written as it is.
    Syntax(char),
    /// Part of the delimiter that opens emphasis, strong text or strikethrough.
    Open(char),
    Close(char),
    Newline,
}

impl Token {
    pub fn char(self) -> char {
        match self {
            Self::Text(c) | Self::Syntax(c) | Self::Open(c) | Self::Close(c) => c,
            Self::Newline => '\n',
        }
    }
}

pub fn of(nodes: &[Inline]) -> Vec<Token> {
    Flattener { tokens: Vec::new(), one_line: false, in_link: false }.run(nodes)
}

/// For places that cannot hold a line break: each becomes a space.
pub fn on_one_line(nodes: &[Inline]) -> Vec<Token> {
    Flattener { tokens: Vec::new(), one_line: true, in_link: false }.run(nodes)
}

pub fn longest_run(text: &str, symbol: char) -> usize {
    text.split(|c| c != symbol).map(str::len).max().unwrap_or(0)
}

struct Flattener {
    tokens: Vec<Token>,
    one_line: bool,
    in_link: bool,
}

/// The symbols of the nearest enclosing emphasis and strong text.
#[derive(Clone, Copy, Default)]
struct Enclosing {
    emphasis: Option<char>,
    strong: Option<char>,
}

impl Flattener {
    fn run(mut self, nodes: &[Inline]) -> Vec<Token> {
        self.nodes(nodes, Enclosing::default());
        self.tokens
    }

    fn nodes(&mut self, nodes: &[Inline], outer: Enclosing) {
        for node in nodes {
            match node {
                Inline::Text { raw } => self.text(raw),
                Inline::CodeSpan { raw } => self.code(raw),
                Inline::SoftBreak | Inline::HardBreak if self.one_line => self.text(" "),
                Inline::SoftBreak => self.tokens.push(Token::Newline),
                Inline::HardBreak => self.hard_break(),
                Inline::Emphasis { children } => {
                    // `***a***` is emphasis around strong text, so the reverse needs two symbols.
                    let fills_parent = nodes.len() == 1 && self.tokens.last() == Some(&Token::Open('*'));
                    let symbol = if fills_parent { '_' } else { self.symbol(outer.emphasis) };
                    self.span(symbol, 1, children, Enclosing { emphasis: Some(symbol), ..outer });
                }
                Inline::Strong { children } => {
                    let symbol = self.symbol(outer.strong);
                    self.span(symbol, 2, children, Enclosing { strong: Some(symbol), ..outer });
                }
                Inline::Strikethrough { children } => self.span('~', 2, children, outer),
                Inline::Link { href, title, children } if link::is_allowed(href) && !self.in_link => {
                    self.link(href, title.as_deref(), children);
                }
                Inline::Link { children, .. } => self.nodes(children, outer),
            }
        }
    }

    /// `*`, unless it would merge with the span before or close the `enclosing` one of the same kind.
    fn symbol(&self, enclosing: Option<char>) -> char {
        let taken = match self.tokens.last() {
            Some(&Token::Close(c)) if c != '~' => Some(c),
            _ => enclosing,
        };
        if taken == Some('*') { '_' } else { '*' }
    }

    fn span(&mut self, symbol: char, width: usize, children: &[Inline], outer: Enclosing) {
        if !children.is_empty() {
            self.tokens.extend(std::iter::repeat_n(Token::Open(symbol), width));
            self.nodes(children, outer);
            self.tokens.extend(std::iter::repeat_n(Token::Close(symbol), width));
        }
    }

    fn hard_break(&mut self) {
        // Two spaces are invisible to someone who reads the Markdown as text, but need something before them.
        let after_content =
            matches!(self.tokens.last(), Some(Token::Text(_) | Token::Syntax(_) | Token::Close(_)));
        self.syntax(if after_content { "  " } else { "\\" });
        self.tokens.push(Token::Newline);
    }

    fn text(&mut self, text: &str) {
        for c in text.chars() {
            if self.in_link && matches!(c, '[' | ']') {
                self.tokens.extend([Token::Syntax('\\'), Token::Syntax(c)]);
            } else {
                self.tokens.push(Token::Text(c));
            }
        }
    }

    fn code(&mut self, code: &str) {
        let code = code.replace(['\r', '\n'], " ");
        let ticks = "`".repeat(longest_run(&code, '`') + 1);
        // The parser strips one space from each end, when both have one and there is more than spaces.
        let would_be_stripped = code.starts_with(' ') && code.ends_with(' ') && code.contains(|c| c != ' ');
        let pad = if would_be_stripped || code.starts_with('`') || code.ends_with('`') { " " } else { "" };
        self.syntax(&format!("{ticks}{pad}{code}{pad}{ticks}"));
    }

    fn link(&mut self, href: &str, title: Option<&str>, label: &[Inline]) {
        let needs_brackets = href.is_empty() || href.contains([' ', '<', '>']);
        let shows_target = matches!(label, [Inline::Text { raw }] if raw == href);
        if shows_target && title.is_none() && !needs_brackets && href.starts_with("https://") {
            return self.syntax(&format!("<{href}>"));
        }
        self.syntax("[");
        self.in_link = true;
        self.nodes(label, Enclosing::default());
        self.in_link = false;
        let href = if needs_brackets {
            format!("<{}>", escape::attribute(href, &['<', '>']))
        } else {
            escape::attribute(href, &['(', ')'])
        };
        let title =
            title.map(|title| format!(" \"{}\"", escape::attribute(title, &['"']))).unwrap_or_default();
        self.syntax(&format!("]({href}{title})"));
    }

    fn syntax(&mut self, syntax: &str) {
        self.tokens.extend(syntax.chars().map(Token::Syntax));
    }
}
