//! Timing commands, and printing the comparison.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::shell::Checked;

pub(super) const TIME: &str = "/usr/bin/time";

/// The median of each contestant's figure. They take turns, so that a busy moment hits all alike,
/// and a first round is thrown away.
pub(super) fn race<const N: usize>(
    rounds: usize,
    mut figure: impl FnMut(usize) -> Result<f64>,
) -> Result<[f64; N]> {
    let mut figures = [(); N].map(|()| Vec::new());
    for round in 0..=rounds {
        for (contestant, figures) in figures.iter_mut().enumerate() {
            figures.extend(Some(figure(contestant)?).filter(|_| round > 0));
        }
    }
    Ok(figures.map(|mut figures| {
        figures.sort_by(f64::total_cmp);
        figures[figures.len() / 2]
    }))
}

/// The median milliseconds of each command, whose output must contain `proof`.
pub(super) fn race_commands<const N: usize>(
    rounds: usize,
    proof: &str,
    mut commands: [Command; N],
) -> Result<[f64; N]> {
    race(rounds, |contestant| {
        let start = Instant::now();
        let output = commands[contestant].read()?;
        let time = start.elapsed();
        ensure!(
            output.contains(proof),
            "{:?} printed no '{proof}' but: {output}",
            commands[contestant].get_args()
        );
        Ok(time.as_secs_f64() * 1000.0)
    })
}

/// The milliseconds of one run, and the peak megabytes of its largest process.
pub(super) fn cost(command: &Command, stdin: Stdio) -> Result<(f64, f64)> {
    let mut timed = Command::new(TIME);
    timed.args(["-f", "%M"]).arg(command.get_program()).args(command.get_args()).env_clear();
    timed.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    timed
        .current_dir(command.get_current_dir().unwrap_or("/".as_ref()))
        .stdin(stdin)
        .stdout(Stdio::null());
    let start = Instant::now();
    let output = timed.output()?;
    let (time, report) = (start.elapsed(), String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "{:?} failed: {report}", command.get_args());
    let kilobytes: f64 = report.lines().last().context("no figure")?.parse()?;
    Ok((time.as_secs_f64() * 1000.0, kilobytes / 1024.0))
}

pub(super) enum Target {
    /// The peer's time is at least this many times ours.
    Faster(f64),
    /// Our figure is at least this many times the peer's.
    AtLeast(f64),
    /// Our figure is at most this many times the peer's, plus this much.
    AtMost(f64, f64),
}

pub(super) fn row(work: &str, unit: &str, ours: f64, peer: &str, theirs: f64, target: Target) {
    let share = format!("{:.2} of it", ours / theirs);
    let (ratio, is_met, goal) = match target {
        Target::Faster(times) => (
            format!("{:.1} times faster", theirs / ours),
            theirs / ours >= times,
            format!("{times}"),
        ),
        Target::AtLeast(times) => (share, ours >= theirs * times, format!("at least {times}")),
        Target::AtMost(0.0, most) => (share, ours <= most, format!("at most {most} {unit}")),
        Target::AtMost(times, 0.0) => (share, ours <= theirs * times, format!("at most {times}")),
        Target::AtMost(times, more) => {
            (share, ours <= theirs * times + more, format!("at most {times} plus {more} {unit}"))
        }
    };
    let verdict = if is_met { "met" } else { "MISSED" };
    println!(
        "{work:<30}{ours:>9.1} {unit:<6}{peer:<15}{theirs:>9.1}  {ratio:<19}{verdict} (target: {goal})"
    );
}
