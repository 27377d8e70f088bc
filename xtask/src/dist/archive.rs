//! The archive, which unpacks into a prefix such as `~/.local`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{NAME, Release, Tree, notices};
use crate::shell::{Checked, command};

pub(super) fn build(release: &Release, folder: &Path) -> Result<PathBuf> {
    let Release { binary, version, platform, notices } = release;
    let (tree, name) = (Tree::new()?, format!("{NAME}-{version}-{}", platform.rust_target()));
    tree.copy(binary, &format!("{name}/bin/{NAME}"))?;
    for (shell, path) in [
        ("bash", "bash-completion/completions/hermes-tools"),
        ("zsh", "zsh/site-functions/_hermes-tools"),
        ("fish", "fish/vendor_completions.d/hermes-tools.fish"),
    ] {
        let script = command(binary, &["completions", shell]).read()?;
        tree.write(&format!("{name}/share/{path}"), &script)?;
    }
    let [pages, docs] =
        ["man/man1", "doc/hermes-tools"].map(|it| tree.root().join(&name).join("share").join(it));
    [&pages, &docs].into_iter().try_for_each(fs::create_dir_all)?;
    command(binary, &["__man"]).arg(pages).run()?;
    fs::write(docs.join(notices::FILE), notices)?;
    command("cp", &["-R", "README.md", "CHANGELOG.md", "LICENSE", "docs"]).arg(docs).run()?;

    let file = folder.join(format!("{name}.tar.gz"));
    // Unpacked by root, the files would otherwise belong to whoever has the builder's user id.
    let owner =
        if cfg!(target_os = "macos") { ["--uid=0", "--gid=0"] } else { ["--owner=0", "--group=0"] };
    let mut tar = command("tar", &owner);
    tar.args(["--numeric-owner", "-czf"]).arg(&file).arg(name).current_dir(tree.root());
    // Keeps the tar of macOS from adding a `._` file to each.
    tar.env("COPYFILE_DISABLE", "1").run()?;
    Ok(file)
}
