//! The server among clients that are slow, silent or greedy.

mod connections;
mod memory;
mod sockets;
mod work;

use crate::support::{ALICE, Api, Chain, Process, Store};
use alloy_primitives::U256;
use serde_json::{Value as Json, json};
use shapes_protocol::abi::IShapes;
use shapes_testkit::Operation;
use std::{
    fs,
    io::{Read, Write},
    net::TcpStream,
    time::Duration,
};
use tokio_tungstenite::tungstenite::{self, ClientRequestBuilder, Message, WebSocket};

/// It only keeps a failure from hanging.
const PATIENCE: Duration = Duration::from_secs(120);
const TRANSPORT: &str = "graphql-transport-ws";
const CHEAP: &str = "{ token(id: 0) { id } }";

/// An index of so many Shapes, and the one that is minted at the deployment.
fn index_of(shapes: u64) -> Store {
    let chain = Chain::start("");
    let (unit, quantity) = (chain.view(IShapes::unitCall), U256::from(50));
    for _ in 0..shapes / 50 {
        let call = IShapes::mintBatchCall { amountWei: unit, quantity };
        let value = (unit + chain.view(IShapes::mintFeeCall)) * quantity;
        assert_eq!(chain.send(&Operation { value, ..Operation::new(ALICE, call) })["status"], "0x1");
    }
    Store::synced(&chain, chain.head())
}

/// With a thousand Shapes its answer is a little larger than this, and takes little work.
fn query_of_megabytes(megabytes: usize) -> String {
    let fields: String = (0..4 * megabytes).map(|number| format!("a{number:0>249}: id ")).collect();
    format!("{{ tokens(limit: 1000) {{ items {{ {fields} }} }} }}")
}

fn connect(api: &Api) -> TcpStream {
    let stream = TcpStream::connect(api.url.trim_start_matches("http://")).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream
}

/// A connection on which this has been said. The server may close it meanwhile.
fn say(api: &Api, text: &str) -> TcpStream {
    let mut stream = connect(api);
    drop(stream.write_all(text.as_bytes()));
    stream
}

fn post_of(query: &str) -> String {
    let body = json!({ "query": query }).to_string();
    format!("POST /graphql HTTP/1.1\r\nhost: x\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

/// What comes until the server closes the connection.
#[track_caller]
fn until_closed(stream: &mut TcpStream) -> String {
    let mut bytes = Vec::new();
    if let Err(error) = stream.read_to_end(&mut bytes) {
        assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn dropped(api: &Api, reason: &str) -> u64 {
    api.metric(&format!("shapes_connections_dropped_total{{reason=\"{reason}\"}}")).unwrap()
}

/// A line of the process's status, such as `VmHWM`, in megabytes.
fn megabytes(process: &Process, name: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap();
    let line = status.lines().find(|line| line.starts_with(name)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() / 1_000
}

/// A WebSocket client that says exactly what it is told to.
struct Socket(WebSocket<TcpStream>);

impl Socket {
    fn open(api: &Api, protocol: &str) -> Self {
        let url = format!("{}/graphql", api.url.replace("http", "ws"));
        let request = ClientRequestBuilder::new(url.parse().unwrap()).with_sub_protocol(protocol);
        Self(tungstenite::client(request, connect(api)).unwrap().0)
    }

    fn initialised(api: &Api, protocol: &str) -> Self {
        let mut socket = Self::open(api, protocol);
        socket.send(&json!({ "type": "connection_init" }));
        assert_eq!(socket.next()["type"], "connection_ack");
        socket
    }

    fn send(&mut self, message: &Json) {
        self.0.send(Message::text(message.to_string())).unwrap();
    }

    fn subscribe(&mut self, id: &str, query: &str) {
        self.send(&json!({ "type": "subscribe", "id": id, "payload": { "query": query } }));
    }

    /// The next message, or `{"closed": code}`.
    fn next_or_keep_alive(&mut self) -> Json {
        loop {
            match self.0.read().unwrap() {
                Message::Text(text) => return serde_json::from_str(&text).unwrap(),
                Message::Close(frame) => return json!({ "closed": u16::from(frame.unwrap().code) }),
                _ => {}
            }
        }
    }

    fn next(&mut self) -> Json {
        loop {
            let message = self.next_or_keep_alive();
            if message["type"] != "ping" && message["type"] != "ka" {
                return message;
            }
        }
    }
}
