//! Ports for servers that must be told one, and for addresses at which nothing listens.

use std::net::{Ipv4Addr, SocketAddrV4, UdpSocket};
use std::sync::Mutex;

use rustix::net::{AddressFamily, SocketType, bind, socket, sockopt};

/// Below the ports that the system hands out by itself.
const FIRST: u16 = 20_000;
const COUNT: u16 = 12_000;

/// A loopback port that nothing listens on, and that no other test gets while this process lives.
///
/// Tests claim a number by holding the UDP port of that number, which leaves the TCP port free.
pub fn reserve_port() -> u16 {
    static CLAIMS: Mutex<Vec<UdpSocket>> = Mutex::new(Vec::new());
    let start = (std::process::id().wrapping_mul(97) % u32::from(COUNT)) as u16;
    for port in (0..COUNT).map(|step| FIRST + (start + step) % COUNT) {
        let address = SocketAddrV4::new(Ipv4Addr::LOCALHOST, port);
        if let Ok(claim) = UdpSocket::bind(address)
            && can_bind(address)
        {
            CLAIMS.lock().expect("no holder panics").push(claim);
            return port;
        }
    }
    panic!("every port from {FIRST} on is taken");
}

/// Without listening: a child that another thread is forking would keep the listener for a moment.
fn can_bind(address: SocketAddrV4) -> bool {
    let probe = socket(AddressFamily::INET, SocketType::STREAM, None).expect("a socket");
    rustix::io::fcntl_setfd(&probe, rustix::io::FdFlags::CLOEXEC).expect("the flag is set");
    sockopt::set_socket_reuseaddr(&probe, true).and_then(|()| bind(&probe, &address)).is_ok()
}
