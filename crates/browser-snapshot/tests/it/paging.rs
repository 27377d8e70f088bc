use hermes_browser_snapshot::{Line, Node, Printer, Tree, paginate, tokens};
use proptest::prelude::*;

use crate::{control, seeded};

#[test]
fn the_first_page_has_the_main_content() {
    let mut nodes = vec![Node::new(0, "navigation", "")];
    nodes.extend((1..60).map(|number| control(1, "link", &format!("Chapter {number}"), number)));
    nodes.extend([Node::new(0, "main", ""), Node::text(1, "The point")]);
    let pages = paginate(&Tree::new(nodes).lines(Printer::default()), 150);
    assert!(pages.len() > 2 && pages[0].starts_with("- main\n  The point"), "{pages:?}");
}

#[test]
fn chinese_counts_for_more_tokens_than_latin() {
    assert_eq!([tokens("abcdefgh"), tokens("浏览器的页面快照")], [2, 8]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn pages_fit_the_budget_and_keep_every_character(line in "[a-z 浏]{0,1500}", budget in 100..300usize) {
        let pages = paginate(&[Line::from(line.as_str())], budget);
        prop_assert!(pages.iter().all(|page| tokens(page) <= budget));
        prop_assert_eq!(pages.concat().replace([' ', '\n'], ""), line.replace(' ', ""));
    }
}
