//! How an event stream is cut into chunks changes no event, and nothing spoils the next one.

#![no_main]

use hermes_mcp_transport::{EventDecoder, Limits, StreamEvent};

fn events(bytes: &[u8], chunk: usize) -> Vec<StreamEvent> {
    let (mut decoder, mut found) =
        (EventDecoder::new(Limits::default().with_max_bytes(128)), Vec::new());
    bytes.chunks(chunk).for_each(|chunk| decoder.push(chunk, &mut |event| found.push(event)));
    found.extend(decoder.finish());
    // How much of a cut event is kept depends on the chunks.
    found.retain(|event| !event.is_cut);
    found
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    assert_eq!(events(bytes, 3), events(bytes, usize::MAX));

    let last = events(&[bytes, b"\r\n\r\ndata: last\n\n"].concat(), 7).pop().expect("an event");
    assert_eq!((last.name.as_str(), last.data.as_slice()), ("message", &b"last"[..]));
});
