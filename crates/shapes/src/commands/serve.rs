use crate::{
    flags::Database,
    server::{self, Host, Service, Web},
};
use anyhow::Result;
use shapes_index::store::Reader;

/// Serve an existing index, without writing to it
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    database: Database,

    #[command(flatten, next_help_heading = "Server")]
    host: Host,

    #[command(flatten)]
    web: Web,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let reader = Reader::new(self.database.location()?);
        drop(reader.snapshot(None)?);
        let options = self.web.options(reader)?;
        let listener = self.host.bind(self.web.port, "--port")?;
        let url = server::url(&listener)?;
        let mut service = Service::start()?;
        service.serve(listener, self.web.policy(), || shapes_web::router(options))?;
        tracing::info!("serving GraphQL at {url}/graphql");
        service.wait_for_stop();
        Ok(())
    }
}
