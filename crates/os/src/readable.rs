//! Waiting until a descriptor can be read.

use std::os::fd::BorrowedFd;

use rustix::io::Result;

/// Blocks until a read of either would not, and says of which.
pub(crate) fn wait(streams: [BorrowedFd<'_>; 2]) -> Result<[bool; 2]> {
    // There, `poll` answers at once that `/dev/tty` is no valid descriptor.
    #[cfg(target_os = "macos")]
    return with_select(streams);
    #[cfg(not(target_os = "macos"))]
    with_poll(streams)
}

#[cfg(not(target_os = "macos"))]
fn with_poll(streams: [BorrowedFd<'_>; 2]) -> Result<[bool; 2]> {
    use rustix::event::{PollFd, PollFlags, poll};

    let mut watched = streams.map(|stream| PollFd::from_borrowed_fd(stream, PollFlags::IN));
    poll(&mut watched, None)?;
    Ok(watched.map(|stream| !stream.revents().is_empty()))
}

#[cfg(any(target_os = "macos", test))]
fn with_select(streams: [BorrowedFd<'_>; 2]) -> Result<[bool; 2]> {
    use std::os::fd::AsRawFd;

    use rustix::event::{FdSetElement, FdSetIter, fd_set_insert, fd_set_num_elements, select};

    let numbers = streams.map(|stream| stream.as_raw_fd());
    let bound = numbers[0].max(numbers[1]) + 1;
    let mut set = vec![FdSetElement::default(); fd_set_num_elements(numbers.len(), bound)];
    numbers.iter().for_each(|&number| fd_set_insert(&mut set, number));
    #[allow(unsafe_code, reason = "rustix has no safe select")]
    // SAFETY: the set's descriptors must be open, and they are borrowed for the whole call.
    unsafe {
        select(bound, Some(&mut set), None, None, None)?;
    }
    Ok(numbers.map(|number| FdSetIter::new(&set).any(|ready| ready == number)))
}

#[cfg(test)]
mod tests {
    use std::io::{Write, pipe};
    use std::os::fd::AsFd;

    use super::*;

    #[test]
    fn data_and_a_hang_up_are_both_seen_with_either_call() {
        for wait in [wait, with_select] {
            let ((first, mut to_first), (second, to_second)) = (pipe().unwrap(), pipe().unwrap());
            let (quiet, _to_quiet) = pipe().unwrap();
            to_first.write_all(b"x").unwrap();
            assert_eq!(wait([first.as_fd(), second.as_fd()]), Ok([true, false]));
            drop(to_second);
            assert_eq!(wait([quiet.as_fd(), second.as_fd()]), Ok([false, true]));
        }
    }
}
