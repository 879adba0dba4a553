//! Whether a certificate is a host's, by libpq's rule. OpenSSL's own rule differs for IP addresses and wildcards.

use openssl::{
    nid::Nid,
    x509::{GeneralNameRef, X509Ref},
};
use std::net::IpAddr;

/// The common name counts only if no alternative name is of the host's kind, a name or an address.
pub(super) fn is_certificate_for(certificate: &X509Ref, host: &str) -> bool {
    let address = host.parse().ok().map(|address| match address {
        IpAddr::V4(address) => address.octets().to_vec(),
        IpAddr::V6(address) => address.octets().to_vec(),
    });
    let alternatives = certificate.subject_alt_names();
    let alternatives: Vec<&GeneralNameRef> = alternatives.iter().flatten().collect();
    let names: Vec<&str> = alternatives.iter().filter_map(|name| name.dnsname()).collect();
    let addresses: Vec<&[u8]> = alternatives.iter().filter_map(|name| name.ipaddress()).collect();
    let has_alternative = if address.is_some() { !addresses.is_empty() } else { !names.is_empty() };
    let common_name = certificate.subject_name().entries_by_nid(Nid::COMMONNAME).next().filter(|_| !has_alternative);
    let common_name = common_name.and_then(|entry| str::from_utf8(entry.data().as_slice()).ok());
    names.into_iter().chain(common_name).any(|name| matches(name, host))
        || address.is_some_and(|address| addresses.contains(&address.as_slice()))
}

/// A leading `*` stands for one whole label.
fn matches(name: &str, host: &str) -> bool {
    match (name.strip_prefix("*."), host.split_once('.')) {
        (Some(wanted), Some((label, domain))) => {
            !label.is_empty() && !domain.is_empty() && domain.eq_ignore_ascii_case(wanted)
        }
        _ => name.eq_ignore_ascii_case(host),
    }
}
