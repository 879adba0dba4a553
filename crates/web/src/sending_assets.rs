//! The files with which the workbench and the page of `--browser` reach a wallet.

use crate::assets::{Asset, SCRIPT};

pub(crate) const SENDING_ASSETS: &[Asset] = &[
    ("command.js", SCRIPT, include_bytes!("../assets/command.js")),
    ("forwarding.js", SCRIPT, include_bytes!("../assets/forwarding.js")),
    ("sending.js", SCRIPT, include_bytes!("../assets/sending.js")),
    ("signing.js", SCRIPT, include_bytes!("../assets/signing.js")),
    ("wallets.js", SCRIPT, include_bytes!("../assets/wallets.js")),
    ("workbench.js", SCRIPT, include_bytes!("../assets/workbench.js")),
];
