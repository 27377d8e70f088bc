//! Installing the real programs that the demo and the tests run. Each step is skipped once done.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};
use hermes_testkit::{chromium_program, tools_folder};

use crate::shell::{Checked, cargo, command, heading, is_on_path};

const SERVERS: [&str; 3] = [
    "agent-browser@0.41.2",
    "@modelcontextprotocol/server-everything@2026.8.31",
    "@modelcontextprotocol/server-filesystem@2026.8.31",
];
const CLIENT_CHECKERS: [&str; 2] =
    ["@modelcontextprotocol/conformance@0.2.0-alpha.12", "@modelcontextprotocol/inspector@2.19.0"];
const LINTERS: [&str; 5] = [
    "@types/node@26.6.6",
    "typescript@7.1.2",
    "eslint@10.17.0",
    "@eslint/js@10.0.1",
    "globals@17.15.1",
];
const APPS: [&str; 13] = [
    "@codemirror/lang-python@6.2.1",
    "@tiptap/core@3.35.3",
    "@tiptap/starter-kit@3.35.3",
    "antd@6.7.5",
    "codemirror@6.0.2",
    "datatables.net@3.1.6",
    "esbuild@0.28.2",
    "monaco-editor@0.58.0",
    "quill@2.0.3",
    "react@19.3.1",
    "react-dom@19.3.1",
    "sortablejs@1.15.7",
    "swagger-ui-dist@5.36.0",
];
const PYTHON_PACKAGES: [&str; 4] = ["django==5.2.20", "mcp==2.4.1", "ruff==0.17.8", "mypy==2.5.0"];
const WHEEL_TOOLS: [&str; 3] = ["pipx==1.21.8", "uv==0.13.15", "wheel==0.48.0"];
const ZIG: [&str; 2] = ["cargo-zigbuild==0.24.1", "ziglang==0.15.2"];

pub(crate) fn for_demo() -> Result<()> {
    heading("set-up");
    if chromium_program().is_none() {
        apt_install(if cfg!(target_os = "macos") { "google-chrome" } else { "chromium" })?;
    }
    npm_install(&tools_folder(), &SERVERS)
}

pub(crate) fn for_tests() -> Result<()> {
    for_demo()?;
    for (program, package) in [
        ("ps", "procps"),
        ("shellcheck", "shellcheck"),
        ("openssl", "openssl"),
        ("jq", "jq"),
        ("zsh", "zsh"),
        ("fish", "fish"),
    ] {
        if !is_on_path(program) {
            apt_install(package)?;
        }
    }
    // The tests make certificates with options that LibreSSL, which macOS has, and OpenSSL 1 lack.
    let openssl = command("openssl", &["version"]).read()?;
    if !openssl.starts_with("OpenSSL") || openssl.starts_with("OpenSSL 1") {
        bail!("the tests need OpenSSL 3 or later first on PATH, which has {}", openssl.trim());
    }
    for component in ["clippy", "rustfmt"] {
        if command(component.replace("clippy", "cargo-clippy"), &["--version"]).read().is_err() {
            command("rustup", &["component", "add", component]).run()?;
        }
    }
    pip_install("python", &PYTHON_PACKAGES)?;
    npm_install(&checkers(), &CLIENT_CHECKERS)?;
    npm_install(&linters(), &LINTERS)?;
    npm_install(&apps(), &APPS)?;
    bundle_apps()?;
    recent_node().map(drop)
}

/// Where the conformance suite and the Inspector are installed.
pub(crate) fn checkers() -> PathBuf {
    tools_folder().join("checkers")
}

/// Where the libraries of the pages in `xtask/apps` are installed. The pages are built into `dist`.
pub(crate) fn apps() -> PathBuf {
    tools_folder().join("apps")
}

fn bundle_apps() -> Result<()> {
    let modules = apps().join("node_modules");
    let options = [
        "xtask/apps/*.js",
        "--bundle",
        "--format=esm",
        "--loader:.ttf=dataurl",
        "--log-level=error",
    ];
    let mut esbuild = command(modules.join(".bin/esbuild"), &options);
    esbuild.arg("--define:process.env.NODE_ENV=\"production\"");
    esbuild
        .arg(format!("--outdir={}", apps().join("dist").display()))
        .env("NODE_PATH", modules)
        .run()
}

/// Where ESLint and TypeScript are installed.
pub(crate) fn linters() -> PathBuf {
    tools_folder().join("linters")
}

