//! A form that filters a list. A field is declared once, which both reads it and draws it, with any error beside it.

use super::{layout::sentence, query::Query};
use crate::failure::Failure;
use maud::{Markup, html};

pub(super) struct Form<'a> {
    query: &'a Query,
    fields: Vec<Markup>,
    errors: Vec<Markup>,
}

/// One option of a drop-down list: how the address names it, its text, and what it means.
pub(super) type Choice<T> = (String, String, T);

/// An option whose name in the address is its text in lower case.
pub(super) fn named<T>(text: &str, meaning: T) -> Choice<T> {
    (text.to_lowercase(), text.into(), meaning)
}

/// The error of the field with this name.
pub(super) fn error_beside(name: &str, message: &str) -> Markup {
    html! { p.notice.error id=(format!("{name}-error")) role="alert" { (sentence(message)) } }
}

impl<'a> Form<'a> {
    pub(super) const fn new(query: &'a Query) -> Self {
        Self { query, fields: Vec::new(), errors: Vec::new() }
    }

    /// Adds a text field, and gives what it holds, unless that is nothing or wrong.
    pub(super) fn text<T>(
        &mut self,
        label: &str,
        name: &str,
        hint: &str,
        read: impl FnOnce(&str) -> Result<T, Failure>,
    ) -> Option<T> {
        let typed = self.query.get(name);
        let value = typed.map(read).transpose();
        let error = value.as_ref().err().map(|failure| self.refuse(label, name, &failure.message));
        self.fields.push(html! {
            div.field {
                label for=(name) { (label) }
                input id=(name) name=(name) value=[typed] placeholder=(hint) spellcheck="false"
                    aria-invalid=[error.as_ref().map(|_| "true")] aria-describedby=[&error];
            }
        });
        value.ok().flatten()
    }

    /// Adds a drop-down list, and gives the meaning of the chosen option. `unset` is the text for choosing none.
    pub(super) fn choice<T>(
        &mut self,
        label: &str,
        name: &str,
        unset: &str,
        options: impl IntoIterator<Item = Choice<T>>,
    ) -> Option<T> {
        let mut options: Vec<_> = options.into_iter().collect();
        let typed = self.query.get(name);
        let is_typed = |text: &str| typed.is_some_and(|typed| typed.eq_ignore_ascii_case(text));
        let chosen = options.iter().position(|(value, text, _)| is_typed(value) || is_typed(text));
        let unknown = typed.filter(|typed| chosen.is_none() && !typed.eq_ignore_ascii_case(unset));
        let error =
            unknown.map(|_| self.refuse(label, name, &format!("there is no such {name}; choose one from the list")));
        self.fields.push(html! {
            div.field {
                label for=(name) { (label) }
                select id=(name) name=(name) aria-invalid=[unknown.map(|_| "true")] aria-describedby=[&error] {
                    option value="" { (unset) }
                    @for (place, (value, text, _)) in options.iter().enumerate() {
                        option value=(value) selected[chosen == Some(place)] { (text) }
                    }
                    @if let Some(unknown) = unknown { option value=(unknown) selected { (unknown) } }
                }
            }
        });
        chosen.map(|place| options.swap_remove(place).2)
    }

    /// Notes a field's error, and gives the id of the element that says it.
    fn refuse(&mut self, label: &str, name: &str, message: &str) -> String {
        self.errors.push(error_beside(name, &format!("{label}: {message}")));
        format!("{name}-error")
    }

    /// Notes an error that is of the fields together.
    pub(super) fn refuse_all(&mut self, message: &str) {
        self.errors.push(error_beside("form", message));
    }

    /// A list whose form is not valid is left out, since it would not be the one that was asked for.
    pub(super) const fn is_valid(&self) -> bool {
        self.errors.is_empty()
    }

    /// `anchor` is the place on the page to come back to.
    pub(super) fn draw(&self, anchor: &str) -> Markup {
        self.draw_with_button("Filter", anchor)
    }

    pub(super) fn draw_with_button(&self, button: &str, anchor: &str) -> Markup {
        html! {
            // A browser would otherwise fill it in after Back with what was last chosen, which is not what is listed.
            form.row action=(format!("{}{anchor}", self.query.path())) autocomplete="off" {
                @for field in &self.fields { (field) }
                button { (button) }
                @if let Some(block) = self.query.block() { input type="hidden" name="block" value=(block); }
                @for error in &self.errors { (error) }
            }
        }
    }
}
