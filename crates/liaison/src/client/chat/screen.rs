//! Keeps standard output equal to a reply's text, which mostly grows but is sometimes taken back.

use std::io::{self, Write};

use console::{Term, measure_text_width};

pub struct Screen {
    kind: Kind,
    shown: String,
}

#[derive(PartialEq)]
enum Kind {
    /// What was printed can be erased.
    Terminal,
    /// What was printed stays. A new try that begins as the old one did goes on where that one stopped.
    Pipe,
    /// Nothing is printed until the end.
    Whole,
}

impl Screen {
    pub fn terminal() -> Self {
        Self { kind: Kind::Terminal, shown: String::new() }
    }

    pub fn pipe() -> Self {
        Self { kind: Kind::Pipe, shown: String::new() }
    }

    pub fn whole() -> Self {
        Self { kind: Kind::Whole, shown: String::new() }
    }

    pub fn show(&mut self, text: &str) -> io::Result<()> {
        match self.kind {
            Kind::Whole => Ok(()),
            Kind::Pipe if self.shown.starts_with(text) => Ok(()),
            _ => self.print(text),
        }
    }

    /// Shows a status line. On a terminal, the next text replaces it.
    pub fn note(&mut self, text: &str, note: &str) -> io::Result<()> {
        match self.kind {
            Kind::Terminal => self.print(format!("{text}\n{note}").trim_start()),
            _ => writeln!(io::stderr(), "{note}"),
        }
    }

    /// What is shown after this starts below it.
    pub fn finish(&mut self, text: &str) -> io::Result<()> {
        self.print(text)?;
        self.shown.clear();
        if text.is_empty() { Ok(()) } else { writeln!(io::stdout()) }
    }

    fn print(&mut self, text: &str) -> io::Result<()> {
        // A tab's width depends on its column, which would spoil the count of rows.
        let text = if self.kind == Kind::Terminal { text.replace('\t', "    ") } else { text.into() };
        let kept = match self.kind {
            _ if text.starts_with(&self.shown) => self.shown.len(),
            Kind::Terminal => self.erase_what_differs(&text)?,
            _ => {
                write!(io::stdout(), "\n\n")?;
                writeln!(io::stderr(), "(the reply above was withdrawn)")?;
                0
            }
        };
        let mut out = io::stdout().lock();
        out.write_all(&text.as_bytes()[kept..])?;
        self.shown = text;
        out.flush()
    }

    /// Erases from the first line that differs, and returns how many bytes still stand.
    fn erase_what_differs(&self, text: &str) -> io::Result<usize> {
        let same = self.shown.bytes().zip(text.bytes()).take_while(|(old, new)| old == new).count();
        let kept =
            self.shown.as_bytes()[..same].iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
        let terminal = Term::stdout();
        let (height, width) = terminal.size();
        let rows_of = |line| measure_text_width(line).div_ceil(width.max(1).into()).max(1);
        let rows: usize = self.shown[kept..].split('\n').map(rows_of).sum();
        if rows > height.into() {
            // The cursor cannot reach what has scrolled away.
            return terminal.clear_screen().map(|()| 0);
        }
        terminal.move_cursor_up(rows - 1)?;
        terminal.clear_to_end_of_screen().map(|()| kept)
    }
}
