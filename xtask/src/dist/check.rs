//! Installing each package from its file into an empty folder, and using it with no Rust on PATH.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use hermes_testkit::{Home, npm_program, ref_in, send_signal, site, wait_until};
use serde_json::json;

use super::{NAME, Packages, Release, notices};
use crate::setup;
use crate::shell::{Checked, command, heading};

/// An empty folder to install into, and a PATH without Rust.
struct Machine<'a> {
    folder: PathBuf,
    path: &'a str,
}

/// Installs one form, and gives the command.
type Install = fn(&Machine<'_>, &Packages) -> Result<PathBuf>;

pub(super) fn run(release: &Release, packages: &Packages) -> Result<()> {
    setup::for_demo()?;
    heading("each package, installed from its file");
    let scratch = tempfile::tempdir()?;
    let path = path_without_rust(&scratch.path().join("programs"))?;
    let forms: [(&str, Install); 4] = [("tar", tar), ("pipx", pipx), ("uvx", uvx), ("npm", npm)];
    for (form, install) in forms {
        let start = Instant::now();
        let machine = Machine { folder: scratch.path().join(form), path: &path };
        fs::create_dir(&machine.folder)?;
        let program = install(&machine, packages)?;
        do_the_main_job(&machine.home(&program), &release.version);
        if form == "npm" {
            check_launcher(&machine, &program)?;
        }
        wait_until("no process is left", || !machine.runs_something());
        println!("ok   {form} ({:.1?})", start.elapsed());
    }
    Ok(())
}

/// Fills `folder` with links to all that is on PATH but Rust, which may share a folder with the rest.
fn path_without_rust(folder: &Path) -> Result<String> {
    fs::create_dir(folder)?;
    let path = std::env::var_os("PATH").context("PATH is not set")?;
    let programs = std::env::split_paths(&path).flat_map(fs::read_dir).flatten().flatten();
    for program in programs {
        let name = program.file_name().to_string_lossy().into_owned();
        if !["cargo", "rust", NAME].iter().any(|start| name.starts_with(start)) {
            // Fails if an earlier folder had one of that name.
            let _ = symlink(program.path(), folder.join(name));
        }
    }
    Ok(folder.display().to_string())
}

impl Machine<'_> {
    fn command(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Command {
        let mut command = command(program, args);
        command.current_dir(&self.folder).env("PATH", self.path);
        command
    }

    fn home(&self, program: impl Into<PathBuf>) -> Home {
        Home::new(program).with_env("PATH", self.path)
    }

    fn runs_something(&self) -> bool {
        let all = command("ps", &["axww", "-o", "command="]).read().expect("ps runs");
        all.contains(&*self.folder.to_string_lossy())
    }
}

fn tar(machine: &Machine<'_>, packages: &Packages) -> Result<PathBuf> {
    machine.command("tar", &["--strip-components=1", "-xzf"]).arg(&packages.archive).run()?;
    ensure!(machine.folder.join("share/man/man1/hermes-tools.1").is_file(), "no man page");
    let notices =
        fs::read_to_string(machine.folder.join("share/doc").join(NAME).join(notices::FILE))?;
    ensure!(
        notices.contains("\ntokio v1.") && notices.contains("Fabrice Bellard"),
        "a licence is missing"
    );
    Ok(machine.folder.join("bin").join(NAME))
}

fn pipx(machine: &Machine<'_>, packages: &Packages) -> Result<PathBuf> {
    let mut pipx = machine.command(setup::wheel_tools()?.join("pipx"), &["install"]);
    for name in ["HOME", "BIN_DIR", "MAN_DIR"] {
        pipx.env(format!("PIPX_{name}"), machine.folder.join(name));
    }
    pipx.arg(&packages.wheel).read()?;
    Ok(machine.folder.join("BIN_DIR").join(NAME))
}

/// uvx installs as it runs, so each command goes through it.
fn uvx(machine: &Machine<'_>, packages: &Packages) -> Result<PathBuf> {
    let (tools, script) = (setup::wheel_tools()?, machine.folder.join(NAME));
    let paths = [&tools.join("uvx"), &tools.join("python"), &machine.folder, &packages.wheel];
    let [uvx, python, cache, wheel] =
        paths.map(|path| shell_words::quote(&path.to_string_lossy()).into_owned());
    let options = format!("--quiet --offline --python {python} --cache-dir {cache}/cache");
    fs::write(&script, format!("#!/bin/sh\nexec {uvx} {options} --from {wheel} {NAME} \"$@\"\n"))?;
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755))?;
    Ok(script)
}

