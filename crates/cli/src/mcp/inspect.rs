//! `mcp info`, `check` and `complete`, for people who write servers.

use hermes_mcp_client::Client;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::results::as_data;
use crate::app::App;
use crate::output::{Exit, Outcome, table, text_of};

#[derive(Serialize)]
struct Info {
    /// The server's `name`, `version` and whatever else it says of itself.
    server: Value,
    protocol: String,
    era: &'static str,
    transport: &'static str,
    capabilities: Value,
    instructions: Option<String>,
}

pub(super) async fn info(app: &App, client: &Client) -> Outcome {
    let info = client.connect(&app.context()).await?;
    let info = Info {
        server: info.implementation,
        protocol: info.revision,
        era: info.era.name(),
        transport: info.wire.name(),
        capabilities: info.capabilities,
        instructions: info.instructions,
    };
    app.print(as_data(app, json!(info)), |info| {
        let capabilities: Vec<_> = members(&info["capabilities"]).map(capability).collect();
        let rows = [
            ["name".into(), text_of(&info["server"]["name"])],
            ["version".into(), text_of(&info["server"]["version"])],
            ["protocol".into(), text_of(&info["protocol"])],
            ["transport".into(), text_of(&info["transport"])],
            ["capabilities".into(), capabilities.join(", ")],
        ];
        format!("{}\n\n{}", table(rows), text_of(&info["instructions"])).trim_end().into()
    })
}

/// Those that are switched on.
fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_null() && **value != false)
}

fn capability((name, details): (&String, &Value)) -> String {
    let details: Vec<_> = members(details).map(|(name, _)| name.as_str()).collect();
    if details.is_empty() { name.clone() } else { format!("{name} ({})", details.join(", ")) }
}

#[derive(Serialize)]
struct Findings {
    success: bool,
    faults: Vec<String>,
}

pub(super) async fn check(app: &App, client: &Client) -> Outcome {
    let faults = client.check(&app.context()).await?;
    let success = faults.is_empty();
    app.print(Findings { success, faults }, |found| match success {
        true => "no faults found".into(),
        false => found.faults.join("\n"),
    })?;
    Ok(Exit::failed_if(!success))
}

/// `argument` is a name, perhaps with `=` and the start of its value.
pub(super) async fn complete(
    app: &App,
    client: &Client,
    subject: &str,
    argument: &str,
    others: Vec<(String, String)>,
) -> Outcome {
    let context = app.context();
    let (name, start) = argument.split_once('=').unwrap_or((argument, ""));
    let reference = match subject.contains("://") || subject.contains('{') {
        true => json!({"type": "ref/resource", "uri": subject}),
        false => json!({"type": "ref/prompt", "name": subject}),
    };
    let mut params = json!({"ref": reference, "argument": {"name": name, "value": start}});
    if !others.is_empty() {
        let others: Map<_, _> =
            others.into_iter().map(|(key, value)| (key, value.into())).collect();
        params["context"] = json!({"arguments": others});
    }
    let completion = client.complete(params, &context).await?["completion"].take();
    let values: Vec<_> =
        completion["values"].as_array().into_iter().flatten().map(text_of).collect();
    if completion["hasMore"] == true {
        app.console.warn("the server has more values; give more of the start");
    } else if values.is_empty()
        && client.connect(&context).await?.capabilities["completions"].is_null()
    {
        app.console.warn(&format!(
            "MCP server '{}' does not declare that it completes anything",
            client.name()
        ));
    }
    app.print(as_data(app, completion), |_| text_of(&as_data(app, values.join("\n").into())))
}
