use crate::failure::Failure;
use axum::{extract, http::Uri};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use shapes_index::store::ListQuery;

/// The parameters that give a place in a list. On a page with several lists, each begins with its list's id.
const PLACES: [&str; 3] = ["after", "before", "page"];

/// A page's address, with the fields that a form left empty taken out.
#[derive(Clone, Default)]
pub(super) struct Query {
    path: String,
    pairs: Vec<(String, String)>,
    /// On a page with several lists, the id of the one that is being paged.
    list: Option<&'static str>,
    /// The id of the section to come back to after paging.
    section: Option<&'static str>,
    /// The earlier block that the page is of, once that has been checked.
    block: Option<u64>,
}

impl Query {
    pub(super) fn of(uri: &Uri) -> Self {
        let pairs = extract::Query::<Vec<(String, String)>>::try_from_uri(uri).map(|query| query.0).unwrap_or_default();
        Self {
            path: uri.path().into(),
            pairs: pairs.into_iter().filter(|(_, value)| !value.trim().is_empty()).collect(),
            list: None,
            section: None,
            block: None,
        }
    }

    /// The same address as of a block, or with `None` of the newest, whatever was typed.
    pub(super) fn at(mut self, block: Option<u64>) -> Self {
        self.pairs.retain(|pair| pair.0 != "block");
        self.pairs.extend(block.map(|block| ("block".into(), block.to_string())));
        Self { block, ..self }
    }

    pub(super) const fn block(&self) -> Option<u64> {
        self.block
    }

    pub(super) fn path(&self) -> &str {
        &self.path
    }

    /// The parameters that are neither the block nor a place in a list.
    pub(super) fn filters(&self) -> impl Iterator<Item = (&str, &str)> {
        self.pairs().filter(|(name, _)| *name != "block" && !PLACES.iter().any(|place| name.ends_with(place)))
    }

    fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.pairs.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// The same address, for paging the list in the section with this id and leaving the others as they are.
    pub(super) fn of_list(&self, id: &'static str) -> Self {
        Self { list: Some(id), ..self.anchored(id) }
    }

    /// The same address, for paging the page's main list, which is in the section with this id.
    pub(super) fn anchored(&self, id: &'static str) -> Self {
        Self { section: Some(id), ..self.clone() }
    }

    /// The place on the page to come back to after paging.
    pub(super) fn anchor(&self) -> String {
        self.section.map(|id| format!("#{id}")).unwrap_or_default()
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

    /// A list's place, as the pager's links give it, and the page's block.
    pub(super) fn paged(&self, limit: usize) -> ListQuery {
        let cursor = |name| self.get(&self.paging_name(name)).map(String::from);
        ListQuery {
            after: cursor("after"),
            before: cursor("before"),
            limit: Some(limit),
            block: self.block,
            ..ListQuery::default()
        }
    }

    pub(super) fn has_cursor(&self) -> bool {
        ["after", "before"].iter().any(|name| self.get(&self.paging_name(name)).is_some())
    }

    /// The place in a list whose pages go by number.
    pub(super) fn page_number(&self) -> Result<Option<usize>, Failure> {
        Ok(self.number(&self.paging_name("page"))?.and_then(|page| usize::try_from(page).ok()))
    }

    pub(super) fn on_page(&self, page: usize) -> Self {
        let mut query = self.clone();
        query.pairs.push((self.paging_name("page"), page.to_string()));
        query
    }

    /// This page at another place in its list.
    pub(super) fn link(&self, name: &str, value: &str) -> String {
        let name = self.paging_name(name);
        let kept = self.without_place().filter(|pair| pair.0 != name);
        self.with(kept.chain([(name.as_str(), value)]))
    }

    /// This page at the start of its list.
    pub(super) fn first_page(&self) -> String {
        self.with(self.without_place())
    }

    /// This page with the same filters, of the newest block.
    pub(super) fn as_it_is_now(&self) -> String {
        self.with(self.filters())
    }

    /// Another page, which has no query yet, with the block that this one's address has.
    pub(super) fn with_same_block(&self, path: &str) -> String {
        Self { path: path.into(), ..Self::default() }.with(self.get("block").map(|block| ("block", block)).into_iter())
    }

    pub(super) fn url(&self) -> String {
        self.with(self.pairs())
    }

    fn without_place(&self) -> impl Iterator<Item = (&str, &str)> {
        let places = PLACES.map(|name| self.paging_name(name));
        self.pairs().filter(move |(name, _)| places.iter().all(|place| place != name))
    }

    fn with<'a>(&self, pairs: impl Iterator<Item = (&'a str, &'a str)>) -> String {
        let encode = |text| utf8_percent_encode(text, NON_ALPHANUMERIC);
        let pairs: Vec<String> = pairs.map(|(name, value)| format!("{}={}", encode(name), encode(value))).collect();
        if pairs.is_empty() { self.path.clone() } else { format!("{}?{}", self.path, pairs.join("&")) }
    }
}
