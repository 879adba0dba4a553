// Keys as other tools write them. `list` names the account that a key is for.

import assert from "node:assert/strict";
import { createCipheriv, pbkdf2Sync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import * as ethers from "ethers";
import { KEY, MNEMONIC, binary, dev, foundry, run, scratch } from "./support.js";

const node = await dev("--empty");
after(node.stop);
const wallet = new ethers.Wallet(KEY);
const account = (...flags) => ethers.getAddress(JSON.parse(run(binary, ["list", "--json", "--rpc-url", node.rpcUrl, ...flags])).owner);

function open(keystore, password) {
  writeFileSync(join(scratch, "key.json"), keystore);
  return account("--keystore", "key.json", "--password", password);
}

const byEthers = (password) => ethers.encryptKeystoreJsonSync(wallet, password, { scrypt: { N: 1024 } });

/** ethers reads PBKDF2 keystores, but does not write them. */
function withPbkdf2(password, hash) {
  const [salt, iv] = [Buffer.alloc(32, 1), Buffer.alloc(16, 0xff)];
  const secret = pbkdf2Sync(password, salt, 1000, 32, hash);
  const ciphertext = createCipheriv("aes-128-ctr", secret.subarray(0, 16), iv).update(ethers.getBytes(KEY));
  const crypto = {
    cipher: "aes-128-ctr",
    cipherparams: { iv: iv.toString("hex") },
    ciphertext: ciphertext.toString("hex"),
    kdf: "pbkdf2",
    kdfparams: { c: 1000, dklen: 32, prf: `hmac-${hash}`, salt: salt.toString("hex") },
    mac: ethers.keccak256(Buffer.concat([secret.subarray(16), ciphertext])).slice(2),
  };
  return JSON.stringify({ version: 3, crypto });
}

test("a passphrase with accents gives the account that ethers gives", () => {
  const passphrase = "caf\u00e9 \ufb01n";
  assert.equal(account("--mnemonic", MNEMONIC, "--mnemonic-passphrase", passphrase), ethers.HDNodeWallet.fromPhrase(MNEMONIC, passphrase).address);
});

test("a keystore opens with the scrypt costs of the format's own example", () => {
  // ox, the library beneath viem, wrote this one. ethers refuses these costs.
  const crypto = {
    cipher: "aes-128-ctr",
    cipherparams: { iv: "69ab1726da6788c65ae735df20404ab7" },
    ciphertext: "83f9889c40d0ea3331b6c52228fad49c3ba7cb4baf9f9ea2f89e054e676ef2c1",
    kdf: "scrypt",
    kdfparams: { dklen: 32, n: 262144, r: 1, p: 8, salt: "c5f1dcfb04dde5266cf7bc744e6606a84b6c003404967fc9aac16be4a366b10f" },
    mac: "5ca946564e9ed4427193558df100c3cc2b9d7eabfbbb8a533eb1ef741799c326",
  };
  assert.equal(open(JSON.stringify({ version: 3, crypto }), "secret"), wallet.address);
});

test("PBKDF2 keystores open as they do in ethers", () => {
  for (const keystore of [withPbkdf2("secret", "sha256"), withPbkdf2("secret", "sha512")]) {
    assert.equal(open(keystore, "secret"), ethers.decryptKeystoreJsonSync(keystore, "secret").address);
  }
});

test("a password opens a keystore whether or not its writer normalised it", () => {
  const password = "cafe\u0301 \ufb01n";
  assert.equal(open(byEthers(password), password), wallet.address);
  run(foundry("cast"), ["wallet", "import", "accents", "--private-key", KEY, "--unsafe-password", password]);
  assert.equal(account("--account", "accents", "--password", password), wallet.address);
});

test("only a wrong MAC is blamed on the password", () => {
  const [scrypt, pbkdf2] = [byEthers("secret"), withPbkdf2("secret", "sha256")];
  const refuses = (keystore, reason) => assert.throws(() => open(keystore, "secret"), reason);
  refuses(byEthers("another"), /password is wrong/);
  refuses(scrypt.replace("aes-128-ctr", "aes-128-cbc"), /its cipher is "aes-128-cbc"/);
  refuses(scrypt.replace('"scrypt"', '"argon2"'), /its kdf is "argon2"/);
  refuses(scrypt.replace('"n":1024', '"n":1073741824'), /scrypt cost \(n=1073741824, r=8, p=1\) is past the limit/);
  refuses(scrypt.replace('"n":1024', '"n":1000'), /its n is missing or not valid/);
  refuses(scrypt.replace('"r":8', '"r":0'), /its r is missing or not valid/);
  refuses(scrypt.replace('"dklen":32', '"dklen":16'), /its dklen is missing or not valid/);
  refuses(scrypt.replace('"version":3', '"version":4'), /version 4/);
  refuses(scrypt.replace(/"iv":"\w+"/, `"iv":"${"00".repeat(16)}"`), /password is right, but the key is not that of/);
  refuses(pbkdf2.replace("hmac-sha256", "hmac-md5"), /its prf is "hmac-md5"/);
  refuses(pbkdf2.replace('"c":1000', '"c":5000000000'), /pbkdf2 cost \(c=5000000000\) is past the limit/);
  refuses("[]", /not a version 3 keystore/);
});
