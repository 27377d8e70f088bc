//! What an edit changes, and what it leaves.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use hermes_config::{Config, Draft, Error, Loader};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

/// A configuration that was loaded before its file got `content`, as when another edit came between.
fn home(content: impl AsRef<[u8]>) -> (TempDir, Config) {
    let folder = TempDir::new().unwrap();
    let config = load(&folder);
    fs::write(config.path(), content).unwrap();
    (folder, config)
}

fn load(folder: &TempDir) -> Config {
    Loader::new([("HERMES_HOME", folder.path().to_str().unwrap())]).load().unwrap()
}

fn add(config: &Config) -> Result<(), Error> {
    config.add_servers(&[Draft::stdio("new", "x", &[], &[])], true).map(drop)
}

fn text(config: &Config) -> String {
    fs::read_to_string(config.path()).unwrap()
}

#[test]
fn adding_only_inserts_and_removing_takes_it_back() {
    // `§` is where the entry belongs.
    let (block, flow) = ("  new:\n    command: x\n", r#""new": {"command": "x"}"#);
    for (layout, inserted) in [
        ("# é\nmcp_servers:  # ours\n  a: {command: y} # a\n§\n# next\nb: 1\n", block),
        ("mcp_servers:\n  a:\n    args:\n    - y\n    env:\n    # cwd: z\n§...\n", block),
        ("mcp_servers:\n  a:\n    command: |\n      y\n§\nb: 1\n", block),
        ("\u{feff}base: &b {command: y}\nmcp_servers:\n  'a': *b\n§", block),
        ("mcpServers:\r\n    a: [\r\n  ]\r\n§b: 1", "    new:\r\n        command: x\r\n"),
        ("mcp_servers: {a: {command: y}§} # z\n", &format!(", {flow}")),
        ("{\n  \"servers\": {\n    \"a\": {}§\n  }\n}", &format!(",\n    {flow}")),
    ] {
        let (_folder, config) = home(layout.replace('§', ""));
        add(&config).unwrap_or_else(|error| panic!("{error}: {layout}"));
        assert_eq!(text(&config), layout.replace('§', inserted));
        assert_eq!(config.remove_server("new"), Ok(true));
        assert_eq!(text(&config), layout.replace('§', ""));
    }
}

#[test]
fn a_missing_or_empty_section_is_started() {
    let entry = "  new:\n    command: x\n";
    for (before, after) in [
        ("", "mcp_servers:\n§"),
        ("# only this", "# only this\nmcp_servers:\n§"),
        ("a: 1", "a: 1\nmcp_servers:\n§"),
        ("mcp_servers:\nb: 1\n", "mcp_servers:\n§b: 1\n"),
        ("mcp_servers: {} # none\n", "mcp_servers: # none\n§"),
        ("mcp_servers: null", "mcp_servers:\n§"),
        ("mcp_servers: []\n", "mcp_servers:\n§"),
        ("{}\n", "{\"mcp_servers\": {\"new\": {\"command\": \"x\"}}}\n"),
        ("mcp_servers:\n  new:\n    url: z\nb: 1\n", "mcp_servers:\n§b: 1\n"),
    ] {
        let (_folder, config) = home(before);
        add(&config).unwrap_or_else(|error| panic!("{error}: {before}"));
        assert_eq!(text(&config), after.replace('§', entry));
    }
}

#[test]
fn removing_leaves_a_valid_section() {
    for (before, after) in [
        ("mcp_servers: # c\n  a: 1\n  a: 2\nb: 1\n", "mcp_servers: {} # c\nb: 1\n"),
        ("mcp_servers: {a: 1, b: 2}", "mcp_servers: { b: 2}"),
        ("mcp_servers: {\n  b: 2, # b\n  a: 1\n  }", "mcp_servers: {\n  b: 2 # b\n  }"),
    ] {
        let (_folder, config) = home(before);
        assert_eq!((config.remove_server("a"), text(&config).as_str()), (Ok(true), after));
    }
}

#[test]
fn a_file_that_cannot_be_edited_safely_stays() {
    for before in [
        "mcp_servers: [",
        "mcp_servers:\n  new: &n {command: y}\n  copy: *n\n",
        "mcp_servers: &all\n  new: {command: y}\ncopy: *all\n",
        "mcp_servers:\n- {name: new, command: y}\n",
    ] {
        let (_folder, config) = home(before);
        assert!(add(&config).is_err() && config.remove_server("new").is_err(), "{before}");
        assert_eq!(text(&config), before);
    }
}

#[test]
fn the_encoding_the_mode_and_a_link_stay() {
    let utf16 =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for encode in [utf16 as fn(&str) -> Vec<u8>, |text| format!("\u{feff}{text}").into()] {
        let (folder, config) = home(encode("# café crème\n"));
        let real = folder.path().join("real.yaml");
        fs::rename(config.path(), &real).unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        symlink("real.yaml", config.path()).unwrap();
        add(&config).unwrap();
        assert_eq!(
            fs::read(&real).unwrap(),
            encode("# café crème\nmcp_servers:\n  new:\n    command: x\n")
        );
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
        assert!(config.path().is_symlink());
        assert_eq!(folder.path().read_dir().unwrap().count(), 2);
    }
}

#[test]
fn bytes_that_cannot_be_decoded_are_not_written_over() {
    let before = b"a: 1\n# caf\xe9\n";
    let (_folder, config) = home(before);
    assert!(add(&config).unwrap_err().to_string().contains("line 2"));
    assert_eq!(fs::read(config.path()).unwrap(), before);
}

#[test]
fn what_yaml_1_1_would_mistype_is_quoted() {
    let args = ["yes", "010", "1:30", "2024-01-02", "~", "-y", "a b", "plain"].map(String::from);
    assert_eq!(
        Draft::stdio("no", "x", &args, &[]).to_yaml(),
        "\"no\":\n  command: x\n  args: [\"yes\", \"010\", \"1:30\", \"2024-01-02\", \"~\", \"-y\", \"a b\", plain]\n"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_comes_back(name in "[^$]{1,9}", args in prop::collection::vec("[^$]{0,12}", 0..4), is_flow: bool) {
        let (folder, config) = home(if is_flow { "{}" } else { "" });
        config.add_servers(&[Draft::stdio(&name, "x", &args, &[])], false).unwrap();
        let saved = load(&folder);
        prop_assert_eq!(crate::stdio(saved.server(&name).unwrap().config().unwrap()).args, args);
    }

    #[test]
    fn an_edit_succeeds_or_changes_nothing(before in "(mcp_servers:|new:|a:|\n|\r\n|  | |\\{|\\}|,|# é|- |\\||&a |\\*a|\\? |---){0,12}") {
        let (folder, config) = home(&before);
        match add(&config) {
            Ok(()) => prop_assert!(load(&folder).server("new").is_some()),
            Err(_) => prop_assert_eq!(text(&config), before),
        }
    }
}
