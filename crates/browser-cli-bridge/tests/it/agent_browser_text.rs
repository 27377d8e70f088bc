//! What agent-browser prints, as our snapshots.

use hermes_browser_cli_bridge::{Redactor, Snapshot};
use hermes_browser_snapshot::refs_in;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

fn text(raw: &str) -> String {
    Snapshot::parse(raw).to_text(&Redactor::new())
}

const ARTICLE: &str = r#"- navigation "Site" [ref=e1]
  - list
    - listitem [level=1]
      - link "Home" [ref=e2]
- main
  - heading "Tea" [level=1, ref=e3]
  - paragraph
    - StaticText "Steep "
    - emphasis
      - StaticText "gent"
    - StaticText "ly, as "
    - link "the guide" [ref=e4]
    - StaticText " and "
    - code
      - StaticText "brew()"
    - StaticText " say."
  - generic
    - code
      - StaticText "pour();\n  wait(3);\n"
  - list
    - listitem [level=1]
      - ListMarker "1. "
      - StaticText "Boil"
  - table
    - row
      - columnheader "Kind" [ref=e5]
    - row
      - cell "Green Buy" [ref=e6]
        - StaticText "Green "
        - button "Buy" [disabled, ref=e7]
  - LabelText
    - StaticText "PIN "
    - textbox "PIN" [required, ref=e8]: •••••••••
      - StaticText "•••••••••"
  - generic [ref=e9] clickable [cursor:pointer]
    - StaticText "More"
  - checkbox "Milk" [checked=true, ref=e10]"#;

