//! The library's validation, without its execution. It offers the two only together.

use async_graphql::{
    Request, Response, ServerError,
    async_trait::async_trait,
    dynamic::Schema,
    extensions::{Extension, ExtensionContext, ExtensionFactory, NextExecute},
};
use std::sync::Arc;

/// As a schema's extension, it ends a valid request before its first field, if the request has this among its data.
pub(super) struct OnlyValidate;

impl ExtensionFactory for OnlyValidate {
    fn create(&self) -> Arc<dyn Extension> {
        Arc::new(Self)
    }
}

#[async_trait]
impl Extension for OnlyValidate {
    async fn execute(&self, context: &ExtensionContext<'_>, name: Option<&str>, next: NextExecute<'_>) -> Response {
        if context.data_opt::<Self>().is_some() { Response::default() } else { next.run(context, name).await }
    }
}

/// Checks a request by the specification's rules, and that it says which of its operations to run.
pub(super) fn validate(schema: &Schema, request: Request) -> Result<(), Vec<ServerError>> {
    futures_executor::block_on(schema.execute(request.data(OnlyValidate))).into_result().map(drop)
}
