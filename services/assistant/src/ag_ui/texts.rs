//! Puts the text of a run's messages in order. Their events may interleave, and only the assistant's are shown.

use std::collections::{HashMap, VecDeque};

#[derive(Default)]
pub struct Texts {
    /// Of the messages that are not the assistant's.
    roles: HashMap<String, String>,
    /// The assistant's messages that are not wholly shown, in the order of their starts.
    queue: VecDeque<OpenText>,
    /// The message that a chunk with no id goes on with.
    chunked: Option<String>,
}

struct OpenText {
    id: String,
    unshown: String,
    has_ended: bool,
}

/// What can be shown now.
#[derive(Debug, PartialEq)]
pub enum Ready {
    Text(String),
    End,
}

impl Texts {
    pub fn start(&mut self, id: &str, role: Option<String>) {
        if let Some(role) = role.filter(|role| role != "assistant") {
            self.roles.insert(id.into(), role);
        }
    }

    /// Returns the chunk's message. A chunk of another message ends the one before.
    pub fn start_chunk(&mut self, id: Option<String>, role: Option<String>) -> String {
        let id = id.or(self.chunked.clone()).unwrap_or_default();
        if let Some(earlier) = self.chunked.replace(id.clone()).filter(|earlier| *earlier != id) {
            self.end(&earlier);
        }
        self.start(&id, role);
        id
    }

    pub fn role(&self, id: &str) -> &str {
        self.roles.get(id).map_or("assistant", String::as_str)
    }

    pub fn write(&mut self, id: &str, text: &str) {
        match self.queue.iter_mut().rfind(|open| open.id == id && !open.has_ended) {
            _ if self.roles.contains_key(id) => {}
            Some(open) => open.unshown += text,
            None => self.queue.push_back(OpenText { id: id.into(), unshown: text.into(), has_ended: false }),
        }
    }

    pub fn end(&mut self, id: &str) {
        self.queue.iter_mut().filter(|open| open.id == id).for_each(|open| open.has_ended = true);
    }

    /// A message in chunks has no end of its own.
    pub fn end_chunks(&mut self) {
        if let Some(id) = self.chunked.clone() {
            self.end(&id);
        }
    }

    pub fn end_all(&mut self) {
        self.queue.iter_mut().for_each(|open| open.has_ended = true);
    }

    pub fn is_overfull(&self, max_messages: usize) -> bool {
        self.roles.len() + self.queue.len() > max_messages
    }

    pub fn next_ready(&mut self) -> Option<Ready> {
        let first = self.queue.front_mut()?;
        if !first.unshown.is_empty() {
            return Some(Ready::Text(std::mem::take(&mut first.unshown)));
        }
        self.queue.pop_front_if(|first| first.has_ended).map(|_| Ready::End)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_message_waits_for_the_end_of_the_first_and_other_roles_are_not_shown() {
        let mut texts = Texts::default();
        let ready = |texts: &mut Texts| Vec::from_iter(std::iter::from_fn(|| texts.next_ready()));
        texts.start("s", Some("system".into()));
        [("a", "One "), ("s", "secret"), ("b", "Two."), ("a", "more.")]
            .into_iter()
            .for_each(|(id, text)| texts.write(id, text));
        texts.end("b");
        assert_eq!(ready(&mut texts), [Ready::Text("One more.".into())]);
        texts.end("a");
        assert_eq!(ready(&mut texts), [Ready::End, Ready::Text("Two.".into()), Ready::End]);
    }
}
