# Makes the certificates, keys and home directories that table.md names, in the current directory.
set -eu
umask 077

cat >openssl.cnf <<'END'
[req]
distinguished_name = nothing
[nothing]
[ca]
default_ca = authority
[authority]
database = issued
certificate = ca.crt
private_key = ca.key
new_certs_dir = .
rand_serial = yes
policy = anything
default_md = sha256
default_crl_days = 1
[anything]
commonName = supplied
END
: >issued
export OPENSSL_CONF=openssl.cnf

# Takes a file's name, a common name, and more arguments for `openssl req`.
request() {
  name=$1 subject=$2
  shift 2
  openssl req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj "/CN=$subject" \
    -keyout "$name.key" -out "$name.crt" "$@"
}
signed() { request "$@" -x509 -CA ca.crt -CAkey ca.key; }

request ca authority -x509 -addext basicConstraints=critical,CA:TRUE
request other stranger -x509 -addext basicConstraints=critical,CA:TRUE
request self-signed localhost -x509 -addext basicConstraints=critical,CA:TRUE
signed named common.test -addext 'subjectAltName=DNS:localhost,DNS:*.db.test,IP:127.0.0.1'
signed address 127.0.0.1 -addext 'subjectAltName=DNS:*.test'
signed client certified
# OpenSSL 3.2 and later write version 1 only when asked to.
signed version-1 localhost -x509v1 || signed version-1 localhost
openssl x509 -in version-1.crt -noout -text | grep -q 'Version: 1'
request expired localhost
mv expired.crt expired.csr
openssl ca -batch -notext -in expired.csr -out expired.crt -startdate 20200101000000Z -enddate 20200102000000Z

openssl pkey -in client.key -outform DER -out client.der
openssl pkey -in client.key -aes128 -passout pass:phrase -out locked.key
cp client.key public.key
chmod 644 public.key

openssl ca -gencrl -out empty.crl
openssl ca -revoke named.crt
openssl ca -gencrl -out revoked.crl
mkdir lists
cp revoked.crl "lists/$(openssl crl -in revoked.crl -noout -hash).r0"

for home in trusts-ca trusts-other has-client has-revoked; do mkdir -p "$home/.postgresql"; done
cp ca.crt trusts-ca/.postgresql/root.crt
cp other.crt trusts-other/.postgresql/root.crt
cp client.crt has-client/.postgresql/postgresql.crt
cp client.key has-client/.postgresql/postgresql.key
cp ca.crt has-revoked/.postgresql/root.crt
cp revoked.crl has-revoked/.postgresql/root.crl
