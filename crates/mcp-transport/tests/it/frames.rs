use hermes_mcp_transport::{Decoder, Incoming, Limits, Message};
use proptest::prelude::*;
use serde_json::{Value, json};

/// What `bytes` hold besides noise, in short: `[id, result]`, `[id, "error", message]` or `[id, "unreadable"]`.
fn decode_in(bytes: &[u8], chunk: usize, limits: Limits) -> Value {
    let mut found = Vec::new();
    let mut note = |incoming| match incoming {
        Incoming::Message(Message::Response { id, outcome: Ok(result) }) => {
            found.push(json!([id, result]))
        }
        Incoming::Message(Message::Response { id, outcome: Err(error) }) => {
            found.push(json!([id, "error", error.message]))
        }
        Incoming::Message(
            Message::Request { method, .. } | Message::Notification { method, .. },
        ) => found.push(json!(method)),
        Incoming::Unreadable { id, .. } => found.push(json!([id, "unreadable"])),
        _ => {}
    };
    let mut decoder = Decoder::new(limits);
    bytes.chunks(chunk).for_each(|chunk| decoder.push(chunk, &mut note));
    decoder.finish(&mut note);
    found.into()
}

#[track_caller]
fn expect(bytes: impl AsRef<[u8]>, expected: Value) {
    for chunk in [1, 7, usize::MAX] {
        assert_eq!(
            decode_in(bytes.as_ref(), chunk, Limits::default()),
            expected,
            "in chunks of {chunk}"
        );
    }
}

const ONE: &str = r#"{"jsonrpc":"2.0","id":1,"result":"a"}"#;

#[test]
fn a_message_is_found_among_noise() {
    for (before, after) in [
        ("\u{feff}", "\r\n"),
        ("v1 ready\n\n{\"level\":30,\"id\":1,\"error\":\"x\"}\n", "\n"),
        ("working... [1/2] {half ", " done\n"),
        ("\x1b[32m", "\x1b[0m"),
        ("Config: {\n  a: 'it\"s'\n", "\n"),
        ("Content-Length: 37\r\n\r\n", ""),
        ("{\"log\":{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":\"inner\"}}\n", "\n"),
    ] {
        expect(format!("{before}{ONE}{after}"), json!([[1, "a"]]));
    }
}

#[test]
fn framing_may_be_loose() {
    expect(
        format!("{ONE}{ONE}\n[{ONE}, {ONE}]\n"),
        json!([[1, "a"], [1, "a"], [1, "a"], [1, "a"]]),
    );
    expect(
        "{\n  \"id\": 1,\n\n  \"result\": {\n    \"a\": \"}\"\n  }\n}\n",
        json!([[1, {"a": "}"}]]),
    );
}

