//! `--trace`

use hermes_testkit::Fixture;

use crate::process::each_way;
use crate::redaction::planted;

#[test]
fn each_message_is_shown_with_its_time_and_direction_and_no_secret() {
    let key = planted("shop");
    each_way(Fixture::legacy, |home, _| {
        home.write(".env", format!("SHOP_API_KEY={key}\n"));
        let call = ["mcp", "call", "s", "echo", &format!("text=hello {key}")];
        // First untraced, so that the daemon's server is older than the command that traces it.
        assert_eq!(home.run(&call).stderr, "");

        let run = home.run(&[&call[..], &["--trace", "-q"]].concat());
        assert!(!run.stderr.contains(&key), "{run}");
        let lines = run.stderr.lines().filter(|line| line.contains("hello"));
        let directions: Vec<_> = lines
            .map(|line| {
                let words: Vec<_> = line.split(' ').collect();
                assert!(
                    words[0] == "trace:" && humantime::parse_rfc3339(words[1]).is_ok(),
                    "{line}"
                );
                words[2]
            })
            .collect();
        assert_eq!(directions, ["sent", "received"], "{run}");
        assert_eq!(run.ok(), format!("hello {key}\n"));

        assert_eq!(home.run(&call).stderr, "");
    });
}
