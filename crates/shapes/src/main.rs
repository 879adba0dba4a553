//! x
use clap::Parser;
mod commands {
    pub(crate) mod replay;
}
#[derive(Parser)]
enum C {
    Replay(commands::replay::Arguments),
}
fn main() -> anyhow::Result<()> {
    let C::Replay(a) = C::parse();
    a.run()
}
