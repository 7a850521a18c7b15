//! What writes the text of a reply.

use liaison_platform::{hash, text};
use liaison_proto::worker::Failure;

use crate::{
    AgentConfig,
    ag_ui::AgUi,
    demo,
    images::ImagePolicy,
    model::Model,
    tools::{ToolRunner, Tools},
    turn_context::TurnContext,
};

pub enum Agent {
    Model(Box<Model>),
    AgUi(Box<AgUi>),
    Demo,
}

/// How an agent's messages name their author.
pub struct AgentVersion {
    pub assistant: String,
    pub parameters: String,
}

impl Agent {
    pub fn new(config: AgentConfig) -> reqwest::Result<Self> {
        Ok(match config {
            AgentConfig::Model(model) => Self::Model(Box::new(Model::new(*model)?)),
            AgentConfig::AgUi(endpoint) => Self::AgUi(Box::new(AgUi::new(*endpoint)?)),
            AgentConfig::Demo => Self::Demo,
        })
    }

    pub fn version(&self) -> AgentVersion {
        let (version, instructions) = match self {
            Self::Model(model) => (model.name.as_str(), model.instructions.as_deref()),
            Self::AgUi(_) => ("ag-ui", None),
            Self::Demo => ("demo", None),
        };
        AgentVersion {
            assistant: text::cut(version, text::MAX_NAME).into(),
            parameters: hash::hex(&hash::of_parts(instructions)[..4]),
        }
    }

    /// How much of the earlier conversation the agent reads.
    pub fn history_tokens(&self) -> u32 {
        match self {
            Self::Model(model) => model.endpoint.config.history_tokens,
            Self::AgUi(agent) => agent.endpoint.config.history_tokens,
            Self::Demo => 0,
        }
    }

    pub fn image_policy(&self) -> ImagePolicy {
        ImagePolicy::new(match self {
            Self::Model(model) => model.endpoint.config.image_hosts.clone(),
            Self::AgUi(agent) => agent.endpoint.config.image_hosts.clone(),
            Self::Demo => Vec::new(),
        })
    }

    /// Writes the answer into the desk's draft. Dropping the future stops the agent, and hangs up on its model.
    pub async fn answer(&self, context: &TurnContext<'_>, tools: &Tools) -> Result<(), Failure> {
        *context.reply.images() = self.image_policy();
        let mut runner = ToolRunner::new(tools, context);
        match self {
            // The conversation service tells everybody what came of it, later turns too.
            _ if context.turn.direct => _ = runner.run(&[], Default::default()).await,
            Self::Model(model) => model.answer(context, tools, &mut runner).await?,
            Self::AgUi(agent) => agent.answer(context).await?,
            Self::Demo => demo::answer(context, &mut runner).await,
        }
        runner.show_new_documents();
        Ok(())
    }
}
