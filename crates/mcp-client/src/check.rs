//! What other clients, and the vendors of models, would trip over in a server.

use hermes_mcp_transport::{Audit, Connector, Error, Inbox, Transport, async_trait};
use hermes_tool_registry::{Event, Schema};

use crate::status::Feature;
use crate::{CallContext, Client, Era, ToolDefinition, ToolError, Wire};

impl Client {
    /// Connects afresh, fetches every list, and gives a sentence for each fault: invalid schemas,
    /// names that model vendors refuse, and all that this client had to repair. It calls no tool,
    /// and looks at those that a filter hides too.
    pub async fn check(&self, context: &CallContext) -> Result<Vec<String>, ToolError> {
        let mut server = self.server().clone().with_tool_filter(None, Vec::new());
        let audit = Audit::new(server.redactor.clone());
        (server.settings.era_cache, server.settings.store, server.audit) =
            (None, None, Some(audit.clone()));
        let (client, heard, caller) = (Client::new(server), audit.clone(), context.clone());
        let prefix = client.server().warning("");
        let context = context.clone().with_listener(move |event| match event {
            Event::Warning(text) => heard.report(text.strip_prefix(&prefix).unwrap_or(&text)),
            other => caller.emit(other),
        });
        let outcome = client.examine(&audit, &context).await;
        client.shutdown().await;
        outcome.map(|()| audit.faults())
    }

    async fn examine(&self, audit: &Audit, context: &CallContext) -> Result<(), ToolError> {
        let info = self.connect(context).await?;
        let (tools, contents) = (self.tools(context).await?, self.contents(context).await?);
        // A message that was not valid JSON was not matched to its request.
        if info.wire == Wire::Stdio
            && audit.faults().is_empty()
            && audit.unanswered().iter().any(|method| method == "server/discover")
        {
            audit.report("it ignores a method that it does not know, or exits on it, where JSON-RPC asks for an error; newer clients begin with server/discover");
        }
        if info.wire == Wire::Sse && self.server().settings.wire.is_none() {
            audit.report(
                "it speaks only the deprecated HTTP+SSE, to which not every client falls back",
            );
        }
        if !tools.is_empty() && !info.declares(Feature::Tools) {
            audit.report("it has tools, but does not declare the capability");
        }
        let prefix = self.server().warning("");
        for gap in [&contents.resource_gap, &contents.prompt_gap].into_iter().flatten() {
            audit.report(gap.strip_prefix(&prefix).unwrap_or(gap));
        }
        for tool in &tools {
            for fault in faults_of(tool, info.era) {
                audit.report(format!("tool '{}': {fault}", tool.name()));
            }
        }
        Ok(())
    }
}

fn faults_of(tool: &ToolDefinition, era: Era) -> Vec<String> {
    let (name, mut faults) = (tool.name(), Vec::new());
    if name.len() > 64 || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
        faults.push(
            "OpenAI and Anthropic take only names of up to 64 letters, digits, _ and -".into(),
        );
    } else if !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
        faults.push("Gemini takes only names that start with a letter or _".into());
    }
    if tool.parameters().as_json().is_object() {
        faults
            .extend(tool.parameters().faults().iter().map(|fault| format!("inputSchema: {fault}")));
    }
    let output = tool.output_schema.as_ref();
    faults
        .extend(output.and_then(Schema::invalidity).map(|fault| format!("outputSchema: {fault}")));
    if era == Era::Legacy && output.is_some_and(|schema| schema.as_json()["type"] != "object") {
        faults.push("outputSchema: its \"type\" is not \"object\"".into());
    }
    faults
}

/// Has whatever `connector` opens report to an audit.
pub(crate) struct Audited<'a>(pub(crate) &'a dyn Connector, pub(crate) Option<&'a Audit>);

#[async_trait]
impl Connector for Audited<'_> {
    async fn connect(&self, inbox: Inbox) -> Result<Box<dyn Transport>, Error> {
        match self.1 {
            Some(audit) => self.0.connect(inbox.with_audit(audit.clone())).await,
            None => self.0.connect(inbox).await,
        }
    }
}
