use hermes_config::{Error, Loader};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{server, stdio};

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_loads_or_names_a_line_of_it(
        text in r"(mcp_servers|command|args|env|: |\n|  |- |[\[\]{},'$é]|\$\{|:-|&a |\*a|<<){0,30}"
    ) {
        if let Err(error) = Loader::new([("HOME", "/")]).parse(&text) {
            let lines = 1..=text.lines().count() + 1;
            let named = matches!(error, Error::Syntax { line, .. } if lines.contains(&line));
            prop_assert!(named, "{error}");
        }
    }

    #[test]
    fn a_quoted_argument_arrives_unchanged(word in r"[ -#%-~é密]{0,20}") {
        let entry = format!("command: x, args: ['{}']", word.replace('\'', "''"));
        prop_assert_eq!(stdio(&server(&entry)).args, [word]);
    }

    #[test]
    fn a_value_written_to_dotenv_is_read_back(value in r"[ -z\né]{0,20}", noise in "[ -!#-&(-~é]{0,20}") {
        let home = tempfile::tempdir().unwrap();
        let written = value.replace('\\', r"\\").replace('"', "\\\"");
        std::fs::write(home.path().join(".env"), format!("{noise}\nV=\"{written}\"\n")).unwrap();
        let config = Loader::new([("HERMES_HOME", home.path().to_str().unwrap())]).load().unwrap();
        prop_assert_eq!(config.var("V"), Some(value.as_str()));
    }
}
