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

CREATE TABLE movement (
    id INTEGER NOT NULL, account BLOB NOT NULL, token_id INTEGER NOT NULL, delta_units INTEGER NOT NULL,
    cause TEXT NOT NULL, counterparty BLOB, block_number INTEGER NOT NULL, block_time INTEGER NOT NULL,
    tx_hash BLOB NOT NULL, fee BLOB, fee_recipient BLOB, is_first INTEGER NOT NULL,
    PRIMARY KEY (id)
);

INSERT INTO shapes_meta (name, json)
SELECT 'movementGap', '{"from":' || min(number) || ',"to":' || max(number) || '}' FROM block HAVING count(*) > 0;
