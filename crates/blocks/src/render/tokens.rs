//! Flattens inline nodes into characters, each marked as text or as syntax, ready for escaping.

use super::escape;
use crate::markdown::{formulas, opaque::Opaque};
use crate::{Inline, link};

/// How much of the text after a formula decides where that ends.
const LOOK_AHEAD_BYTES: usize = 64;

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
    Flattener { tokens: Vec::new(), breaks: Breaks::Kept, in_link: false }.run(nodes)
}

/// For places that cannot hold a line break: each becomes a space.
pub fn on_one_line(nodes: &[Inline]) -> Vec<Token> {
    Flattener { tokens: Vec::new(), breaks: Breaks::Spaces, in_link: false }.run(nodes)
}

pub fn in_cell(nodes: &[Inline]) -> Vec<Token> {
    Flattener { tokens: Vec::new(), breaks: Breaks::Tags, in_link: false }.run(nodes)
}

#[derive(PartialEq)]
enum Breaks {
    Kept,
    Spaces,
    Tags,
}

pub fn longest_run(text: &str, symbol: char) -> usize {
    text.split(|c| c != symbol).map(str::len).max().unwrap_or(0)
}

struct Flattener {
    tokens: Vec<Token>,
    breaks: Breaks,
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
        for (at, node) in nodes.iter().enumerate() {
            let following = match nodes.get(at + 1) {
                Some(Inline::Text { raw }) => &raw[..raw.floor_char_boundary(LOOK_AHEAD_BYTES)],
                None | Some(Inline::SoftBreak) => "",
                Some(_) => "x",
            };
            match node {
                Inline::Math { tex, display } => self.formula(tex, *display, following),
                Inline::CitationRef { label } => self.text(&format!("[{label}]")),
                Inline::HardBreak if self.breaks == Breaks::Tags => self.syntax("<br>"),
                Inline::Text { raw } => self.text(raw),
                Inline::CodeSpan { raw } => self.code(raw),
                Inline::SoftBreak | Inline::HardBreak if self.breaks != Breaks::Kept => self.text(" "),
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

    fn last_char(&self) -> Option<char> {
        self.tokens.last().map(|token| token.char())
    }

    /// A client that knows no formulas reads this as Markdown. Spaces, which TeX ignores, keep that from being a tag,
    /// a link or code.
    fn formula(&mut self, tex: &str, display: bool, following: &str) {
        let mut safe = String::with_capacity(tex.len());
        for c in tex.chars() {
            let joins = match safe.chars().next_back() {
                Some('<') => c.is_ascii_alphabetic() || matches!(c, '/' | '!' | '?'),
                Some('!') => c == '[',
                Some(']') => matches!(c, '(' | ':'),
                last => last == Some('~') && c == '~',
            };
            safe.extend(joins.then_some(' '));
            safe.push(if c == '`' { '‘' } else { c });
        }
        let fills_lines = matches!(self.tokens.last(), None | Some(Token::Newline)) && following.is_empty();
        if display && fills_lines && self.breaks == Breaks::Kept {
            return self.syntax(&format!("$$\n{safe}\n$$"));
        }
        let (safe, [dollars, opener, closer]) =
            (safe.replace('\n', " "), if display { ["$$", "\\[ ", " \\]"] } else { ["$", "\\(", "\\)"] });
        let (before, usual) = (String::from_iter(self.last_char()), format!("{dollars}{safe}{dollars}"));
        let found = formulas::find(&[&before, &usual, following].concat(), &Opaque::default()).closed;
        let reads_back =
            found.first().is_some_and(|it| it.range == (before.len()..before.len() + usual.len()));
        self.syntax(&if reads_back { usual } else { format!("{opener}{safe}{closer}") });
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
