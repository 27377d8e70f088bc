//! 100,000 calls from 64 callers while the server is killed 50 times. Needs Linux's `/proc`.

#![allow(clippy::print_stdout, reason = "this is a command")]

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use hermes_mcp_client::{Arguments, CallContext, Client, Command, ErrorKind, Server};
use hermes_testkit::{Fixture, is_alive, send_signal};

const CALLS: usize = 100_000;
const CALLERS: usize = 64;
const KILLS: usize = 50;
const ALLOWED_GROWTH_KB: u64 = 2048;

#[tokio::main]
async fn main() -> Result<()> {
    let fixture = Fixture::legacy();
    let command = Command::from_env(Fixture::program()).with_args(fixture.args());
    // The runtime opens some descriptors for good when its first child starts.
    tokio::process::Command::new("true").status().await?;
    let descriptors = open_descriptors()?;
    let client = Client::new(Server::stdio("soak", command));
    let (started, next) = (Instant::now(), Arc::new(AtomicUsize::new(0)));
    let memory = Arc::new(std::sync::Mutex::new(Vec::new()));

    let callers: Vec<_> = (0..CALLERS)
        .map(|_| tokio::spawn(keep_calling(client.clone(), next.clone(), memory.clone())))
        .collect();
    let mut failures = BTreeMap::new();
    for caller in callers {
        failures.extend(caller.await??);
    }
    client.shutdown().await;

    let mut ran = HashSet::new();
    for call in fixture.received("tools/call") {
        let Some(text) = call["params"]["arguments"]["text"].as_str() else { continue };
        ensure!(ran.insert(text.parse::<usize>()?), "call {text} ran twice");
    }
    for (number, kind) in &failures {
        ensure!(
            *kind == ErrorKind::OutcomeUnknown || !ran.contains(number),
            "call {number} ran, but was reported as not run"
        );
    }
    let servers = fixture.pids("start");
    ensure!(servers.len() == KILLS + 1, "{} servers were started", servers.len());
    ensure!(
        !servers.iter().any(|pid| is_alive(*pid)) && children()?.is_empty(),
        "a process is left"
    );
    ensure!(
        open_descriptors()? == descriptors,
        "{} descriptors are open, not {descriptors}",
        open_descriptors()?
    );
    let memory = memory.lock().map_err(|_| anyhow::anyhow!("a caller panicked"))?;
    let (early, late) = (memory[KILLS / 5], memory[KILLS - 1]);
    ensure!(late <= early + ALLOWED_GROWTH_KB, "memory grew from {early} kB to {late} kB");

    let unknown = failures.values().filter(|kind| **kind == ErrorKind::OutcomeUnknown).count();
    println!("{CALLS} calls and {KILLS} kills in {:.1?}", started.elapsed());
    println!(
        "{} answered, {unknown} outcome unknown, {} not sent, none run twice",
        CALLS - failures.len(),
        failures.len() - unknown
    );
    println!(
        "memory {early} kB after a fifth and {late} kB at the end; no process or descriptor left"
    );
    Ok(())
}

/// Gives the calls that failed. Whoever draws a round number kills the server.
async fn keep_calling(
    client: Client,
    next: Arc<AtomicUsize>,
    memory: Arc<std::sync::Mutex<Vec<u64>>>,
) -> Result<Vec<(usize, ErrorKind)>> {
    const STRIDE: usize = CALLS / KILLS;
    let mut failures = Vec::new();
    while let number @ ..CALLS = next.fetch_add(1, Ordering::Relaxed) {
        let context = CallContext::new().with_timeout(Duration::from_secs(60));
        if number % STRIDE == STRIDE / 2 {
            let pid = client.call_tool("pid", Arguments::new(), &context).await?;
            send_signal(pid["content"][0]["text"].as_str().context("no pid")?.parse()?, "KILL");
            let resident = resident_kb()?;
            memory.lock().into_iter().for_each(|mut samples| samples.push(resident));
        }
        let text = number.to_string();
        match client
            .call_tool(
                "echo",
                Arguments::from_iter([("text".into(), text.as_str().into())]),
                &context,
            )
            .await
        {
            Ok(result) => {
                ensure!(result["content"][0]["text"] == text, "call {number} got {result}")
            }
            Err(error)
                if matches!(error.kind(), ErrorKind::OutcomeUnknown | ErrorKind::Connection) =>
            {
                failures.push((number, error.kind()))
            }
            Err(error) => bail!("call {number}: {error}"),
        }
    }
    Ok(failures)
}

fn open_descriptors() -> Result<usize> {
    Ok(std::fs::read_dir("/proc/self/fd")?.count())
}

fn children() -> Result<String> {
    let lists = std::fs::read_dir("/proc/self/task")?
        .flatten()
        .filter_map(|task| std::fs::read_to_string(task.path().join("children")).ok());
    Ok(lists.collect())
}

fn resident_kb() -> Result<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line =
        status.lines().find_map(|line| line.strip_prefix("RssAnon:")).context("no RssAnon")?;
    Ok(line.trim_end_matches("kB").trim().parse()?)
}
