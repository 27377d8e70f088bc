//! How a stream is cut into chunks changes no message, and nothing spoils the next line's.

#![no_main]

use hermes_mcp_transport::{Decoder, Incoming, Limits};

const NEXT: &[u8] = b"\n{\"jsonrpc\":\"2.0\",\"id\":7,\"result\":{}}\n";

fn messages(bytes: &[u8], chunk: usize) -> Vec<Incoming> {
    let (mut decoder, mut found) =
        (Decoder::new(Limits::default().with_max_bytes(512)), Vec::new());
    bytes.chunks(chunk).for_each(|chunk| decoder.push(chunk, &mut |incoming| found.push(incoming)));
    decoder.finish(&mut |incoming| found.push(incoming));
    found.retain(|incoming| matches!(incoming, Incoming::Message(_)));
    found
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    assert_eq!(messages(bytes, 3), messages(bytes, usize::MAX));
    assert_eq!(messages(&[bytes, NEXT].concat(), 7).pop(), messages(NEXT, 7).pop());
});