#[test]
fn broken_text_and_loose_json_are_repaired() {
    let reply = |result: &[u8]| [br#"{"jsonrpc":"2.0","id":1,"result":"#, result, b"}\n"].concat();
    expect(
        reply(br#""\ud83d \ude00 \ud83d\ude00 \\ud83d""#),
        json!([[1, "\u{fffd} \u{fffd} 😀 \\ud83d"]]),
    );
    expect(reply(b"\"caf\xe9\ttab\nline\""), json!([[1, "caf\u{fffd}\ttab\nline"]]));
    expect(
        reply(br#"[NaN,-Infinity,-1,"NaN C:\dir",]"#),
        json!([[1, [null, null, -1, "NaN C:\\dir"]]]),
    );
    expect(r#"{"id":1,"result":2,"error":null}"#, json!([[1, 2]]));
    expect(r#"{"id":1,"result":null,"error":"no"}"#, json!([[1, "error", "no"]]));
}

#[test]
fn what_cannot_be_repaired_names_its_request() {
    expect(
        format!("{{\"jsonrpc\":\"2.0\",\"id\":7,\"result\":{{\"a\":\"cut\n{ONE}\n"),
        json!([[7, "unreadable"], [1, "a"]]),
    );
    expect(r#"{"result":{"id":3 oops},"jsonrpc":"2.0","id":7}"#, json!([[7, "unreadable"]]));
    expect("{'jsonrpc': '2.0', 'id': 7, 'result': None}", json!([[7, "unreadable"]]));
    expect(r#"{"jsonrpc":"2.0","id":7}"#, json!([[7, "unreadable"]]));
}

#[test]
fn past_a_limit_one_message_is_refused_and_the_next_is_read() {
    let nested = |depth| {
        format!("{{\"id\":7,\"result\":{}{}}}\n{ONE}\n", "[".repeat(depth), "]".repeat(depth))
    };
    assert_eq!(
        decode_in(nested(200).as_bytes(), 64, Limits::default())[0][1].to_string().len(),
        400
    );
    expect(nested(100_000), json!([[7, "unreadable"], [1, "a"]]));

    let (small, long) = (Limits::default().with_max_bytes(100), "x".repeat(500));
    let id_first = format!("{{\"id\":7,\"result\":\"{long}\"}}\n{ONE}\n");
    assert_eq!(decode_in(id_first.as_bytes(), 64, small), json!([[7, "unreadable"], [1, "a"]]));
    let id_last = format!("{{\"result\":\"{long}\",\"id\":7}}\n{ONE}\n");
    assert_eq!(
        decode_in(id_last.as_bytes(), 64, small),
        json!([[null, "unreadable"], [7, "unreadable"], [1, "a"]])
    );
}

#[test]
fn an_unfinished_document_takes_no_room_from_the_next_message() {
    let (small, long) = (Limits::default().with_max_bytes(100), "x".repeat(70));
    for chunk in [1, usize::MAX] {
        let cut = format!("{{\"id\":7,\"result\":\"{long}\n{ONE}\n");
        assert_eq!(decode_in(cut.as_bytes(), chunk, small), json!([[7, "unreadable"], [1, "a"]]));
        let too_long = format!("{{\"id\":7,\"result\":[\n\"{long}\",\n\"{long}\"]}}\n{ONE}\n");
        assert_eq!(
            decode_in(too_long.as_bytes(), chunk, small),
            json!([[7, "unreadable"], [1, "a"]])
        );
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_text_survives_any_chunking(texts in prop::collection::vec(".{0,20}", 1..4), pretty: bool, chunk in 1..50_usize) {
        let message = |text| json!({"jsonrpc": "2.0", "id": 1, "result": text});
        let lines: String = texts.iter().map(message).map(|message| if pretty { format!("{message:#}\n") } else { format!("{message}\n") }).collect();
        prop_assert_eq!(decode_in(lines.as_bytes(), chunk, Limits::default()), texts.iter().map(|text| json!([1, text])).collect::<Value>());
    }

    #[test]
    fn no_noise_hides_the_next_line(noise in "[\\]\\[{}\"\\\\:,a1 \n]{0,60}", chunk in 1..50_usize) {
        let found = decode_in(format!("{noise}\n{ONE}\n").as_bytes(), chunk, Limits::default());
        prop_assert_eq!(found.as_array().unwrap().last(), Some(&json!([1, "a"])));
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn the_strict_decoder_takes_json_and_nothing_else(
        value in r#"(NaN|-|1|e|null|"a"|"\\ud800"|"\t"|\[|\]|,| ){1,4}"#,
        chunk in 1..40_usize,
    ) {
        let line = format!("{{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"m\",\"params\":{{\"x\":{value}}}}}\n");
        let (mut decoder, mut found) = (Decoder::new(Limits::default().without_repairs()), Vec::new());
        line.as_bytes().chunks(chunk).for_each(|chunk| decoder.push(chunk, &mut |it| found.push(it)));
        match (serde_json::from_str::<Value>(&line), &found[..]) {
            (Ok(sent), [Incoming::Message(Message::Request { params, .. })]) => prop_assert_eq!(params, &sent["params"]),
            (Err(_), [Incoming::Unreadable { .. }]) => {}
            other => prop_assert!(false, "{:?}", other),
        }
    }
}
