//! The page's markup, which `assets/signing.js` fills.

use maud::{DOCTYPE, Markup, html};

pub(super) fn signing(chain_id: u64) -> Markup {
    let body = html! {
        p.lead {
            "A command in your terminal sends through this page, on chain "
            span #chain { (chain_id) }
            ". Keep the page open until the command ends."
        }
        noscript { p.notice { "This page needs JavaScript to reach your wallet." } }
        p #status .notice role="status" { "Looking for a wallet…" }
        div #wallets .row {}
        section #request hidden {
            h2 { "Transaction" }
            p #description {}
        }
        section #history hidden {
            h2 { "Progress" }
            div role="log" { ol #progress {} }
        }
        script type="module" src="/assets/signing.js" {}
    };
    document("Confirm in your wallet", &body)
}

pub(super) fn without_token() -> Markup {
    let body = html! {
        p.lead {
            "This page opens only by the whole link that the command printed in your terminal. "
            "Each command prints a new one."
        }
    };
    document("Use the printed link", &body)
}

fn document(title: &str, body: &Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Shapes" }
                link rel="icon" href="/cards/10.svg";
                link rel="stylesheet" href="/assets/explorer.css";
            }
            body.signing {
                header.bar { span.brand { "Shapes" } }
                main {
                    h1 { (title) }
                    (body)
                }
                footer { "Your keys stay in your wallet. This page is served by the command, to this computer alone." }
            }
        }
    }
}
