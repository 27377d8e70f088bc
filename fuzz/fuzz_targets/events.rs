//! How an event stream is cut into chunks changes no event.

#![no_main]

use hermes_mcp_transport::{EventDecoder, Limits, StreamEvent};

fn events(bytes: &[u8], chunk: usize) -> Vec<StreamEvent> {
    let (mut decoder, mut found) =
        (EventDecoder::new(Limits::default().with_max_bytes(128)), Vec::new());
    bytes.chunks(chunk).for_each(|chunk| decoder.push(chunk, &mut |event| found.push(event)));
    found.extend(decoder.finish());
    found.retain(|event| !event.is_cut);
    found
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    assert_eq!(events(bytes, 3), events(bytes, usize::MAX));
});
