//! What a client may say in each protocol, and the codes with which a socket is closed.

use serde::Deserialize;
use serde_json::value::RawValue;

const MAX_ID_BYTES: usize = 1_024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Protocol {
    /// That of the `graphql-ws` library.
    Transport,
    /// That of Apollo's `subscriptions-transport-ws` library.
    Legacy,
}

impl Protocol {
    pub(super) const fn name(self) -> &'static str {
        match self {
            Self::Transport => "graphql-transport-ws",
            Self::Legacy => "graphql-ws",
        }
    }
}

/// Why we end a socket.
#[derive(Debug)]
pub(super) enum Closing {
    /// The client has gone or has said goodbye, so nothing more is said.
    Gone,
    Terminated,
    Silent,
    TooLong,
    BadMessage(&'static str),
    NotInitialised,
    Forbidden(String),
    UnknownProtocol,
    NoInitialisation,
    IdInUse(String),
    SecondInitialisation,
}

impl Closing {
    pub(super) fn code_and_reason(&self) -> Option<(u16, String)> {
        Some(match self {
            Self::Gone => return None,
            Self::Terminated => (1000, String::new()),
            Self::Silent => (1001, "No answer to pings".into()),
            Self::TooLong => (1009, format!("A message may hold at most {} bytes", crate::MAX_BODY)),
            Self::BadMessage(fault) => (4400, format!("Invalid message received: {fault}")),
            Self::NotInitialised => (4401, "Unauthorized".into()),
            Self::Forbidden(_) => (4403, "Forbidden".into()),
            Self::UnknownProtocol => (4406, "Subprotocol not acceptable".into()),
            Self::NoInitialisation => (4408, "Connection initialisation timeout".into()),
            Self::IdInUse(id) => (4409, format!("Subscriber for {id} already exists")),
            Self::SecondInitialisation => (4429, "Too many initialisation requests".into()),
        })
    }
}

/// Payloads stay text here, since they may be large and this runs on a thread that must not be held up.
pub(super) enum ClientMessage<'a> {
    Init { authorization: Option<String> },
    Ping { payload: Option<&'a RawValue> },
    Pong,
    Subscribe { id: String, request: &'a RawValue },
    Complete { id: String },
    Terminate,
}

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(rename = "type")]
    kind: String,
    id: Option<String>,
    #[serde(borrow)]
    payload: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Credentials {
    #[serde(rename = "Authorization")]
    capitalised: Option<String>,
    authorization: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RequestOutline<'a> {
    #[serde(borrow)]
    query: &'a RawValue,
    operation_name: Option<&'a RawValue>,
    variables: Option<&'a RawValue>,
    extensions: Option<&'a RawValue>,
}

fn begins_with(json: Option<&RawValue>, first: char) -> bool {
    json.is_none_or(|json| json.get().starts_with(first))
}

fn is_request(json: &RawValue) -> bool {
    serde_json::from_str(json.get()).is_ok_and(|outline: RequestOutline<'_>| {
        [Some(outline.query), outline.operation_name].into_iter().all(|text| begins_with(text, '"'))
            && [outline.variables, outline.extensions].into_iter().all(|object| begins_with(object, '{'))
    })
}

impl<'a> ClientMessage<'a> {
    pub(super) fn read(bytes: &'a [u8], protocol: Protocol) -> Result<Self, Closing> {
        let envelope = serde_json::from_slice(bytes).ok().filter(|_| bytes.trim_ascii_start().starts_with(b"{"));
        let Envelope { kind, id, payload } =
            envelope.ok_or(Closing::BadMessage("it must be a JSON object, whose type and id are strings"))?;
        if !begins_with(payload, '{') {
            return Err(Closing::BadMessage("its payload must be an object"));
        }
        let id = id.filter(|id| (1..=MAX_ID_BYTES).contains(&id.len()));
        let id = id.ok_or(Closing::BadMessage("it needs an id of 1 to 1,024 bytes"));
        Ok(match (kind.as_str(), protocol) {
            ("connection_init", _) => {
                let given = payload.and_then(|json| serde_json::from_str::<Credentials>(json.get()).ok());
                Self::Init { authorization: given.and_then(|given| given.capitalised.or(given.authorization)) }
            }
            ("ping", _) => Self::Ping { payload },
            ("pong", _) => Self::Pong,
            ("subscribe", _) | ("start", Protocol::Legacy) => {
                let fault = Closing::BadMessage("its payload must be a request, like {\"query\": \"…\"}");
                Self::Subscribe { id: id?, request: payload.filter(|json| is_request(json)).ok_or(fault)? }
            }
            ("complete", _) | ("stop", Protocol::Legacy) => Self::Complete { id: id? },
            ("connection_terminate", Protocol::Legacy) => Self::Terminate,
            _ => return Err(Closing::BadMessage("a client sends no such type")),
        })
    }
}
