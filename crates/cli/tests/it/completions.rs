//! Completion in the real shells, and the help of every command.

use std::path::Path;

use hermes_testkit::{Fixture, Home};
use serde_json::json;

const BINARY: &str = env!("CARGO_BIN_EXE_hermes-tools");

/// Each prints what its shell offers for `$LINE`, one candidate a line.
const BASH: &str = r#"eval "$(hermes-tools completions bash)"
COMP_LINE=$LINE COMP_POINT=${#LINE} _hermes_tools; printf '%s\n' "${COMPREPLY[@]}""#;
const FISH: &str = "hermes-tools completions fish | source; complete -C $LINE";
/// zsh completes only on a terminal.
const ZSH: &str = r#"zmodload zsh/zpty; zpty shell zsh -f
zpty -w shell 'autoload compinit; compinit -uD; source <(hermes-tools completions zsh)'
zpty -w shell 'compadd() { print -l -- $candidates >offered; print FINI""SHED }; _files() { compadd }'
zpty -wn shell $LINE$'\t'; zpty -r shell seen '*FINISHED*'; zpty -d shell; cat offered"#;

#[test]
fn each_shell_completes_commands_servers_and_tools_without_starting_a_server() {
    let folder = Path::new(BINARY).parent().unwrap().display();
    let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
    let (home, fixture) = (Home::new(BINARY).with_env("PATH", &path), Fixture::legacy());
    home.set_servers(json!({"files": fixture.entry()}));
    home.write("other.json", json!({"mcpServers": {"theirs": {"command": "x"}}}).to_string());
    home.run(&["mcp", "tools", "files"]).ok();
    for (shell, script) in [("bash", BASH), ("zsh", ZSH), ("fish", FISH)] {
        for (line, expected) in [
            ("mcp log", "login logout"),
            ("mcp call ", "files"),
            ("mcp call --timeout 5s files ec", "echo"),
            ("tools call mcp_files_ec", "mcp_files_echo"),
            ("--config other.json mcp remove ", "theirs"),
            ("tools list --format ge", "gemini"),
            ("mcp import --dr", "--dry-run"),
        ] {
            let mut command = home.other_command(shell);
            let output =
                command.args(["-c", script]).env("LINE", format!("hermes-tools {line}")).output();
            let output = output.unwrap_or_else(|cause| panic!("{cause}: install {shell}"));
            let offered = String::from_utf8_lossy(&output.stdout);
            let offered = offered.split_whitespace().collect::<Vec<_>>().join(" ");
            assert_eq!(offered, expected, "{shell}: {line}: {output:?}");
        }
    }
    assert_eq!(fixture.pids("start").len(), 1);
}

#[test]
fn every_help_fits_a_screen_and_has_an_example() {
    const SCREEN: (usize, usize) = (55, 120);
    let home = Home::new(BINARY);
    let (mut commands, mut seen) = (vec![String::new()], 0);
    while let Some(command) = commands.pop() {
        let words: Vec<_> = command.split_whitespace().chain(["--help"]).collect();
        let help = home.run(&words).ok();
        let widest = help.lines().map(|line| line.chars().count()).max().unwrap();
        assert!(help.lines().count() <= SCREEN.0 && widest <= SCREEN.1, "{help}");
        let examples = help.split_once("\nExample").map_or("", |(_, rest)| rest);
        assert!(examples.contains(&format!("hermes-tools{command}")), "{help}");
        let listed = help.split("\n\n").filter_map(|part| part.strip_prefix("Commands:\n"));
        let names = listed.flat_map(str::lines).filter_map(|line| line.split_whitespace().next());
        commands
            .extend(names.filter(|name| *name != "help").map(|name| format!("{command} {name}")));
        seen += 1;
    }
    assert!(seen > 45, "only {seen} commands were found");
}
