use hermes_browser_snapshot::{Changes, Node, Printer, Tree, diff, join, marks, paginate, refs_in};
use proptest::prelude::*;

use crate::{article, control, seeded};

#[test]
fn a_search_crosses_links_and_lines_and_never_sees_our_marks() {
    let page = article("checked");
    let found = page.find(Printer::default(), "AS THE guide says");
    assert_eq!(join(&found.lines), "-- in main > Tea\nSteep gently, as [the guide](@e1) says.");
    assert_eq!(page.find(Printer::default(), "says. milk").count, 2);
    for ours in ["checked", "checkbox", "@e1", "main", "# Tea", "]("] {
        assert_eq!(page.find(Printer::default(), ours).count, 0, "{ours}");
    }
}

#[test]
fn a_difference_has_only_what_changed() {
    let [before, after] = ["checked", "unchecked"].map(article);
    let [old, new] = [&before, &after].map(|tree| tree.lines(Printer::default()));
    insta::assert_snapshot!(join(&diff(&old, &new)), @r#"
    -- removed
    - checkbox "Milk" @e2 [checked]
    -- added
    - checkbox "Milk" @e2 [unchecked]
    "#);
    assert!(diff(&old, &old).is_empty());
    let changes = Changes::between(before, after, Some(2), Printer::default());
    assert_eq!(changes.to_string(), "-- added\n- checkbox \"Milk\" @e2 [unchecked]");
}

#[test]
fn changes_are_a_few_lines_and_never_show_a_dead_ref() {
    let buttons = |name: &str, first: u32| {
        Tree::new((first..first + 40).map(|number| control(0, "button", name, number)).collect())
    };
    let changes = Changes::between(buttons("Old", 1), buttons("New", 41), None, Printer::default());
    assert!(changes.more && changes.added.len() + changes.removed.len() <= 20);
    assert!(refs_in(&changes.to_string()).all(|number| number > 40), "{changes}");
}

#[test]
fn styling_is_printed_so_that_numbers_stay_apart() {
    use marks::{END_RAISE, LOWER, RAISE, STRIKE};
    let text =
        format!("{STRIKE}$25{STRIKE} $19{RAISE}99{END_RAISE}, x{RAISE}2{END_RAISE}y, 10{LOWER}2");
    let page = Tree::new(vec![Node::text(0, &text)]);
    assert_eq!(join(&page.lines(Printer::default())), "~~$25~~ $19^99, x^(2)y, 10_2");
    assert_eq!(page.find(Printer::default(), "1999").count, 0);
}

/// A page, with its words and its controls' refs.
fn pages() -> impl Strategy<Value = (Tree, Vec<String>, Vec<u32>)> {
    let roles = ",,block,code,heading,list,listitem,table,row,cell,term,definition,main,image,group,\
                 frame,summary,clickable,link,link,button,textbox";
    let role = proptest::sample::select(roles.split(',').collect::<Vec<_>>());
    let decoration = "(|- |@e99999|\n|\"|\\\\|`|\\]\\(|\u{1b}|\u{fdd0}|\u{fdd2})";
    proptest::collection::vec((0..3u32, role, any::<bool>(), decoration), 0..40).prop_map(|parts| {
        let (mut nodes, mut words, mut controls, mut depth) =
            (Vec::new(), Vec::new(), Vec::new(), 0u32);
        for (number, (up, role, has_name, decoration)) in (1..).zip(parts) {
            depth = depth.saturating_sub(up);
            let word = (has_name || role.is_empty()).then(|| format!("w{number}x"));
            let name = word
                .as_ref()
                .map(|word| format!("{decoration} {word} {decoration}"))
                .unwrap_or_default();
            let is_control =
                matches!(role, "link" | "button" | "textbox" | "summary" | "clickable");
            nodes.push(if is_control {
                control(depth, role, &name, number)
            } else {
                Node::new(depth, role, &name)
            });
            controls.extend(is_control.then_some(number));
            words.extend(word);
            depth += u32::from(!role.is_empty());
        }
        (Tree::new(nodes), words, controls)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, ..seeded() })]

    #[test]
    fn no_word_or_control_is_lost_and_no_ref_invented((page, words, controls) in pages(), budget in 0..200usize) {
        let shown = paginate(&page.lines(Printer::default()), budget).join("\n");
        for word in words {
            prop_assert!(shown.contains(&word), "{word} is missing from\n{shown}");
        }
        let mut refs: Vec<_> = refs_in(&shown).collect();
        refs.sort_unstable();
        refs.dedup();
        prop_assert_eq!(refs, controls, "in\n{}", shown);
        prop_assert!(!shown.contains(|c: char| c.is_control() && c != '\n' && c != '\t'));
    }

    #[test]
    fn a_tree_crosses_a_socket_unchanged((page, ..) in pages()) {
        let copy: Tree = serde_json::from_str(&serde_json::to_string(&page).unwrap()).unwrap();
        prop_assert_eq!(format!("{copy:?}"), format!("{page:?}"));
    }
}
