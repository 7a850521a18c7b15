//! A coding agent's tool call, as the ask that shows it to a person.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Result;
use liaison_asks_api::{Arguments, Draft};
use liaison_types::text::cut;
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use similar::TextDiff;

use crate::client::{
    ask::{args::Address, excerpt::Kind, outgoing::Attachments, source::Source},
    one_line,
};

/// The tool with which Claude Code asks to have its plan approved.
pub const PLAN_TOOL: &str = "ExitPlanMode";
/// A larger file is shown as replaced whole.
const MAX_COMPARED_BYTES: u64 = 8 << 20;
/// After this the diff is still correct, but may not be minimal.
const DIFF_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
pub struct Call {
    pub tool_name: String,
    tool_input: Box<RawValue>,
    tool_use_id: Option<String>,
    session_id: Option<String>,
    #[serde(default)]
    cwd: PathBuf,
}

impl Call {
    pub fn input(&self) -> Result<Value> {
        Ok(serde_json::from_str(self.tool_input.get())?)
    }

    /// Adds what every ask about this call has.
    pub fn draft(&self, address: &Address, lifetime: Duration, mut draft: Value) -> Result<Draft> {
        draft["expires_in"] = lifetime.as_secs().into();
        draft["correlation"] = json!({"framework": "claude-code", "thread_id": self.session_id, "tool_call_id": self.tool_use_id});
        address.draft(draft)
    }

    pub fn ask(&self, address: &Address, lifetime: Duration) -> Result<(Draft, Attachments)> {
        let input = self.input()?;
        let plan = input["plan"].as_str().filter(|_| self.tool_name == PLAN_TOOL);
        let arguments = serde_json::from_str::<Arguments>(self.tool_input.get()).ok();
        let tool = one_line(&self.tool_name);
        let facts = [
            ("File", input["file_path"].as_str()),
            ("Folder", self.cwd.to_str()),
            ("The agent says", input["description"].as_str()),
        ];
        let field = |(label, value): (_, Option<&str>)| {
            value
                .filter(|it| !it.is_empty())
                .map(|it| json!({"label": label, "value": cut(&one_line(it), 200)}))
        };
        // Claude Code keeps a plan in a file, which an edit here would not change.
        let allow_edit = arguments.is_some() && plan.is_none();
        let mut draft = self.draft(
            address,
            lifetime,
            json!({
                "title": self.title(&tool, &input),
                "fields": facts.into_iter().filter_map(field).collect::<Vec<_>>(),
                "action": {"name": cut(&tool, 100)},
                "ask": {"type": "confirm", "allow_comment": true, "allow_edit": allow_edit},
            }),
        )?;

        let mut attachments = Attachments::default();
        let mut show = |text: &str, name, kind| attachments.show(Source::spool(text.as_bytes(), name)?, kind);
        match (tool.as_str(), input["command"].as_str(), self.diff(&input)) {
            ("Bash", Some(command), _) => show(command, "command.txt", Kind::Code("bash"))?,
            ("PowerShell", Some(command), _) => show(command, "command.txt", Kind::Code("powershell"))?,
            (.., Some(diff)) => show(&diff, "changes.diff", Kind::Change)?,
            _ => plan.map_or(Ok(()), |plan| show(plan, "plan.md", Kind::Code("markdown")))?,
        }
        // The person sees the whole input, in a block or as an attachment.
        if arguments.is_none() {
            show(&serde_json::to_string_pretty(&input)?, "input.json", Kind::Code("json"))?;
        }
        draft.action.iter_mut().for_each(|action| action.args = arguments.clone());
        Ok((draft, attachments))
    }

    fn title(&self, tool: &str, input: &Value) -> String {
        let name = |path: &Path| path.file_name().map(|name| one_line(&name.to_string_lossy()));
        let file = input["file_path"].as_str().and_then(|path| name(path.as_ref()));
        let what = match (tool, file) {
            ("Bash" | "PowerShell", _) => "Run a command".into(),
            ("Edit" | "MultiEdit" | "Write", Some(file)) => format!("Change {}", cut(&file, 60)),
            (PLAN_TOOL, _) => "Carry out this plan".into(),
            _ => format!("Use {}", cut(tool, 60)),
        };
        name(&self.cwd)
            .map_or_else(|| format!("{what}?"), |folder| format!("{what} in {}?", cut(&folder, 40)))
    }

    /// `None` unless the tool changes a file.
    fn diff(&self, input: &Value) -> Option<String> {
        let path = input["file_path"].as_str()?;
        let replacement = |edit: &Value| {
            // A fragment may lack a final newline, and the usual remark on that would mislead.
            let line = |key| edit[key].as_str().map(|text| format!("{text}\n"));
            let scope = if edit["replace_all"] == true { "Wherever it occurs:\n" } else { "" };
            Some(format!("{scope}{}", hunks(&line("old_string")?, &line("new_string")?, usize::MAX / 4)))
        };
        let changes = match self.tool_name.as_str() {
            "Edit" => replacement(input)?,
            "MultiEdit" => input["edits"].as_array()?.iter().map(replacement).collect::<Option<_>>()?,
            "Write" => {
                let (old, new) = (self.cwd.join(path), input["content"].as_str()?);
                let comparable = fs::metadata(&old).map(|it| it.is_file() && it.len() <= MAX_COMPARED_BYTES);
                match comparable.map(|it| it.then(|| fs::read_to_string(&old).ok()).flatten()) {
                    Ok(Some(old)) => hunks(&old, new, 3),
                    Err(error) if error.kind() == ErrorKind::NotFound => hunks("", new, 0),
                    _ => format!("In place of all that is there:\n{}", hunks("", new, 0)),
                }
            }
            _ => return None,
        };
        Some(format!("--- {0}\n+++ {0}\n{changes}", one_line(path)))
    }
}

fn hunks(old: &str, new: &str, context: usize) -> String {
    TextDiff::configure()
        .timeout(DIFF_TIMEOUT)
        .diff_lines(old, new)
        .unified_diff()
        .context_radius(context)
        .to_string()
}
