//! Resolving the selected fields, and writing each value as JSON at once. No more is held than the objects on the way
//! to the current field.

use super::{
    definitions::Output,
    resolver::{RequestContext, ResolverContext, refusal},
    selection::{SelectedField, SelectedObject},
};
use crate::failure::Failure;
use async_graphql::{Error, ServerError, dynamic::TypeRef};
use std::{
    any::Any,
    io::{self, Write},
};

/// More errors than this only repeat the first, once for each row.
pub(super) const ERRORS_SHOWN: usize = 10;
const MAX_BYTES: usize = 32 << 20;
/// Bytes are passed on, and the limits checked, in pieces of about this size.
const PIECE: usize = 16 << 10;

/// Writes `{"data":…}`. On errors, what was written is to be dropped.
pub(super) fn write(
    request: &RequestContext<'_>,
    root: &SelectedObject<'_>,
    out: &mut dyn Write,
) -> Result<(), Vec<ServerError>> {
    let mut answer = Answer { request, out, piece: Vec::with_capacity(2 * PIECE), bytes: 0, errors: Vec::new() };
    // Every failure to write is among the errors.
    drop(answer.write_data(root));
    if answer.errors.is_empty() { Ok(()) } else { Err(answer.errors) }
}

/// Its methods fail only when no more is to be resolved.
struct Answer<'a> {
    request: &'a RequestContext<'a>,
    out: &'a mut dyn Write,
    piece: Vec<u8>,
    /// In the pieces before this one.
    bytes: usize,
    errors: Vec<ServerError>,
}

impl Answer<'_> {
    fn write_data(&mut self, root: &SelectedObject<'_>) -> io::Result<()> {
        self.piece.extend_from_slice(b"{\"data\":");
        self.write_object(root, &())?;
        self.piece.push(b'}');
        self.flush()
    }

    fn write_object(&mut self, selected: &SelectedObject<'_>, object: &dyn Any) -> io::Result<()> {
        // Released clients get null for an object whose fields are all skipped.
        if selected.fields.is_empty() {
            return self.write_all(b"null");
        }
        for (place, field) in selected.fields.iter().enumerate() {
            // A name in GraphQL has nothing that JSON would escape.
            self.piece.extend_from_slice(if place == 0 { b"{\"" } else { b",\"" });
            self.piece.extend_from_slice(field.key.as_bytes());
            self.piece.extend_from_slice(b"\":");
            self.write_field(selected, field, object)?;
            self.flush_if_full()?;
        }
        self.piece.push(b'}');
        Ok(())
    }

    fn write_field(&mut self, of: &SelectedObject<'_>, field: &SelectedField<'_>, parent: &dyn Any) -> io::Result<()> {
        let Some(definition) = field.definition else { return write!(self.piece, "\"{}\"", of.type_name) };
        match (definition.resolve)(parent, &ResolverContext::new(self.request, field)) {
            Ok(Some(output)) => self.write_output(output, &field.inner),
            Ok(None) if matches!(definition.kind, TypeRef::NonNull(_)) => {
                self.report(field, &Error::new("internal: non-null types require a return value"))
            }
            Ok(None) => self.write_all(b"null"),
            Err(error) => self.report(field, &error),
        }
    }

    fn write_output(&mut self, output: Output<'_>, inner: &SelectedObject<'_>) -> io::Result<()> {
        match output {
            Output::Value(json) => serde_json::to_writer(&mut self.piece, &json)?,
            Output::Cell(column, value, ladder) => column.write_json(value, *ladder, &mut self.piece),
            Output::Written(write) => {
                if let Err(error) = write(self) {
                    return if self.errors.is_empty() { self.stop(error.into()) } else { Err(error) };
                }
            }
            Output::Object(object) => self.write_object(inner, &*object)?,
            Output::Objects(objects) => {
                self.piece.push(b'[');
                for (place, object) in objects.iter().enumerate() {
                    if place > 0 {
                        self.piece.push(b',');
                    }
                    self.write_object(inner, &**object)?;
                }
                self.piece.push(b']');
            }
        }
        Ok(())
    }

    /// The other fields still run, so that a client learns of their errors too.
    fn report(&mut self, field: &SelectedField<'_>, error: &Error) -> io::Result<()> {
        let mentions = field.mentions.iter().take(ERRORS_SHOWN - self.errors.len());
        self.errors.extend(mentions.map(|mention| error.clone().into_server_error(mention.pos)));
        if self.errors.len() < ERRORS_SHOWN { Ok(()) } else { Err(io::ErrorKind::Other.into()) }
    }

    fn stop(&mut self, Error { message, source, extensions }: Error) -> io::Result<()> {
        self.errors.push(ServerError { source, extensions, ..ServerError::new(message, None) });
        Err(io::ErrorKind::Other.into())
    }

    fn flush_if_full(&mut self) -> io::Result<()> {
        if self.piece.len() < PIECE { Ok(()) } else { self.flush() }
    }

    fn pass_on(&mut self) -> Result<(), Error> {
        self.bytes += self.piece.len();
        if self.bytes > MAX_BYTES {
            let advice = "lower its limits or ask for fewer fields";
            return Err(refusal("TooLarge", format!("an answer may hold at most {MAX_BYTES} bytes; {advice}")));
        }
        self.request.deadline.check().map_err(Failure::from)?;
        if self.errors.is_empty() {
            self.out.write_all(&self.piece)?;
        }
        Ok(())
    }
}

impl Write for Answer<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.piece.extend_from_slice(bytes);
        self.flush_if_full()?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let outcome = self.pass_on();
        self.piece.clear();
        match outcome {
            Ok(()) => Ok(()),
            Err(error) if self.errors.is_empty() => self.stop(error),
            Err(_) => Err(io::ErrorKind::Other.into()),
        }
    }
}
