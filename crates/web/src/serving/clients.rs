//! The limit per client: how often it may ask, and how much it may have open.

use super::Connection;
use crate::failure::Failure;
use axum::{
    extract::Request,
    http::{HeaderMap, HeaderName, StatusCode},
};
use std::{
    collections::HashMap,
    net::{IpAddr, Ipv6Addr, SocketAddr},
    num::NonZeroU32,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

/// A client that has rested may use this much of its rate at once, as a page with its pictures does.
const BURST: Duration = Duration::from_secs(10);
/// Requests in progress, WebSockets and their operations.
const MAX_SEATS: usize = 128;
/// Further clients count as one, until some of these have rested.
const MAX_CLIENTS: usize = 50_000;
const EVERYONE_ELSE: IpAddr = IpAddr::V6(Ipv6Addr::from_bits(u128::MAX));
const CLEANING_INTERVAL: Duration = Duration::from_secs(1);

/// A limit on each client's requests. A client is an IPv4 address, or an IPv6 /64.
#[derive(Clone, Debug)]
pub struct RateLimit {
    /// Requests and WebSocket operations.
    pub per_second: NonZeroU32,
    /// The header in which a trusted proxy gives the client's address.
    pub header: Option<HeaderName>,
}

pub(super) struct Clients {
    limit: RateLimit,
    table: Mutex<Table>,
}

struct Table {
    usage: HashMap<IpAddr, Usage>,
    cleaned_at: Instant,
}

struct Usage {
    /// Each request moves this on by its share of a second.
    rested_at: Instant,
    seats: usize,
}

/// One thing that a client has open.
pub(crate) struct Seat {
    clients: Arc<Clients>,
    client: IpAddr,
}

/// Gives a request its seat, among its extensions too, if its listener has a limit.
pub(crate) fn limit_rate(request: &mut Request) -> Result<Option<Arc<Seat>>, Failure> {
    let Some(connection) = request.extensions().get::<Arc<Connection>>() else { return Ok(None) };
    let Some(clients) = &connection.policy.clients else { return Ok(None) };
    let forwarded = clients.limit.header.as_ref().and_then(|name| forwarded_address(request.headers(), name));
    let seat = Arc::new(clients.seat(client_of(forwarded.unwrap_or(connection.peer)), Instant::now())?);
    request.extensions_mut().insert(Arc::clone(&seat));
    Ok(Some(seat))
}

/// The last address in the header, since our proxy added that one and the client may have written the others.
fn forwarded_address(headers: &HeaderMap, name: &HeaderName) -> Option<IpAddr> {
    let last = headers.get_all(name).iter().next_back()?.as_bytes().rsplit(|byte| *byte == b',').next()?;
    let last = str::from_utf8(last).ok()?.to_ascii_lowercase();
    let in_forwarded = last.split(';').find_map(|pair| pair.trim().strip_prefix("for="));
    let text = in_forwarded.unwrap_or(&last).trim().trim_matches('"');
    text.parse().map(|with_port: SocketAddr| with_port.ip()).or_else(|_| text.trim_matches(['[', ']']).parse()).ok()
}

fn client_of(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

impl Clients {
    pub(super) fn new(limit: RateLimit) -> Arc<Self> {
        Arc::new(Self { limit, table: Mutex::new(Table { usage: HashMap::new(), cleaned_at: Instant::now() }) })
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn seat(self: &Arc<Self>, client: IpAddr, now: Instant) -> Result<Seat, Failure> {
        let mut table = self.table();
        if now >= table.cleaned_at + CLEANING_INTERVAL {
            table.usage.retain(|_, usage| usage.seats > 0 || usage.rested_at > now);
            table.cleaned_at = now;
        }
        let has_place = table.usage.len() < MAX_CLIENTS || table.usage.contains_key(&client);
        let client = if has_place { client } else { EVERYONE_ELSE };
        let usage = table.usage.entry(client).or_insert(Usage { rested_at: now, seats: 0 });
        let rate = self.limit.per_second;
        let rested_at = usage.rested_at.max(now) + Duration::from_secs(1) / rate.get();
        let refusal = |message: String| Err(Failure::for_a_moment(StatusCode::TOO_MANY_REQUESTS, message));
        if rested_at > now + BURST {
            return refusal(format!("a client may make {rate} requests a second; try again in a second"));
        }
        if usage.seats >= MAX_SEATS {
            return refusal(format!("a client may have {MAX_SEATS} requests, WebSockets and subscriptions open"));
        }
        *usage = Usage { rested_at, seats: usage.seats + 1 };
        Ok(Seat { clients: Arc::clone(self), client })
    }
}

impl Seat {
    /// A seat for one more request of the same client.
    pub(crate) fn another(&self) -> Result<Self, Failure> {
        self.clients.seat(self.client, Instant::now())
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        if let Some(usage) = self.clients.table().usage.get_mut(&self.client) {
            usage.seats -= 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clients(per_second: u32) -> Arc<Clients> {
        Clients::new(RateLimit { per_second: per_second.try_into().unwrap(), header: None })
    }

    #[test]
    fn a_client_is_the_last_address_that_the_proxy_names() {
        let name = HeaderName::from_static("forwarded");
        for (lines, expected) in [
            (&["192.0.2.1, 192.0.2.2"][..], Some("192.0.2.2")),
            (&["192.0.2.1", "x,192.0.2.3:80"], Some("192.0.2.3")),
            (&["for=192.0.2.1, proto=https; For=\"[2001:db8:0:1::5]:443\""], Some("2001:db8:0:1::")),
            (&["[2001:db8::ffff:1]"], Some("2001:db8::")),
            (&["::ffff:192.0.2.4"], Some("192.0.2.4")),
            (&["192.0.2.1, unknown"], None),
        ] {
            let headers = lines.iter().map(|line| (name.clone(), line.parse().unwrap())).collect();
            let client = forwarded_address(&headers, &name).map(client_of);
            assert_eq!(client, expected.map(|text| text.parse().unwrap()), "{lines:?}");
        }
    }

    #[test]
    fn a_client_has_a_burst_then_its_rate_and_only_so_many_seats() {
        let (slow, quick) = (clients(2), clients(1_000));
        let (client, start) = (IpAddr::from([192, 0, 2, 1]), Instant::now());
        let admitted =
            |seconds| (0..99).filter(|_| slow.seat(client, start + Duration::from_secs(seconds)).is_ok()).count();
        assert_eq!([0, 1, 4, 100].map(admitted), [20, 2, 6, 20]);
        let mut seats: Vec<Seat> = (0..200).filter_map(|_| quick.seat(client, start).ok()).collect();
        assert_eq!(seats.len(), MAX_SEATS);
        seats.pop();
        assert!(seats[0].another().is_ok());
    }

    #[test]
    fn the_table_of_clients_is_bounded() {
        let (clients, now) = (clients(1), Instant::now());
        for address in 0..60_000u32 {
            drop(clients.seat(address.to_be_bytes().into(), now));
        }
        assert_eq!(clients.table().usage.len(), MAX_CLIENTS + 1);
        assert!(clients.seat([192, 0, 2, 1].into(), now + 2 * BURST).is_ok());
        assert_eq!(clients.table().usage.len(), 1);
    }
}
