//! Trees in, text out.

mod paging;
mod printing;
mod secrets;

use hermes_browser_snapshot::{Node, Tree};
use proptest::prelude::ProptestConfig;
use proptest::test_runner::RngSeed;

fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() }
}

fn control(depth: u32, role: &str, name: &str, reference: u32) -> Node {
    let mut node = Node::new(depth, role, name);
    (node.reference, node.is_control) = (Some(reference), true);
    node
}

/// A page with a heading, a sentence with a link, and a checkbox in the given state.
fn article(state: &str) -> Tree {
    let mut milk = control(1, "checkbox", "Milk", 2);
    milk.states.push(state.into());
    Tree::new(vec![
        Node::new(0, "main", ""),
        Node::new(1, "heading", "Tea"),
        Node::new(1, "block", ""),
        Node::text(2, "Steep gently, as "),
        control(2, "link", "the guide", 1),
        Node::text(2, " says."),
        milk,
    ])
}
