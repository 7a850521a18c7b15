//! The agents that can write a reply: a model, an AG-UI endpoint, or the demo.

use liaison_proto::worker::Failure;
use liaison_types::{hash, text};

use crate::{
    AgentConfig, EndpointConfig,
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

/// The versions recorded on an agent's messages: the model's name, and a hash of its instructions.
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
            Self::Model(model) => (model.first().name.as_str(), model.instructions.as_deref()),
            Self::AgUi(_) => ("ag-ui", None),
            Self::Demo => ("demo", None),
        };
        AgentVersion {
            assistant: text::cut(version, text::MAX_NAME).into(),
            parameters: hash::hex(&hash::of_parts(instructions)[..4]),
        }
    }

    /// `None` for the demo, which calls nothing.
    fn endpoint(&self) -> Option<&EndpointConfig> {
        match self {
            Self::Model(model) => Some(&model.first().endpoint),
            Self::AgUi(agent) => Some(&agent.endpoint.config),
            Self::Demo => None,
        }
    }

    /// How much of the earlier conversation the agent reads.
    pub fn history_tokens(&self) -> u32 {
        match self {
            Self::Model(model) => model.history_tokens(),
            _ => self.endpoint().map_or(0, |endpoint| endpoint.history_tokens),
        }
    }

    /// Writes the answer into the reply buffer. Dropping the future cancels the agent and its HTTP request.
    pub async fn answer(&self, context: &TurnContext<'_>, tools: &Tools) -> Result<(), Failure> {
        if let Some(endpoint) = self.endpoint() {
            *context.reply.images() = ImagePolicy::new(endpoint.image_hosts.clone());
        }
        let mut runner = ToolRunner::new(tools, context);
        match self {
            // A direct call runs its recorded step with no agent. The conversation service reports the result.
            _ if context.turn.direct => _ = Box::pin(runner.run(&[], Default::default())).await,
            Self::Model(model) => model.answer(context, tools, &mut runner).await?,
            Self::AgUi(agent) => Box::pin(agent.answer(context)).await?,
            Self::Demo => Box::pin(demo::answer(context, &mut runner)).await,
        }
        runner.show_new_documents();
        Ok(())
    }
}
