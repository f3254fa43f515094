//! The loopback sockets. There is no way to listen on any other address.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr};

use mio::net::TcpListener;

pub struct Listener {
    pub port: u16,
    pub(super) sockets: Vec<TcpListener>,
}

impl Listener {
    /// Port 0 picks a free one. `localhost` often means `::1` first, so that is served too, unless
    /// the computer has no IPv6.
    pub fn bind(wanted: u16) -> io::Result<Self> {
        loop {
            let v4 = TcpListener::bind((Ipv4Addr::LOCALHOST, wanted).into())?;
            let port = v4.local_addr()?.port();
            match TcpListener::bind((Ipv6Addr::LOCALHOST, port).into()) {
                Err(error) if error.kind() == ErrorKind::AddrInUse && wanted == 0 => {}
                Err(error) if error.kind() == ErrorKind::AddrInUse => return Err(error),
                v6 => return Ok(Listener { port, sockets: [v4].into_iter().chain(v6).collect() }),
            }
        }
    }
}
