//! The release archive.

use std::fs;
use std::path::Path;

use anyhow::Result;
use hermes_testkit::workspace;

use crate::shell::{Checked, build, command};

pub(crate) fn build_archive() -> Result<()> {
    let binary = build("hermes-tools", &["--release", "--package", "hermes-tools"])?;
    let version = command(&binary, &["--version"]).read()?.trim().replace(' ', "-");
    let name = format!("{version}-{}", command("rustc", &["--print", "host-tuple"]).read()?.trim());
    let dist = workspace().join("target/dist");
    let root = dist.join(&name);
    let _ = fs::remove_dir_all(&root);
    let place = |path: &str| {
        fs::create_dir_all(root.join(path).with_file_name("")).map(|()| root.join(path))
    };

    fs::copy(&binary, place("bin/hermes-tools")?)?;
    for (shell, path) in [
        ("bash", "share/bash-completion/completions/hermes-tools"),
        ("zsh", "share/zsh/site-functions/_hermes-tools"),
        ("fish", "share/fish/vendor_completions.d/hermes-tools.fish"),
    ] {
        fs::write(place(path)?, command(&binary, &["completions", shell]).read()?)?;
    }
    let mut page = format!(
        ".TH HERMES-TOOLS 1 \"\" \"{version}\"\n.SH NAME\nhermes-tools \\- a real browser and any MCP server, for agents and scripts\n"
    );
    add_help(&binary, &[], &mut page)?;
    fs::write(place("share/man/man1/hermes-tools.1")?, page)?;
    command("cp", &["-R", "README.md", "LICENSE", "docs"])
        .arg(place("share/doc/hermes-tools/README.md")?.with_file_name(""))
        .run()?;

    command("tar", &["-czf", &format!("{name}.tar.gz"), &name]).current_dir(&dist).run()?;
    println!("{}.tar.gz", root.display());
    Ok(())
}

/// Adds the help of a command and of all below it, so that the man page cannot drift from it.
fn add_help(binary: &Path, words: &[&str], page: &mut String) -> Result<()> {
    let help = command(binary, words).arg("--help").read()?;
    let title =
        if words.is_empty() { "DESCRIPTION".into() } else { words.join(" ").to_uppercase() };
    *page += &format!(".SH \"{title}\"\n.nf\n");
    for paragraph in help
        .split("\n\n")
        .filter(|paragraph| words.is_empty() || !paragraph.starts_with("Global options:"))
    {
        for line in paragraph.lines().chain([""]) {
            *page += &format!(
                "\\&{}\n",
                line.replace('\\', "\\e").replace('-', "\\-").replace('\'', "\\(aq")
            );
        }
    }
    *page += ".fi\n";
    let listed = help
        .split("\n\n")
        .filter_map(|paragraph| paragraph.strip_prefix("Commands:\n"))
        .flat_map(str::lines);
    let mut commands = listed
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name));
    commands.try_for_each(|name| add_help(binary, &[words, &[name]].concat(), page))
}
