//! The files with which the workbench and the page of `--browser` reach a wallet.

use crate::assets::{Asset, SCRIPT, STYLE};

pub(crate) const SENDING_ASSETS: &[Asset] = &[
    // Both pages.
    ("sending.js", SCRIPT, include_bytes!("../assets/sending.js")),
    ("wallets.js", SCRIPT, include_bytes!("../assets/wallets.js")),
    // The page of `--browser`.
    ("command.js", SCRIPT, include_bytes!("../assets/command.js")),
    ("forwarding.js", SCRIPT, include_bytes!("../assets/forwarding.js")),
    ("signing.js", SCRIPT, include_bytes!("../assets/signing.js")),
    // The workbench.
    ("account.js", SCRIPT, include_bytes!("../assets/account.js")),
    ("bench.js", SCRIPT, include_bytes!("../assets/bench.js")),
    ("chain.js", SCRIPT, include_bytes!("../assets/chain.js")),
    ("checks.js", SCRIPT, include_bytes!("../assets/checks.js")),
    ("fate.js", SCRIPT, include_bytes!("../assets/fate.js")),
    ("earlier.js", SCRIPT, include_bytes!("../assets/earlier.js")),
    ("holdings.js", SCRIPT, include_bytes!("../assets/holdings.js")),
    ("journal.js", SCRIPT, include_bytes!("../assets/journal.js")),
    ("run.js", SCRIPT, include_bytes!("../assets/run.js")),
    ("run-view.js", SCRIPT, include_bytes!("../assets/run-view.js")),
    ("stepping.js", SCRIPT, include_bytes!("../assets/stepping.js")),
    ("templates.js", SCRIPT, include_bytes!("../assets/templates.js")),
    ("workbench.css", STYLE, include_bytes!("../assets/workbench.css")),
    ("workbench.js", SCRIPT, include_bytes!("../assets/workbench.js")),
    ("workbench-page.js", SCRIPT, include_bytes!("../assets/workbench-page.js")),
];
