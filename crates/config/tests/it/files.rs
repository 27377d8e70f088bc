use std::fs;

use hermes_config::{Error, Loader};
use tempfile::TempDir;

use crate::stdio;

fn home(files: &[(&str, &[u8])]) -> (TempDir, Loader) {
    let home = TempDir::new().unwrap();
    for (name, bytes) in files {
        let path = home.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    let path = home.path().to_str().unwrap();
    let managed = format!("{path}/managed");
    let env =
        [("HERMES_HOME", path), ("HERMES_MANAGED_DIR", &managed), ("A", "shell"), ("B", "shell")];
    let loader = Loader::new(env).with_current_dir(path);
    (home, loader)
}

#[test]
fn no_file_is_required_unless_it_is_named() {
    let (home, loader) = home(&[]);
    let config = loader.clone().load().unwrap();
    assert!(config.servers().is_empty() && config.warnings().is_empty());
    assert_eq!(config.state_dir(), home.path().join("hermes-tools"));
    assert!(matches!(loader.with_file("other.yaml").load(), Err(Error::Read { .. })));
}

#[test]
fn encodings_and_line_ends_make_no_difference() {
    let encodings: [fn(&str) -> Vec<u8>; 6] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| [b"# caf\xe9\n", text.as_bytes()].concat(),
    ];
    for encode in encodings {
        let yaml = encode("mcp_servers:\n  s:\n    command: x\n    args: [café, '${WHO}']\n");
        let (_home, loader) =
            home(&[("config.yaml", &yaml), (".env", &encode("WHO=Müller\nC=d\n"))]);
        assert_eq!(
            stdio(loader.load().unwrap().servers()[0].config().unwrap()).args,
            ["café", "Müller"]
        );
    }
}

#[test]
fn dotenv_values_are_kept_whole() {
    let text = "# note\nexport A = one # note\nHASH=a#b\nNONE=\nDOLLAR=pa$word\nnonsense\n\
        TWO=\"a\\n\\\"b\"\nRAW='a\\n${A}${GONE}' # note\nLONG=\"a\nb\"\nOPEN='a\nX_KEY=ab\u{200b}c\n";
    let (_home, loader) = home(&[(".env", text.as_bytes())]);
    let config = loader.load().unwrap();
    let values = ["A", "B", "HASH", "NONE", "DOLLAR", "TWO", "RAW", "LONG", "X_KEY"]
        .map(|name| config.var(name).unwrap());
    assert_eq!(
        values,
        ["one", "shell", "a#b", "", "pa$word", "a\n\"b", "a\\n${A}${GONE}", "a\nb", "ab\u{200b}c"]
    );
    let warnings: Vec<_> =
        config.warnings().iter().map(|text| text.split_once(".env, ").unwrap().1).collect();
    assert_eq!(
        warnings,
        [
            "line 6: skipped, since it is not NAME=value",
            "line 11: skipped, since its quote is never closed",
            "line 12: X_KEY holds characters that are not ASCII; they are kept",
        ]
    );
}

#[test]
fn a_value_that_cannot_be_decoded_names_its_line() {
    let yaml = b"# caf\xe9\nmcp_servers:\n  s:\n    command: caf\xe9\n";
    for (name, bytes, at) in [("config.yaml", &yaml[..], 4), (".env", b"A=1\nB=caf\xe9\n", 2)] {
        let (_home, loader) = home(&[(name, bytes)]);
        let error = loader.load().unwrap_err();
        assert!(matches!(error, Error::Encoding { line, .. } if line == at), "{error}");
    }
}

#[test]
fn profiles_have_their_own_files() {
    let (home, loader) = home(&[
        (".env", b"A=root\nB=root"),
        ("active_profile", b"work\n"),
        ("profiles/work/.env", b"A=work"),
        ("profiles/play/.env", b"A=play"),
    ]);
    let read = |loader: Loader| {
        let config = loader.load().unwrap();
        assert_eq!(config.root_home(), home.path());
        format!("{} {}", config.var("A").unwrap(), config.var("B").unwrap_or("unset"))
    };
    assert_eq!(read(loader.clone()), "work shell");
    assert_eq!(read(loader.clone().with_profile("play")), "play shell");
    assert_eq!(read(loader.clone().with_profile("default")), "root root");
    let inside = home.path().join("profiles/play");
    assert_eq!(read(Loader::new([("HERMES_HOME", inside.to_str().unwrap())])), "play unset");
    let error = loader.with_profile("..").load().unwrap_err();
    assert_eq!(error.hint(), "choose one of: default, play, work");
}

#[test]
fn managed_files_win_leaf_by_leaf() {
    let (_home, loader) = home(&[
        ("config.yaml", b"browser: {a: user, b: user}"),
        (".env", b"A=user"),
        ("managed/config.yaml", b"browser: {a: '${A}'}"),
        ("managed/.env", b"A=admin"),
    ]);
    let config = loader.load().unwrap();
    assert_eq!(
        ["a", "b"].map(|key| config.section("browser").text(key).unwrap()),
        ["admin", "user"]
    );
}

#[test]
fn a_syntax_error_names_file_and_line() {
    let (home, loader) = home(&[("config.yaml", b"a: 1\nb:\n  c: d: e\n")]);
    let place = format!("{}, line 3: ", home.path().join("config.yaml").display());
    assert!(loader.load().unwrap_err().to_string().starts_with(&place));
}

#[test]
fn files_that_would_fill_the_memory_are_refused() {
    let doubling: String =
        (1..60).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    let deep = format!("a: {}{}", "[".repeat(10_000), "]".repeat(10_000));
    for yaml in [format!("a0: &a0 x\n{doubling}"), deep, "a: &a [*a]".into()] {
        let (_home, loader) = home(&[("config.yaml", yaml.as_bytes())]);
        assert!(matches!(loader.load(), Err(Error::Syntax { .. })));
    }
}
