//! Adjusts the white space after a tag, where parsing starts afresh, so that the text keeps its meaning.

#[derive(Debug, Default)]
pub struct IndentAfterTag {
    /// The lines whose leading white space is skipped: the rest of the tag's own, and the next. As after a line
    /// of a paragraph, indentation there does not make code.
    lines_to_trim: u8,
    /// The indentation of the list item that the tag cut short, whose remaining lines move to the margin.
    item_indent: Option<usize>,
    /// How much of it the current line has shown. `None` once the line is past it.
    column: Option<usize>,
}

impl IndentAfterTag {
    /// `item_indent` is that of the list item in which the tag stands, as far as the parser can see.
    pub fn reset(&mut self, item_indent: Option<usize>) {
        let same_item = self.item_indent.filter(|_| self.column != Some(0));
        *self = Self { lines_to_trim: 2, item_indent: same_item.or(item_indent), column: None };
    }

    pub fn adjust(&mut self, mut text: &str, mut emit: impl FnMut(&str)) {
        while (self.lines_to_trim > 0 || self.item_indent.is_some())
            && let Some(c) = text.chars().next()
        {
            let mut skipped = self.lines_to_trim > 0;
            match (c, self.column.zip(self.item_indent)) {
                ('\n', _) => {
                    (self.column, self.lines_to_trim) = (Some(0), self.lines_to_trim.saturating_sub(1))
                }
                (' ' | '\t', Some((column, indent))) if column < indent => {
                    (self.column, skipped) = (Some(column + if c == ' ' { 1 } else { 4 }), true);
                }
                (' ' | '\t', _) => self.column = None,
                (_, Some((0, _))) => {
                    // The item is over. Without a blank line, `2. Next` would run on in its last paragraph.
                    emit("\n");
                    (*self, skipped) = (Self::default(), false);
                }
                _ => (self.column, self.lines_to_trim, skipped) = (None, 0, false),
            }
            let (taken, rest) = text.split_at(c.len_utf8());
            if !skipped {
                emit(taken);
            }
            text = rest;
        }
        emit(text);
    }
}
