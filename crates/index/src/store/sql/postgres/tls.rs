//! What libpq's `ssl…` parameters ask of a connection, in OpenSSL's terms.

use super::parameters::Parameters;
use crate::{Error, Result};
use openssl::{
    error::ErrorStack,
    pkey::PKey,
    ssl::{SslFiletype, SslRef, SslVersion},
    x509::{
        X509,
        store::{X509Lookup, X509Store, X509StoreBuilder},
        verify::X509VerifyFlags,
    },
};
use std::{env, fs, path::Path, sync::LazyLock};

/// The values of `sslmode`, from the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

const MODES: [(&str, Mode); 6] = [
    ("disable", Mode::Disable),
    ("allow", Mode::Allow),
    ("prefer", Mode::Prefer),
    ("require", Mode::Require),
    ("verify-ca", Mode::VerifyCa),
    ("verify-full", Mode::VerifyFull),
];

/// Each with its minor number, since OpenSSL's versions have no order.
const VERSIONS: [(&str, (u8, SslVersion)); 4] = [
    ("TLSv1", (0, SslVersion::TLS1)),
    ("TLSv1.1", (1, SslVersion::TLS1_1)),
    ("TLSv1.2", (2, SslVersion::TLS1_2)),
    ("TLSv1.3", (3, SslVersion::TLS1_3)),
];

/// Our own build of OpenSSL does not know where a system keeps these.
static SYSTEM_ROOTS: LazyLock<Vec<X509>> = LazyLock::new(|| {
    rustls_native_certs::load_native_certs().certs.iter().filter_map(|root| X509::from_der(root).ok()).collect()
});

/// Files are read for each connection, so that a renewed certificate needs no restart.
pub(super) struct Tls {
    pub(super) mode: Mode,
    pub(super) sends_name: bool,
    oldest_version: SslVersion,
    newest_version: SslVersion,
    /// `None` stands for the system's.
    roots: Option<File>,
    revocations: File,
    revocation_directory: Option<String>,
    /// `None` if no certificate may be sent.
    certificate: Option<File>,
    key: File,
    key_password: String,
}

/// A file that a parameter names, or else its default in `~/.postgresql`.
struct File {
    parameter: &'static str,
    path: String,
    is_named: bool,
}

impl Tls {
    pub(super) fn take(parameters: &mut Parameters) -> Result<Self> {
        let roots = File::take(parameters, "sslrootcert", "root.crt");
        let roots = Some(roots).filter(|roots| roots.path != "system");
        let usual_mode = if roots.is_some() { Mode::Prefer } else { Mode::VerifyFull };
        let mode = parameters.take_choice("sslmode", &MODES)?.unwrap_or(usual_mode);
        if roots.is_none() && mode != Mode::VerifyFull {
            return Err(Error::database_setup(
                "sslrootcert=system needs sslmode=verify-full, since anyone can get a public certificate",
            ));
        }
        let oldest = parameters.take_choice("ssl_min_protocol_version", &VERSIONS)?.unwrap_or(VERSIONS[2].1);
        let newest = parameters.take_choice("ssl_max_protocol_version", &VERSIONS)?.unwrap_or(VERSIONS[3].1);
        if oldest.0 > newest.0 {
            return Err(Error::database_setup("ssl_max_protocol_version is below ssl_min_protocol_version"));
        }
        let may_send = parameters.take_choice("sslcertmode", &[("allow", true), ("disable", false)])?.unwrap_or(true);
        let tls = Self {
            mode,
            sends_name: parameters.take_choice("sslsni", &[("1", true), ("0", false)])?.unwrap_or(true),
            oldest_version: oldest.1,
            newest_version: newest.1,
            roots,
            revocations: File::take(parameters, "sslcrl", "root.crl"),
            revocation_directory: parameters.take_text("sslcrldir"),
            certificate: Some(File::take(parameters, "sslcert", "postgresql.crt")).filter(|_| may_send),
            key: File::take(parameters, "sslkey", "postgresql.key"),
            key_password: parameters.take_text("sslpassword").unwrap_or_default(),
        };
        tls.warn_of_unused_files();
        Ok(tls)
    }

    /// libpq goes on without these and says nothing, though each is most likely a mistake.
    fn warn_of_unused_files(&self) {
        let optional_roots = self.roots.as_ref().filter(|_| self.mode < Mode::VerifyCa);
        for file in optional_roots.into_iter().chain([&self.revocations]).chain(&self.certificate) {
            if file.is_named && !file.exists() {
                tracing::warn!("{} names {}, which does not exist and is not used", file.parameter, file.path);
            }
        }
        let has_lists = self.revocations.is_named || self.revocation_directory.is_some();
        if has_lists && !self.roots.as_ref().is_some_and(File::exists) {
            tracing::warn!("sslcrl and sslcrldir are used only with a file as sslrootcert");
        }
    }

