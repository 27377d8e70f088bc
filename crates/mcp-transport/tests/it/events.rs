use hermes_mcp_transport::{EventDecoder, Limits};
use proptest::prelude::*;

/// Each event as `name=data`, or `name cut`.
fn decode(stream: &str, chunk: usize, limits: Limits) -> Vec<String> {
    let (mut decoder, mut found) = (EventDecoder::new(limits), Vec::new());
    for chunk in stream.as_bytes().chunks(chunk) {
        decoder.push(chunk, &mut |event| {
            found.push(if event.is_cut {
                format!("{} cut", event.name)
            } else {
                format!("{}={}", event.name, String::from_utf8_lossy(&event.data))
            });
        });
    }
    found
}

#[test]
fn fields_are_read_as_the_standard_says() {
    let stream = "\u{feff}data:a\n: comment\ndata:  b\nother: x\n\nevent: lost\n\ndata\n\nevent: endpoint\ndata: /x:y\n\ndata: unfinished\n";
    assert_eq!(
        decode(stream, 1, Limits::default()),
        ["message=a\n b", "message=", "endpoint=/x:y"]
    );
}

#[test]
fn an_oversized_event_is_cut_and_the_next_is_read() {
    let stream = format!("data: {}\ndata: more\n\ndata: next\n\n", "x".repeat(500));
    assert_eq!(
        decode(&stream, 16, Limits::default().with_max_bytes(100)),
        ["message cut", "message=next"]
    );
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn line_ends_and_chunking_change_nothing(
        events in prop::collection::vec(prop::collection::vec("[^\r\n]{0,10}", 1..3), 1..4),
        end in prop::sample::select(vec!["\n", "\r", "\r\n"]),
        chunk in 1..20_usize,
    ) {
        let stream: String = events.iter().map(|lines| lines.iter().map(|line| format!("data: {line}{end}")).collect::<String>() + end).collect();
        let expected: Vec<_> = events.iter().map(|lines| format!("message={}", lines.join("\n"))).collect();
        prop_assert_eq!(decode(&stream, chunk, Limits::default()), expected);
    }
}
