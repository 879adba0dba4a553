//! Nodes' URLs. A flag gives one, and is repeated for more. A variable cannot be repeated, so it may hold a list.

use crate::{flags::Secret, variables::WithSource};
use clap::parser::ValueSource;

const SCHEMES: [&str; 4] = ["http://", "https://", "ws://", "wss://"];

/// One URL or more.
#[derive(Clone, Debug)]
pub(crate) struct NodeUrls(pub(crate) Vec<Secret>);

/// For a command that fails over from one node to the next.
pub(crate) const ALL: WithSource<NodeUrls> = WithSource(all);

/// For a command that asks one node, and may share its variable with an index.
pub(crate) const FIRST: WithSource<Secret> = WithSource(first);

/// clap quotes a value that is refused, so only one without a URL is refused here.
fn all(text: &str, source: ValueSource) -> Result<NodeUrls, String> {
    let urls = read(text, source);
    if urls.is_empty() {
        return Err("give a node's URL, such as https://node.example/KEY".into());
    }
    Ok(NodeUrls(urls))
}

/// An empty URL is refused only when it is used, since `statement` seldom needs a node.
fn first(text: &str, source: ValueSource) -> Result<Secret, String> {
    Ok(read(text, source).into_iter().next().unwrap_or(Secret(String::new())))
}

fn read(text: &str, source: ValueSource) -> Vec<Secret> {
    let urls = if source == ValueSource::EnvVariable { split(text) } else { vec![text.to_owned()] };
    urls.into_iter().map(Secret::from).collect()
}

/// Parts a list at white space, and at each comma that comes before a scheme. Any other comma belongs to its URL.
fn split(list: &str) -> Vec<String> {
    let mut urls = Vec::new();
    for word in list.split_whitespace().map(|word| word.trim_matches(',')).filter(|word| !word.is_empty()) {
        let mut start = 0;
        for (comma, _) in word.match_indices(',') {
            // A proxy's URL may hold a list of others, as in `?upstreams=https://a,https://b`.
            let holds_urls = word[start..comma].matches("://").nth(1).is_some();
            if starts_with_scheme(&word[comma + 1..]) && !holds_urls {
                urls.push(word[start..comma].to_owned());
                start = comma + 1;
            }
        }
        urls.push(word[start..].to_owned());
    }
    urls
}

fn starts_with_scheme(text: &str) -> bool {
    SCHEMES.iter().any(|scheme| text.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_parted_by_commas_or_white_space() {
        let urls = ["https://a.example/k,ey?x=1,2", "WSS://me:p,w@b.example", "http://c.example/é,é"];
        for separator in [",", ", ", " , ", " ", "\n", ",\r\n\t"] {
            assert_eq!(split(&format!(" {}{separator}", urls.join(separator))), urls, "{separator:?}");
        }
        assert_eq!(split("localhost:8545 localhost:8546"), ["localhost:8545", "localhost:8546"]);
        assert!(split(" , ").is_empty());
    }

    #[test]
    fn a_url_that_holds_others_stays_whole() {
        let proxy = "https://proxy.example/?upstreams=https://a.example,https://b.example";
        assert_eq!(split(&format!("http://c.example,{proxy} http://d.example"))[1..], [proxy, "http://d.example"]);
    }

    #[test]
    fn a_flag_is_never_parted() {
        assert_eq!(all("http://a.example/x,http://y z", ValueSource::CommandLine).unwrap().0.len(), 1);
    }
}