pub(crate) fn apt_install(package: &str) -> Result<()> {
    if cfg!(target_os = "macos") {
        bail!("{package} is missing; install it, with Homebrew by: brew install {package}");
    }
    if !rustix::process::geteuid().is_root() || !is_on_path("apt-get") {
        bail!("{package} is missing; install it, on Debian with: sudo apt-get install {package}");
    }
    command("apt-get", &["update", "-qq"]).run()?;
    command("apt-get", &["install", "-y", "-qq", "--no-install-recommends", package])
        .env("DEBIAN_FRONTEND", "noninteractive")
        .run()
}

/// Runs `install` unless `folder` already holds exactly `packages`.
pub(crate) fn once(
    folder: &Path,
    packages: &[&str],
    install: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let (stamp, list) = (folder.join("installed.txt"), packages.join("\n"));
    if fs::read_to_string(&stamp).is_ok_and(|installed| installed == list) {
        return Ok(());
    }
    println!("installing {}", packages.join(", "));
    fs::create_dir_all(folder)?;
    install()?;
    Ok(fs::write(stamp, list)?)
}

pub(crate) fn npm_install(folder: &Path, packages: &[&str]) -> Result<()> {
    once(folder, packages, || {
        fs::write(folder.join("package.json"), "{}")?;
        let mut npm = command("npm", &["install", "--no-audit", "--no-fund", "--loglevel=error"]);
        npm.args(packages).current_dir(folder).run()
    })
}

/// Installs `packages` into a Python environment called `name`, and gives the folder of its programs.
fn pip_install(name: &str, packages: &[&str]) -> Result<PathBuf> {
    let folder = tools_folder().join(name);
    once(&folder, packages, || {
        if !is_on_path("python3") {
            apt_install("python3")?;
        }
        if command("python3", &["-c", "import ensurepip"]).read().is_err() {
            apt_install("python3-venv")?;
        }
        command("python3", &["-m", "venv"]).arg(&folder).run()?;
        command(folder.join("bin/python"), &["-m", "pip", "install", "--quiet"])
            .args(packages)
            .run()
    })?;
    Ok(folder.join("bin"))
}

/// The folder with `wheel`, `pipx` and `uvx`.
pub(crate) fn wheel_tools() -> Result<PathBuf> {
    pip_install("wheel", &WHEEL_TOOLS)
}

/// Cargo with Zig as its C compiler and linker. `rust` is a folder with another cargo and rustc.
pub(crate) fn cargo_zigbuild(args: &[&str], rust: Option<PathBuf>) -> Result<Command> {
    let zig = pip_install("zig", &ZIG)?;
    let mut command = command(zig.join("cargo-zigbuild"), args);
    command.env("CARGO", rust.as_ref().map_or(env!("CARGO").into(), |rust| rust.join("cargo")));
    // It finds Zig through the first Python on PATH.
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = [zig].into_iter().chain(rust).chain(std::env::split_paths(&path));
    command.env("PATH", std::env::join_paths(folders)?);
    Ok(command)
}

/// Node 22 or later, which the conformance suite and the Inspector need.
pub(crate) fn recent_node() -> Result<PathBuf> {
    let version = command("node", &["--version"]).read().unwrap_or_default();
    if version.trim_start_matches('v').split('.').next().and_then(|major| major.parse::<u32>().ok())
        >= Some(22)
    {
        return Ok("node".into());
    }
    if !is_on_path("micromamba") {
        let folder = tools_folder().join("node-from-npm");
        npm_install(&folder, &["node@24"])?;
        return Ok(folder.join("node_modules/.bin/node"));
    }
    Ok(conda_install("node", &["nodejs=24"])?.join("node"))
}

pub(crate) fn cargo_deny() -> Result<PathBuf> {
    if is_on_path("cargo-deny") {
        return Ok("cargo-deny".into());
    }
    if is_on_path("micromamba") {
        return Ok(conda_install("cargo-deny", &["cargo-deny=0.19"])?.join("cargo-deny"));
    }
    let folder = tools_folder().join("cargo-deny-from-source");
    once(&folder, &["cargo-deny@0.19.0"], || {
        cargo(&["install", "--locked", "--debug", "cargo-deny@0.19.0", "--root"]).arg(&folder).run()
    })?;
    Ok(folder.join("bin/cargo-deny"))
}

/// Installs `packages` from conda-forge under `name`, and gives the folder of their programs.
pub(crate) fn conda_install(name: &str, packages: &[&str]) -> Result<PathBuf> {
    let folder = tools_folder().join(name);
    once(&folder, packages, || {
        let mut micromamba =
            command("micromamba", &["create", "--yes", "--quiet", "--channel", "conda-forge"]);
        micromamba.args(packages).arg("--prefix").arg(folder.join("env")).run()
    })?;
    Ok(folder.join("env/bin"))
}
