//! Decides how much of an unfinished block may be streamed before its images have been checked.

/// The longest tag name that is waited for.
const MAX_NAME: usize = 32;

/// A position in the open text of one block. It never moves past an image or an HTML tag that could load one.
#[derive(Debug, Default)]
pub struct Preview {
    end: usize,
    position: Position,
}

#[derive(Debug, Default, Clone, Copy)]
enum Position {
    #[default]
    FirstLine,
    /// In a fence that starts the block, where no renderer reads anything but text.
    Fence(&'static str),
    Prose,
}

impl Preview {
    /// The length of the start of `open` that is safe to show. Between calls, `open` only grows by appending.
    pub fn advance(&mut self, open: &str) -> usize {
        while let Some(c) = open[self.end..].chars().next() {
            let (before, rest) = open.split_at(self.end);
            match self.position {
                Position::Fence(fence) if before.ends_with(fence) => self.position = Position::Prose,
                Position::FirstLine if c == '\n' => {
                    self.position = fence_of(before).map_or(Position::Prose, Position::Fence)
                }
                _ => {}
            }
            let starts_image = c == '[' && before.ends_with('!');
            if !matches!(self.position, Position::Fence(_)) && (starts_image || may_start_loading_tag(rest)) {
                break;
            }
            self.end += c.len_utf8();
        }
        self.end
    }
}

fn fence_of(line: &str) -> Option<&'static str> {
    ["```", "~~~"]
        .into_iter()
        .find(|fence| line.starts_with(fence) && !line.trim_start_matches(&fence[..1]).contains('`'))
}

/// Whether `text` starts, or may yet prove to start, with HTML that can name a URL. Many clients render HTML.
pub fn may_start_loading_tag(text: &str) -> bool {
    let Some(rest) = text.strip_prefix('<') else { return false };
    if !rest.chars().next().is_none_or(|c| c.is_ascii_alphabetic()) {
        return false;
    }
    let length = rest.bytes().take(MAX_NAME).take_while(u8::is_ascii_alphanumeric).count();
    let (name, rest) = rest.split_at(length);
    !rest.starts_with('>') || ["script", "style"].iter().any(|it| name.eq_ignore_ascii_case(it))
}
