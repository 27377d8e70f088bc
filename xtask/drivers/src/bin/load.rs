//! `load CALLS IN_FLIGHT SERVER...` prints how many calls a second our library makes to a URL or command.

#![allow(clippy::print_stdout, reason = "this is a command")]

use anyhow::{Result, bail, ensure};
use hermes_mcp_client::{Arguments, CallContext, Client, Command, Remote, Server};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [calls, in_flight, target, rest @ ..] = &args[..] else { bail!("arguments are missing") };
    let client = Client::new(match target.starts_with("http://") {
        true => Server::remote("load", Remote::new(target)),
        false => Server::stdio("load", Command::from_env(target).with_args(rest)),
    });
    client.connect(&CallContext::new()).await?;
    let handle = client.clone();
    let call = move || {
        let client = handle.clone();
        async move {
            let arguments = Arguments::from_iter([("text".into(), "hello".into())]);
            ensure!(
                client.call_tool("echo", arguments, &CallContext::new()).await?["content"][0]
                    .is_object()
            );
            Ok(())
        }
    };
    println!("{}", xtask_drivers::calls_a_second(calls.parse()?, in_flight.parse()?, call).await?);
    client.shutdown().await;
    Ok(())
}