fn npm(machine: &Machine<'_>, packages: &Packages) -> Result<PathBuf> {
    let program = machine.folder.join("bin").join(NAME);
    let install = |files: &[PathBuf]| {
        let mut npm = machine.command("npm", &["install", "--global", "--offline", "--prefix=."]);
        npm.args(["--ignore-scripts", "--cache=cache"]).args(files).read()
    };
    install(&packages.npm[..1])?;
    let alone = machine.home(&program).run(&["--version"]);
    ensure!(alone.code == 4 && alone.stderr.contains("is not installed"), "{alone}");
    install(&packages.npm)?;
    Ok(program)
}

/// Includes each way in which the binary starts itself: as daemon, as session holder, and from the
/// daemon as script engine.
fn do_the_main_job(home: &Home, version: &str) {
    const SCRIPT: &str =
        "return [await tools.mcp_real_echo({message: 'hi'}), await page.read('css=h1')].join()";
    assert_eq!(home.run(&["--version"]).ok(), format!("{NAME} {version}\n"));
    home.set_servers(json!({"real": {"command": npm_program("mcp-server-everything")}}));
    home.run(&["daemon", "start"]).ok();
    let sum = home.run(&["mcp", "call", "real", "get-sum", "a=40", "b=2"]);
    assert_eq!((&*sum.stdout, &*sum.stderr), ("The sum of 40 and 2 is 42.\n", ""));

    let site = site(&[("/", "<a href=/next>Go on</a>"), ("/next", "<h1>Arrived</h1>")]);
    let page = home.browser(&["snapshot", &site.url("/")]).ok();
    home.browser(&["click", &ref_in(&page, "Go on")]).ok();

    home.write("job.js", SCRIPT);
    let printed = home.run(&["run", "job.js"]).ok();
    assert!(printed.starts_with("Echo: hi,") && printed.contains("Arrived"), "{printed}");
}

/// With an old Node the binary is the launcher's child, and with a new one it takes its place. An
/// argument that names a descriptor makes it a child with either.
fn check_launcher(machine: &Machine<'_>, launcher: &Path) -> Result<()> {
    const ODD: &str = "text=two words, \"$HOME\" 'é' *";
    let launcher = launcher.to_string_lossy();
    let node = setup::recent_node()?;
    let home = machine.home("/bin/sh");
    home.write("config.yaml", "{}");
    for config in ["config.yaml", "/dev/fd/7 7<config.yaml"] {
        let line = format!("exec \"$0\" \"$@\" --config {config}");
        let start = ["-c", &line, &node.to_string_lossy(), &launcher].map(String::from);
        let with = |args: &[&'static str]| -> Vec<&str> {
            start.iter().map(String::as_str).chain(args.iter().copied()).collect()
        };
        let echo = with(&["run", "-", "empty=", ODD]);
        let echoed = home.run_with_input(&echo, "return args").json();
        assert_eq!(echoed, json!({"empty": "", "text": ODD.strip_prefix("text=")}));
        let mistake = home.run(&with(&["mcp", "call", "nobody", "x"]));
        assert!(mistake.code == 3 && mistake.stderr.contains("nobody"), "{mistake}");

        // `serve` ends in order, with 0, if the signal reaches it.
        for (signal, code) in [("INT", 0), ("TERM", 0), ("KILL", -1)] {
            let mut server = home.start(&with(&["serve"]));
            server.send(&json!({"jsonrpc": "2.0", "id": 1, "method": "ping"}));
            assert_eq!(server.receive()["id"], 1);
            // The binary may answer before the launcher has told its watchdog of it.
            wait_until("the launcher is asleep", || {
                let state = command("ps", &["-o", "stat=", "-p", &server.id().to_string()]).read();
                state.is_ok_and(|state| state.trim_start().starts_with(['S', 'I']))
            });
            send_signal(server.id(), signal);
            // Its stdin is still open, so only the signal can have ended it.
            wait_until(&format!("{signal} has ended the server"), || !machine.runs_something());
            assert_eq!(server.finish().code, code, "after {signal}");
        }
    }
    Ok(())
}