    /// Sets up one handshake, and says whether the server's certificate must lead to one of the roots.
    pub(super) fn configure(&self, ssl: &mut SslRef) -> Result<bool, String> {
        ssl.set_min_proto_version(Some(self.oldest_version)).map_err(reason)?;
        ssl.set_max_proto_version(Some(self.newest_version)).map_err(reason)?;
        ssl.set_alpn_protos(b"\x0apostgresql").map_err(reason)?;
        if let Some(certificate) = self.certificate.as_ref().filter(|certificate| certificate.exists()) {
            ssl.set_certificate_chain_file(&certificate.path).map_err(|error| certificate.unusable(&reason(error)))?;
            self.set_key(ssl).map_err(|cause| self.key.unusable(&cause))?;
        }
        let Some(roots) = self.trusted_roots()? else { return Ok(false) };
        ssl.set_verify_cert_store(roots).map_err(reason)?;
        Ok(true)
    }

    /// A root file that exists is used in every mode.
    fn trusted_roots(&self) -> Result<Option<X509Store>, String> {
        let mut store = X509StoreBuilder::new().map_err(reason)?;
        match (&self.roots, self.mode) {
            (Some(file), _) if file.exists() => {
                let lookup = store.add_lookup(X509Lookup::file()).map_err(reason)?;
                lookup.load_cert_file(&file.path, SslFiletype::PEM).map_err(|error| file.unusable(&reason(error)))?;
                if let Err(error) = self.add_revocations(&mut store) {
                    tracing::warn!("{}", self.revocations.unusable(&reason(error)));
                }
            }
            // Without any root file libpq refuses. Checking in full against the system's roots is no weaker.
            (None | Some(File { is_named: false, .. }), Mode::VerifyFull) => {
                SYSTEM_ROOTS.iter().try_for_each(|root| store.add_cert(root.clone())).map_err(reason)?;
            }
            (Some(file), Mode::VerifyCa | Mode::VerifyFull) => {
                return Err(format!(
                    "the root certificate {} does not exist; give its file as sslrootcert, or for a public \
                     authority sslmode=verify-full and sslrootcert=system",
                    file.path
                ));
            }
            _ => return Ok(None),
        }
        Ok(Some(store.build()))
    }

    fn add_revocations(&self, store: &mut X509StoreBuilder) -> Result<(), ErrorStack> {
        let file = Some(&self.revocations).filter(|file| file.is_named || self.revocation_directory.is_none());
        let file = file.filter(|file| file.exists());
        if let Some(file) = file {
            store.add_lookup(X509Lookup::file())?.load_crl_file(&file.path, SslFiletype::PEM)?;
        }
        if let Some(directory) = &self.revocation_directory {
            store.add_lookup(X509Lookup::hash_dir())?.add_dir(directory, SslFiletype::PEM)?;
        }
        if file.is_some() || self.revocation_directory.is_some() {
            store.set_flags(X509VerifyFlags::CRL_CHECK | X509VerifyFlags::CRL_CHECK_ALL)?;
        }
        Ok(())
    }

    fn set_key(&self, ssl: &mut SslRef) -> Result<(), String> {
        let metadata = fs::metadata(&self.key.path).map_err(|error| error.to_string())?;
        if !metadata.is_file() || !is_private(&metadata) {
            return Err("it must be a file of mode 0600, or 0640 if root owns it".into());
        }
        let bytes = fs::read(&self.key.path).map_err(|error| error.to_string())?;
        let key = PKey::private_key_from_pem_passphrase(&bytes, self.key_password.as_bytes())
            .or_else(|_| PKey::private_key_from_der(&bytes))
            .map_err(|_| "it holds no key, or one that needs another sslpassword")?;
        let public_key = ssl.certificate().and_then(|certificate| certificate.public_key().ok());
        if !public_key.is_some_and(|public_key| public_key.public_eq(&key)) {
            return Err("it is not the key of sslcert".into());
        }
        ssl.set_private_key(&key).map_err(reason)
    }
}

impl File {
    fn take(parameters: &mut Parameters, parameter: &'static str, default_name: &str) -> Self {
        let named = parameters.take_text(parameter);
        let default = || env::home_dir()?.join(".postgresql").join(default_name).to_str().map(String::from);
        Self { parameter, is_named: named.is_some(), path: named.or_else(default).unwrap_or_default() }
    }

    fn exists(&self) -> bool {
        Path::new(&self.path).exists()
    }

    fn unusable(&self, cause: &str) -> String {
        format!("cannot use {} as {}: {cause}", self.path, self.parameter)
    }
}

#[cfg(unix)]
fn is_private(key: &fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    key.mode() & if key.uid() == 0 { 0o037 } else { 0o077 } == 0
}

#[cfg(not(unix))]
fn is_private(_: &fs::Metadata) -> bool {
    true
}

/// OpenSSL's words, without the places in its source.
pub(super) fn reason(error: ErrorStack) -> String {
    error.errors().iter().find_map(|error| error.reason()).unwrap_or("OpenSSL gives no reason").into()
}
