CREATE TABLE held_shape (
    id INTEGER NOT NULL, contract BLOB NOT NULL, holding_id INTEGER, bidder BLOB, list_position INTEGER NOT NULL,
    backing_units INTEGER NOT NULL, place TEXT, holding_key TEXT, since_block INTEGER NOT NULL,
    PRIMARY KEY (id, contract, since_block)
) WITHOUT ROWID;

CREATE TABLE custody_activity (
    id TEXT NOT NULL, order_key INTEGER NOT NULL, block_number INTEGER NOT NULL, log_index INTEGER NOT NULL,
    block_time INTEGER NOT NULL, tx_hash BLOB NOT NULL, kind TEXT NOT NULL, actor BLOB NOT NULL, counterparty BLOB,
    amount_units INTEGER, auction_id INTEGER, auction_units INTEGER, token_ids BLOB NOT NULL, pack_id INTEGER,
    related_pack_id INTEGER, mention_key INTEGER NOT NULL,
    PRIMARY KEY (mention_key)
);

CREATE TABLE custodian_block (
    number INTEGER NOT NULL, contract BLOB NOT NULL, digest INTEGER NOT NULL, rows_saved INTEGER NOT NULL,
    block_time INTEGER NOT NULL,
    PRIMARY KEY (number, contract)
) WITHOUT ROWID;

CREATE TABLE pack (
    id TEXT NOT NULL, contract BLOB NOT NULL, pack_id INTEGER NOT NULL, creator BLOB NOT NULL, owner BLOB,
    claimant BLOB, value_units INTEGER NOT NULL, backing_units INTEGER NOT NULL, shape_count INTEGER NOT NULL,
    merged_into INTEGER, created_at_block INTEGER NOT NULL, created_at INTEGER NOT NULL, since_block INTEGER NOT NULL,
    moved_at_block INTEGER NOT NULL, is_primary INTEGER NOT NULL,
    PRIMARY KEY (id, since_block)
) WITHOUT ROWID;

CREATE TABLE auction (
    id TEXT NOT NULL, contract BLOB NOT NULL, auction_id INTEGER NOT NULL, seller BLOB NOT NULL, nft BLOB NOT NULL,
    token_id BLOB NOT NULL, shape_id INTEGER, start_time INTEGER NOT NULL, duration INTEGER NOT NULL,
    end_time INTEGER NOT NULL, reserve_units BLOB NOT NULL, highest_units INTEGER NOT NULL, highest_bidder BLOB,
    settled INTEGER NOT NULL, lot_claimed INTEGER NOT NULL, lot_recipient BLOB NOT NULL, bid_count INTEGER NOT NULL,
    created_at_block INTEGER NOT NULL, created_at INTEGER NOT NULL, since_block INTEGER NOT NULL,
    lot_key TEXT NOT NULL, is_primary INTEGER NOT NULL,
    PRIMARY KEY (id, since_block)
) WITHOUT ROWID;

CREATE TABLE bid (
    id TEXT NOT NULL, order_key INTEGER NOT NULL, contract BLOB NOT NULL, auction_id INTEGER NOT NULL,
    bidder BLOB NOT NULL, units INTEGER NOT NULL, added_units INTEGER NOT NULL, minted_units INTEGER NOT NULL,
    card_ids BLOB NOT NULL, escrow_ids BLOB NOT NULL, end_time INTEGER NOT NULL, block_number INTEGER NOT NULL,
    block_time INTEGER NOT NULL, tx_hash BLOB NOT NULL,
    PRIMARY KEY (order_key)
);

CREATE TABLE bid_card (
    order_key INTEGER NOT NULL, token_id INTEGER NOT NULL, is_added INTEGER NOT NULL,
    PRIMARY KEY (order_key, token_id)
) WITHOUT ROWID;

CREATE TABLE escrowed_card (
    id TEXT NOT NULL, tx_hash BLOB NOT NULL, token_id INTEGER NOT NULL, denom_index INTEGER NOT NULL,
    block_number INTEGER NOT NULL,
    PRIMARY KEY (block_number, id)
) WITHOUT ROWID;

CREATE TABLE custody_mint (
    block_number INTEGER NOT NULL, token_id INTEGER NOT NULL, payer BLOB NOT NULL,
    PRIMARY KEY (block_number, token_id)
) WITHOUT ROWID;

