//! The README's chart: a pair of bars for each job.

use std::fmt::Write;

use anyhow::Result;
use hermes_testkit::workspace;

const FILE: &str = "docs/speed.svg";
const LONGEST_BAR: f64 = 430.0;

/// One job, in milliseconds.
pub(super) struct Comparison {
    pub(super) work: &'static str,
    pub(super) ours: f64,
    pub(super) peer: &'static str,
    pub(super) theirs: f64,
}

pub(super) fn write(comparisons: &[Comparison]) -> Result<()> {
    let height = comparisons.len() * 80 + 36;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='640' height='{height}' font-family='sans-serif' font-size='13' fill='#1f2328'>\n\
         <rect width='640' height='{height}' rx='6' fill='#fff'/>\n"
    );
    for (at, Comparison { work, ours, peer, theirs }) in comparisons.iter().enumerate() {
        let (top, times) = (at * 80 + 26, theirs / ours);
        let digits = usize::from(times < 10.0);
        writeln!(
            svg,
            "<text x='16' y='{top}' font-weight='bold'>{work}: {times:.digits$} times as fast</text>"
        )?;
        for (y, name, time, colour) in
            [(top + 10, "hermes-tools", ours, "#0969da"), (top + 32, *peer, theirs, "#8c959f")]
        {
            let (width, line) = (LONGEST_BAR * time / ours.max(*theirs), y + 13);
            writeln!(svg, "<text x='16' y='{line}'>{name}</text>")?;
            writeln!(
                svg,
                "<rect x='126' y='{y}' width='{width:.1}' height='17' fill='{colour}'/>"
            )?;
            writeln!(svg, "<text x='{:.1}' y='{line}'>{time:.0} ms</text>", width + 132.0)?;
        }
    }
    let note = "Median time of the whole command. Each pair has its own scale.";
    writeln!(
        svg,
        "<text x='16' y='{}' font-size='12' fill='#59636e'>{note}</text>\n</svg>",
        height - 12
    )?;
    std::fs::write(workspace().join(FILE), svg)?;
    println!("\nwrote {FILE}");
    Ok(())
}
