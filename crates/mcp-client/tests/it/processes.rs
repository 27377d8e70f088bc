use std::os::unix::fs::PermissionsExt;

use hermes_mcp_client::Redactor;
use hermes_testkit::is_alive;

use crate::*;

#[tokio::test]
async fn a_child_sees_only_harmless_and_given_variables() {
    let variables =
        [("PATH", "/bin"), ("XDG_CACHE_HOME", "/c"), ("LANG", "C"), ("OPENAI_API_KEY", "private")];
    let command = Command::new(Fixture::program()).inheriting(variables).with_env("GIVEN", "1");
    let seen = call_in(&Client::new(Server::stdio("s", command)), "env", json!({}), &context())
        .await
        .unwrap();
    let own_folder = Fixture::program().rsplit_once('/').unwrap().0;
    let expected = json!({"PATH": format!("{own_folder}:/bin"), "XDG_CACHE_HOME": "/c", "LANG": "C", "GIVEN": "1"});
    assert_eq!(serde_json::from_str::<Value>(&seen).unwrap(), expected);
}

#[tokio::test]
async fn node_programs_are_looked_for_beyond_the_path() {
    let home = tempfile::tempdir().unwrap();
    let start = |program: &str| {
        let command = Command::new(program)
            .with_env("PATH", "/nonexistent")
            .with_env("HOME", home.path().to_str().unwrap());
        Client::new(
            Server::stdio("files", command.with_node_folder(home.path().join("node/bin")))
                .with_config_key("mcp_servers.files"),
        )
    };
    let error = echo(&start("npx")).await.unwrap_err();
    assert_eq!(error.to_string(), "cannot start MCP server 'files': missing executable 'npx'");
    assert_eq!(
        error.hint(),
        Some(
            "install Node.js and put it on PATH, or give mcp_servers.files.command an absolute path"
        )
    );

    for (folder, name) in [("node/bin", "npx"), (".local/bin", "node"), (".local/bin", "other")] {
        std::fs::create_dir_all(home.path().join(folder)).unwrap();
        std::os::unix::fs::symlink(Fixture::program(), home.path().join(folder).join(name))
            .unwrap();
    }
    for program in ["npx", "node", "~/.local/bin/other"] {
        assert_eq!(echo(&start(program)).await.unwrap(), "hi");
    }
    assert_fails(echo(&start("other")).await, ErrorKind::Connection, "missing executable");
    std::fs::write(home.path().join("plain"), "").unwrap();
    std::fs::set_permissions(home.path().join("plain"), PermissionsExt::from_mode(0o644)).unwrap();
    assert_fails(echo(&start("~/plain")).await, ErrorKind::Connection, "Permission denied");
}

#[tokio::test]
async fn last_words_are_shown_without_secrets() {
    let (redactor, secret) = (Redactor::new(), ["q7Lm", "2Xw9", "Rt4V"].concat());
    redactor.add_secret(&secret);
    let steps = json!([{"stderr": "noise\n", "times": 100_000}, {"stderr": format!("fatal: {secret} was refused")}, {"exit": 3}]);
    let fixture = Fixture::legacy().on("start", steps);
    let client = Client::new(server(&fixture).with_redactor(redactor));
    assert_fails(
        echo(&client).await,
        ErrorKind::Connection,
        "noise\n    fatal: [REDACTED] was refused",
    );
}

#[tokio::test]
async fn nothing_outlives_the_shutdown() {
    for at_eof in [json!([]), json!([{"sleep": 100_000}])] {
        let fixture = Fixture::legacy().on("start", json!(["spawn"])).on("eof", at_eof);
        let client = client(&fixture);
        echo(&client).await.unwrap();
        client.shutdown().await;
        assert!(!is_alive(fixture.pids("start")[0]));
        eventually("the grandchild is dead", || !is_alive(fixture.pids("spawn")[0])).await;
        assert_fails(echo(&client).await, ErrorKind::Connection, "shut down");
    }
}

#[tokio::test]
async fn a_death_is_noticed_although_a_grandchild_holds_the_pipes() {
    let fixture = Fixture::legacy().on("tools/call", json!(["spawn", {"exit": 9}]));
    assert_fails(echo(&client(&fixture)).await, ErrorKind::OutcomeUnknown, "status 9");
}
