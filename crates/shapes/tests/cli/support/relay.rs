//! A TCP proxy that can stay up and forward nothing, not even the end of a connection.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread,
};

pub(crate) struct Relay {
    pub(crate) port: u16,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    /// Both ends of each connection so far, which stay open.
    connections: Mutex<Vec<[TcpStream; 2]>>,
    /// The connections before this one are silent.
    first_heard: AtomicUsize,
}

impl Relay {
    /// Leads to a port of this machine.
    pub(crate) fn start(target: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Self { port: listener.local_addr().unwrap().port(), state: Arc::default() };
        let state = Arc::downgrade(&relay.state);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Some(state) = state.upgrade() else { return };
                let Ok(server) = TcpStream::connect(("127.0.0.1", target)) else { return };
                let mut connections = state.connections.lock().unwrap();
                for (from, to) in [(&client, &server), (&server, &client)] {
                    let (from, to, state) = (from.try_clone().unwrap(), to.try_clone().unwrap(), Arc::clone(&state));
                    let number = connections.len();
                    thread::spawn(move || forward(from, to, || number >= state.first_heard.load(SeqCst)));
                }
                connections.push([client, server]);
            }
        });
        relay
    }

    pub(crate) fn connections(&self) -> usize {
        self.state.connections.lock().unwrap().len()
    }

    /// Silences the connections so far for good, and lets new ones through.
    pub(crate) fn silence_old(&self) {
        self.state.first_heard.store(self.connections(), SeqCst);
    }

    /// Silences new connections too.
    pub(crate) fn silence_all(&self) {
        self.state.first_heard.store(usize::MAX, SeqCst);
    }
}

fn forward(mut from: TcpStream, mut to: TcpStream, is_heard: impl Fn() -> bool) {
    drop(to.set_nodelay(true));
    let mut buffer = [0; 1 << 14];
    loop {
        let length = from.read(&mut buffer).unwrap_or(0);
        if !is_heard() {
            return;
        }
        if length == 0 || to.write_all(&buffer[..length]).is_err() {
            return drop(to.shutdown(Shutdown::Both));
        }
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        for end in self.state.connections.lock().unwrap().iter().flatten() {
            drop(end.shutdown(Shutdown::Both));
        }
    }
}
