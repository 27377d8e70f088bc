use std::sync::Arc;
use std::time::Duration;

use hermes_tool_registry::{
    Arguments, CallContext, Cancellation, ErrorKind, Registry, Tool, ToolError, ToolOutput,
    ToolSpec, async_trait,
};
use serde_json::{Value, json};

/// Acts as its name says, and otherwise returns its description.
struct Sample(ToolSpec);

#[async_trait]
impl Tool for Sample {
    fn spec(&self) -> &ToolSpec {
        &self.0
    }

    async fn call(&self, _: Arguments, context: &CallContext) -> Result<ToolOutput, ToolError> {
        match self.0.name() {
            "panics" => panic!("on purpose"),
            "hangs" => std::future::pending().await,
            "tidies" => {
                context.cancellation().cancelled().await;
                tokio::time::sleep(Duration::from_secs(1)).await;
                Ok(ToolOutput::text("tidied"))
            }
            "leaves" => Ok(ToolOutput::text(
                context.extension::<Registry>().unwrap().deregister("leaves").to_string(),
            )),
            _ => Ok(ToolOutput::text(self.0.description())),
        }
    }

    fn cleanup_time(&self) -> Duration {
        Duration::from_secs(if self.0.name() == "tidies" { 5 } else { 0 })
    }
}

fn tool(name: &str, description: &str) -> Arc<dyn Tool> {
    Arc::new(Sample(ToolSpec::new(name, description, Value::Null)))
}

fn registry_of(tools: &[(&str, &str)]) -> Registry {
    let registry = Registry::new();
    tools.iter().for_each(|(toolset, name)| registry.register(toolset, tool(name, name)));
    registry
}

fn names(registry: &Registry, toolsets: &[&str]) -> Vec<String> {
    registry.resolve(toolsets).unwrap().iter().map(|entry| entry.name().to_owned()).collect()
}

async fn call(
    registry: &Registry,
    name: &str,
    context: CallContext,
) -> Result<ToolOutput, ErrorKind> {
    registry.call(name, Arguments::new(), &context).await.map_err(|error| error.kind())
}

#[test]
fn toolsets_resolve_through_aliases_includes_and_cycles() {
    let registry = registry_of(&[("a", "one"), ("b", "two"), ("c", "three")]);
    registry.include("a", "b");
    registry.include("b", "a");
    registry.alias("third", "c");
    registry.alias("c", "a");
    assert_eq!(names(&registry, &["a"]), ["one", "two"]);
    assert_eq!(names(&registry, &["third", "c"]), ["three"]);
    assert_eq!(names(&registry, &["all"]), ["one", "three", "two"]);
    assert_eq!(registry.resolve(&["thrid"]).unwrap_err().hint(), Some("did you mean 'third'?"));
}

#[test]
fn a_toolset_is_replaced_whole() {
    let registry = registry_of(&[("a", "old"), ("b", "other")]);
    registry.replace_toolset("a", [tool("new", "")]);
    assert_eq!(names(&registry, &["all"]), ["new", "other"]);
    assert!(registry.deregister("new") && !registry.deregister("new"));
}

#[test]
fn colliding_and_long_names_are_the_same_in_any_order() {
    let long = "x".repeat(80);
    let mut tools =
        [("s", "a-b"), ("s", "a_b"), ("t", "a_b"), ("t", "中文"), ("t", "日本"), ("t", &long)];
    let listed = names(&registry_of(&tools), &["all"]);
    tools.reverse();
    let registry = registry_of(&tools);
    assert_eq!(names(&registry, &["all"]), listed);
    assert!(listed.iter().all(|name| name.len() <= 64
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')));
    assert!(listed.windows(2).all(|pair| pair[0] != pair[1]) && listed.len() == 6);
    assert!(registry.get("a_b").is_err(), "an ambiguous name must reach no tool");

    let hashed = registry.get("a-b").unwrap().name().to_owned();
    assert_eq!(hashed, "a_b_cf8a4e14", "scripts keep these names");
    assert_eq!(registry_of(&[("s", "a-b")]).get(&hashed).unwrap().name(), "a_b");
}

#[tokio::test(start_paused = true)]
async fn panics_deadlines_and_cancellations_become_errors() {
    let registry = registry_of(&[("t", "panics"), ("t", "hangs"), ("t", "tidies")]);
    let cancelled_soon = || {
        let cancellation = Cancellation::new();
        let context = CallContext::new().with_cancellation(cancellation.clone());
        tokio::spawn(async move { cancellation.cancel() });
        context
    };
    assert_eq!(call(&registry, "panics", CallContext::new()).await, Err(ErrorKind::Failed));
    assert_eq!(call(&registry, "missing", CallContext::new()).await, Err(ErrorKind::NotFound));
    assert_eq!(
        call(&registry, "hangs", CallContext::new().with_timeout(Duration::from_secs(9))).await,
        Err(ErrorKind::Timeout)
    );
    assert_eq!(call(&registry, "hangs", cancelled_soon()).await, Err(ErrorKind::Interrupted));
    assert_eq!(call(&registry, "tidies", cancelled_soon()).await, Ok(ToolOutput::text("tidied")));
}

#[tokio::test]
async fn a_tool_may_change_the_registry_that_calls_it() {
    let registry = registry_of(&[("t", "leaves")]);
    let mut changes = registry.changes();
    assert_eq!(
        call(&registry, "leaves", CallContext::new().with_extension(registry.clone())).await,
        Ok(ToolOutput::text("true"))
    );
    assert!(changes.next().await);
}

#[test]
fn search_ranks_names_above_descriptions_above_parameters() {
    let registry = Registry::new();
    let schema = json!({"properties": {"fileName": {"type": "string"}}});
    registry.register("t", Arc::new(Sample(ToolSpec::new("attach", "Add to a mail", schema))));
    for (name, description) in [
        ("cat", "Print files"),
        ("read_file", "Give the text"),
        ("sum", "Add numbers"),
        ("w", "查询城市天气"),
    ] {
        registry.register("t", tool(name, description));
    }
    let found = |query| {
        registry.search(query).iter().map(|entry| entry.name().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(found("Files"), ["read_file", "cat", "attach"]);
    assert_eq!(found("天气"), ["w"]);
    assert_eq!(found("how do I go about printing"), ["cat"]);
    assert_eq!(found("total"), ["sum", "attach"]);
    assert_eq!(found("att"), ["attach"]);
    assert_eq!(found("the"), [""; 0]);
}

#[cfg(feature = "blocking")]
#[test]
fn the_blocking_handle_serves_many_threads_and_shuts_down_in_order() {
    let handle =
        hermes_tool_registry::BlockingRegistry::new(registry_of(&[("t", "plain")])).unwrap();
    let (steps, taken) = std::sync::mpsc::channel();
    for step in 0..3 {
        let steps = steps.clone();
        handle.on_shutdown(async move { steps.send(step).unwrap() });
    }
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                assert_eq!(
                    handle.call("plain", Arguments::new(), &CallContext::new()),
                    Ok(ToolOutput::text("plain"))
                )
            });
        }
    });
    assert!(taken.try_recv().is_err());
    drop(handle);
    assert_eq!(taken.try_iter().collect::<Vec<_>>(), [0, 1, 2]);
}
