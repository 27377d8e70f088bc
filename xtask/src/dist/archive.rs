//! The release archive.

use std::fs;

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
    let pages = root.join("share/man/man1");
    fs::create_dir_all(&pages)?;
    command(&binary, &["__man"]).arg(pages).run()?;
    command("cp", &["-R", "README.md", "LICENSE", "docs"])
        .arg(place("share/doc/hermes-tools/README.md")?.with_file_name(""))
        .run()?;

    command("tar", &["-czf", &format!("{name}.tar.gz"), &name]).current_dir(&dist).run()?;
    println!("{}.tar.gz", root.display());
    Ok(())
}
