use std::net::Ipv4Addr;
use tokio::net::TcpSocket;

/// A port for a server that cannot choose its own, or that must come back on the same one.
///
/// The socket is bound and never listens. While it lives, the system gives the port to nobody who asks for a free one,
/// yet a server that names the port and sets `SO_REUSEADDR` can listen on it.
pub struct ReservedPort(TcpSocket);

impl ReservedPort {
    /// Takes any free port.
    pub fn take() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        // BSD systems share a port only between sockets with different addresses, and the servers take 127.0.0.1.
        socket.bind((Ipv4Addr::UNSPECIFIED, 0).into()).unwrap();
        Self(socket)
    }

    /// The port.
    pub fn number(&self) -> u16 {
        self.0.local_addr().unwrap().port()
    }
}