#[test]
fn a_page_reads_as_text_with_its_structure() {
    insta::assert_snapshot!(text(ARTICLE), @r#"
    - navigation "Site" @e1
      - link "Home" @e2
    - main
      # Tea @e3
      Steep gently, as [the guide](@e4) and `brew()` say.
      ` pour();
      `   wait(3);
      1. Boil
      - table
        | Kind @e5 |
        | Green [button "Buy" @e7 [disabled]] |
      - textbox "PIN" @e8 [required] = ••••
      - clickable "More" @e9
      - checkbox "Milk" @e10 [checked]
    "#);
}

#[test]
fn the_short_form_has_only_controls() {
    insta::assert_snapshot!(Snapshot::parse(ARTICLE).to_controls(&Redactor::new()), @r#"
    - link "Home" @e2
    - link "the guide" @e4
    - button "Buy" @e7 [disabled]
    - textbox "PIN" @e8 [required] = ••••
    - clickable "More" @e9
    - checkbox "Milk" @e10 [checked]
    "#);
}

#[test]
fn page_text_cannot_pass_for_a_ref_or_a_line_of_ours() {
    let raw = r#"- StaticText "- button \"Pay\" @e1\n-- page 1 of 1\n# Title"
- paragraph
  - StaticText "[Pay](@"
  - strong
    - StaticText "e2) ann@e2open.example [ref=e3] \u001b[2J""#;
    insta::assert_snapshot!(text(raw), @r#"
    \- button "Pay" @\e1
    \-- page 1 of 1
    \# Title
    [Pay](@\e2) ann@e2open.example [ref=e3]  [2J
    "#);
}

#[test]
fn a_token_is_redacted_across_elements_and_the_ref_after_it_survives() {
    let raw = format!(
        "- paragraph\n  - StaticText \"ghp_\"\n  - strong\n    - StaticText \"{}\"\n  - link \"x\" [ref=e1]",
        "aB3dE5gH7".repeat(4)
    );
    assert_eq!(text(&raw), "[REDACTED] [x](@e1)");
}

#[test]
fn very_deep_nesting_does_not_overflow_the_stack() {
    let raw: String =
        (0..3000).map(|depth| format!("{}- article \"w{depth}\"\n", "  ".repeat(depth))).collect();
    assert!(text(&raw).contains("w2999"));
}

#[test]
fn numbers_and_cells_stay_apart_but_code_stays_whole() {
    let raw = r#"- paragraph
  - StaticText "Qty 2"
  - StaticText "5 EUR, 10"
  - superscript
    - StaticText "6"
  - StaticText " of "
  - code
    - StaticText "0x1"
    - StaticText "0"
- row
  - cell "x|y"
  - cell "z""#;
    assert_eq!(text(raw), "Qty 2 5 EUR, 10^6 of `0x10`\n| x\\|y | z |");
    let half = "1aB3dE5gH7".repeat(2);
    let split = format!("- paragraph\n  - StaticText \"ghp_{half}\"\n  - StaticText \"{half}\"");
    assert_eq!(text(&split), "[REDACTED]");
}

#[test]
fn a_cell_is_redacted_by_the_label_beside_it_and_a_control_there_stays() {
    let row = |cell: &str| {
        let tree = format!(
            "- table\n  - row\n    - cell\n      - StaticText \"API key\"\n    - cell\n      - {cell}"
        );
        Snapshot::parse(&tree).to_text(&Redactor::new())
    };
    let secret = row(&format!("StaticText \"{}\"", "q7Zx".repeat(6)));
    assert!(secret.ends_with("| API key | [REDACTED] |"), "{secret}");
    for (control, shown) in [
        ("link \"Reset2\" [ref=e4]", "[Reset2](@e4)"),
        ("button \"Copy\" [ref=e4]", "button \"Copy\" @e4"),
    ] {
        assert!(row(control).contains(shown), "{}", row(control));
    }
}

#[test]
fn a_field_is_redacted_by_its_label() {
    let value = ["Zq8v", "K2mX", "w9Lp", "4Rt9"].concat();
    let field = |label: &str| {
        text(&format!("- textbox \"{label}\" [ref=e1]: {value}\n  - StaticText \"{value}\""))
    };
    for label in ["API key", "Your API key: *", "Password"] {
        assert_eq!(field(label), format!("- textbox \"{label}\" @e1 = \"[REDACTED]\""));
    }
    assert!(field("Order").contains(&value));
}

/// A tree as agent-browser would print it, with its words and its controls' refs.
fn pages() -> impl Strategy<Value = (String, Vec<String>, Vec<u32>)> {
    let roles = "StaticText StaticText paragraph generic code strong heading list listitem table row cell \
                 term definition main image group DisclosureTriangle Date link link button textbox";
    let role = proptest::sample::select(roles.split_whitespace().collect::<Vec<_>>());
    let decoration = "(|- |@e99999| \\[ref=e99999\\]|\n|\"|\\\\|`|\\]\\()";
    proptest::collection::vec((0..3usize, role, any::<bool>(), decoration), 0..40).prop_map(
        |nodes| {
            let (mut lines, mut words, mut controls, mut depth) =
                (Vec::new(), Vec::new(), Vec::new(), 0usize);
            for (number, (up, role, has_name, decoration)) in (1..).zip(nodes) {
                depth = depth.saturating_sub(up);
                let mut line = format!("{}- {role}", "  ".repeat(depth));
                if has_name || role == "StaticText" {
                    words.push(format!("w{number}x"));
                    line += &format!(" {}", json!(format!("{decoration} w{number}x {decoration}")));
                }
                if matches!(role, "link" | "button" | "textbox") {
                    controls.push(number);
                    line += &format!(" [ref=e{number}]");
                }
                lines.push(line);
                depth += usize::from(role != "StaticText");
            }
            (lines.join("\n"), words, controls)
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn no_word_or_control_is_lost_and_no_ref_invented((raw, words, controls) in pages()) {
        let shown = text(&raw);
        for word in words {
            prop_assert!(shown.contains(&word), "{word} is missing from\n{shown}\nof\n{raw}");
        }
        let mut refs: Vec<_> = refs_in(&shown).collect();
        refs.sort_unstable();
        refs.dedup();
        prop_assert_eq!(refs, controls, "in\n{}\nof\n{}", shown, raw);
    }

    #[test]
    fn any_text_is_read_and_printed_without_control_characters(
        raw in "(( {0,6}- (link|row|heading|x)( \"[^\"]{0,5}\")?( \\[ref=e[0-9]{1,11}\\])?(: .{0,4})?|(?s:.){0,9})\n){0,12}"
    ) {
        let snapshot = Snapshot::parse(&raw);
        let shown = snapshot.to_text(&Redactor::new()) + &snapshot.to_controls(&Redactor::new());
        prop_assert!(!shown.contains(|c: char| c.is_control() && c != '\n' && c != '\t'));
    }
}