CREATE TABLE handover (
    order_key INTEGER NOT NULL, block_time INTEGER NOT NULL, tx_hash BLOB NOT NULL, kind TEXT NOT NULL,
    contract BLOB NOT NULL, holding_id INTEGER NOT NULL, giver BLOB NOT NULL, taker BLOB NOT NULL,
    units INTEGER NOT NULL,
    PRIMARY KEY (order_key)
);

CREATE TABLE movement_run (
    run_key INTEGER NOT NULL, account BLOB NOT NULL, cause TEXT NOT NULL, counterparty BLOB,
    block_number INTEGER NOT NULL, block_time INTEGER NOT NULL, tx_hash BLOB NOT NULL, fee BLOB, fee_recipient BLOB,
    PRIMARY KEY (run_key)
);

CREATE TABLE moved_shape (
    run_key INTEGER NOT NULL, id INTEGER NOT NULL, token_id INTEGER NOT NULL, delta_units INTEGER NOT NULL,
    PRIMARY KEY (run_key, id)
) WITHOUT ROWID;

CREATE VIEW movement AS
SELECT id, account, token_id, delta_units, cause, counterparty, block_number, block_time, tx_hash, fee, fee_recipient,
    run.run_key FROM movement_run run JOIN moved_shape shape ON shape.run_key = run.run_key + 0;

INSERT INTO shapes_meta (name, json)
SELECT 'movementGap', '{"from":' || min(number) || ',"to":' || max(number) || '}' FROM block HAVING count(*) > 0;

CREATE TABLE stored_edge (
    child_position INTEGER NOT NULL, sequence INTEGER NOT NULL, kind TEXT NOT NULL, parent_id INTEGER NOT NULL,
    child_id INTEGER NOT NULL, child_seed BLOB NOT NULL, parent_denom_index INTEGER NOT NULL,
    child_mint_denom_index INTEGER NOT NULL, block_number INTEGER NOT NULL, log_index INTEGER NOT NULL,
    block_time INTEGER NOT NULL, tx_hash BLOB NOT NULL,
    PRIMARY KEY (sequence)
);
INSERT INTO stored_edge
SELECT CAST(substr(id, 69 + length('' || log_index)) AS INTEGER), sequence, kind, parent_id, child_id, child_seed,
    parent_denom_index, child_mint_denom_index, block_number, log_index, block_time, tx_hash
FROM lineage_edge;
DROP TABLE lineage_edge;
CREATE VIEW lineage_edge AS
SELECT CAST('0x' || lower(hex(tx_hash)) || '-' || log_index || '-' || child_position AS TEXT) AS id, sequence, kind,
    parent_id, child_id, child_seed, parent_denom_index, child_mint_denom_index, block_number, log_index, block_time,
    tx_hash FROM stored_edge;

CREATE TABLE stored_activity (
    order_key INTEGER NOT NULL, block_number INTEGER NOT NULL, log_index INTEGER NOT NULL, block_time INTEGER NOT NULL,
    tx_hash BLOB NOT NULL, kind TEXT NOT NULL, actor BLOB NOT NULL, counterparty BLOB, amount_units INTEGER,
    auction_id INTEGER, auction_units INTEGER, token_ids BLOB NOT NULL,
    PRIMARY KEY (order_key)
);
INSERT INTO stored_activity
SELECT order_key, block_number, log_index, block_time, tx_hash, kind, actor, counterparty, amount_units, auction_id,
    auction_units, token_ids
FROM activity;
DROP TABLE activity;
CREATE VIEW activity AS
SELECT CAST('0x' || lower(hex(tx_hash)) || CASE kind WHEN 'mint' THEN '-mint' ELSE '-' || log_index END AS TEXT) AS id,
    order_key, block_number, log_index, block_time, tx_hash, kind, actor, counterparty, amount_units, auction_id,
    auction_units, token_ids FROM stored_activity;

CREATE TABLE mention (
    order_key INTEGER NOT NULL, token_group INTEGER NOT NULL, members INTEGER NOT NULL,
    PRIMARY KEY (order_key, token_group)
) WITHOUT ROWID;
INSERT INTO mention
SELECT order_key, token_id / 32, sum(CAST(1 AS INTEGER) << CAST(token_id % 32 AS INT))
FROM activity_token GROUP BY order_key, token_id / 32;
DROP TABLE activity_token;
