//! TLS to PostgreSQL.

use crate::{Error, Result};
use openssl::ssl::{SslConnector, SslMethod, SslVerifyMode};
use postgres_openssl::MakeTlsConnector;

/// What must be right about the server's certificate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Check {
    Nothing,
    Issuer,
    IssuerAndName,
}

/// `roots_file` replaces the system's certificates.
pub(super) fn connector(check: Check, roots_file: Option<&str>) -> Result<MakeTlsConnector> {
    let failed = |error| Error::database_setup(format!("cannot set up TLS: {error}"));
    let mut builder = SslConnector::builder(SslMethod::tls_client()).map_err(failed)?;
    if let Some(path) = roots_file.filter(|path| *path != "system") {
        builder.set_cert_store(openssl::x509::store::X509StoreBuilder::new().map_err(failed)?.build());
        let unreadable = |error| Error::database_setup(format!("cannot read sslrootcert {path}: {error}"));
        builder.set_ca_file(path).map_err(unreadable)?;
    }
    builder.set_verify(if check == Check::Nothing { SslVerifyMode::NONE } else { SslVerifyMode::PEER });
    let mut connector = MakeTlsConnector::new(builder.build());
    connector.set_callback(move |connection, _| {
        connection.set_verify_hostname(check == Check::IssuerAndName);
        Ok(())
    });
    Ok(connector)
}
