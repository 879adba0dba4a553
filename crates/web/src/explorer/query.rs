use crate::failure::Failure;
use axum::{extract, http::Uri};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use shapes_index::store::ListQuery;

/// A page's address, with the fields that a form left empty taken out.
#[derive(Clone)]
pub(super) struct Query {
    path: String,
    pairs: Vec<(String, String)>,
    /// On a page with several lists, the id of the one that is being paged.
    list: Option<&'static str>,
}

impl Query {
    pub(super) fn of(uri: &Uri) -> Self {
        let pairs = extract::Query::<Vec<(String, String)>>::try_from_uri(uri).map(|query| query.0).unwrap_or_default();
        Self {
            path: uri.path().into(),
            pairs: pairs.into_iter().filter(|(_, value)| !value.trim().is_empty()).collect(),
            list: None,
        }
    }

    /// The same address, for paging the list in the section with this id and leaving the others as they are.
    pub(super) fn of_list(&self, id: &'static str) -> Self {
        Self { list: Some(id), ..self.clone() }
    }

    /// The place on the page to come back to after paging.
    pub(super) fn anchor(&self) -> String {
        self.list.map(|id| format!("#{id}")).unwrap_or_default()
    }

    /// Tells the pagers of one page apart, for a screen reader.
    pub(super) fn pager_label(&self) -> String {
        self.list.map_or("Pages".into(), |id| format!("Pages of {id}"))
    }

    fn paging_name(&self, name: &str) -> String {
        self.list.map_or(name.into(), |id| format!("{id}{name}"))
    }

    pub(super) fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.pairs.iter().filter(move |pair| pair.0 == name).map(|pair| pair.1.trim())
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.all(name).last()
    }

    pub(super) fn number(&self, name: &str) -> Result<Option<u64>, Failure> {
        let read = |text: &str| text.replace([',', '_', ' '], "").parse::<u32>().map(u64::from);
        self.get(name)
            .map(read)
            .transpose()
            .map_err(|_| Failure::bad_request(format!("the {name} must be a whole number")))
    }

    /// A list's place, as the pager's links give it.
    pub(super) fn paged(&self, limit: usize) -> ListQuery {
        let cursor = |name| self.get(&self.paging_name(name)).map(String::from);
        ListQuery { after: cursor("after"), before: cursor("before"), limit: Some(limit), ..ListQuery::default() }
    }

    /// This page at another place in its list.
    pub(super) fn link(&self, name: &str, value: &str) -> String {
        let replaced = [name, "after", "before"].map(|name| self.paging_name(name));
        let kept = self.pairs.iter().filter(|pair| !replaced.contains(&pair.0));
        let encode = |text| utf8_percent_encode(text, NON_ALPHANUMERIC);
        let pairs = kept.map(|pair| (pair.0.as_str(), pair.1.as_str())).chain([(replaced[0].as_str(), value)]);
        let pairs: Vec<String> = pairs.map(|(name, value)| format!("{}={}", encode(name), encode(value))).collect();
        format!("{}?{}", self.path, pairs.join("&"))
    }
}
