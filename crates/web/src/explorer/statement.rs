//! An account's statement: as a page, as files, and the links to those on the holder's page.

use super::{
    Page, Rendered, Request,
    as_of::{AsOf, timed_block},
    contracts::{Contracts, lack},
    form::Form,
    handle::Handle,
    live_page, paging,
    parts::{abridged, account_at, as_of, count, ether, token_url, when},
    query::Query,
};
use crate::{
    answer::AnswerWriter,
    app::App,
    failure::Failure,
    readers::Lane,
    serving::Connection,
    statement::{Format, Kind, Line, Period, Side, Statement, summary::Figure},
};
use alloy_primitives::Address;
use axum::{
    Extension, Router,
    extract::{Path, State},
    http::{StatusCode, Uri, header},
    response::{IntoResponse, Response},
    routing::get,
};
use maud::{Markup, html};
use shapes_index::{Error, store::Snapshot};
use shapes_plan::{address, date};
use std::{io::Write, sync::Arc};

const LINES_PER_PAGE: usize = 50;
const IDS_SHOWN: usize = 3;
const YEARS_OFFERED: usize = 3;

#[derive(Clone, Copy)]
struct File {
    format: Format,
    name: &'static str,
    extension: &'static str,
    media_type: &'static str,
}

const FILES: [File; 3] = [
    File { format: Format::Text, name: "Text", extension: "txt", media_type: "text/plain; charset=utf-8" },
    File { format: Format::Csv, name: "CSV", extension: "csv", media_type: "text/csv; charset=utf-8" },
    File { format: Format::Json, name: "JSON", extension: "json", media_type: "application/json" },
];

pub(super) fn routes() -> Router<Arc<App>> {
    let router = Router::new().route("/holders/{address}/statement", live_page(page));
    FILES.into_iter().fold(router, |router, file| {
        let handler = move |app, connection, address, uri| download(file, app, connection, address, uri);
        router.route(&format!("/holders/{{address}}/statement.{}", file.extension), get(handler))
    })
}

/// A mistyped address would get a clean statement of nothing.
fn checked_address(text: &str) -> Result<Address, Failure> {
    address::read(text).map_err(|error| Failure::not_found(format!("that account has no statement: {error}")))
}

fn period(query: &Query) -> Result<Period, Failure> {
    Ok(Period::read(query.get("year"), query.get("from"), query.get("to"))?)
}

async fn download(
    file: File,
    State(app): State<Arc<App>>,
    Extension(connection): Extension<Arc<Connection>>,
    Path(address): Path<String>,
    uri: Uri,
) -> Result<Response, Failure> {
    let address = checked_address(&address)?;
    let query = Query::of(&uri);
    if query.filters().any(|(name, _)| !["year", "from", "to"].contains(&name)) {
        return Err(Failure::bad_request("a statement takes only year, from, to and block, in lower case"));
    }
    let period = period(&query)?;
    let reader = app.options.reader.clone();
    let body = app.readers.run(Lane::Quick, move |deadline| {
        let mut snapshot = reader.snapshot_until(deadline.clone())?;
        let text = match AsOf::read(&mut snapshot, &query)? {
            AsOf::Refused(reason) => return Err(Failure::bad_request(reason)),
            as_of => Statement::read_as_of(&mut snapshot, address, period, as_of.block())?.write(file.format),
        };
        drop(snapshot);
        let mut writer = AnswerWriter::new(&connection, deadline);
        let written = writer.write_all(text.as_bytes());
        written.map_err(|error| Failure::new(StatusCode::SERVICE_UNAVAILABLE, error.to_string()))?;
        Ok(writer.finish())
    });
    let days: String = period.dates().iter().flatten().map(|time| format!("-{}", &time[..10])).collect();
    let disposition = format!("attachment; filename=\"statement-{address:#x}{days}.{}\"", file.extension);
    let headers = [
        (header::CONTENT_TYPE, file.media_type),
        (header::CONTENT_DISPOSITION, &disposition),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    Ok((headers, body.await?).into_response())
}

/// `url` gives the address of the statement whose path ends so.
fn file_links(period: &str, url: impl Fn(&str) -> String) -> [Markup; 3] {
    FILES.map(|File { name, extension, .. }| {
        html! { a href=(url(&format!(".{extension}"))) download aria-label=(format!("{name} of {period}")) { (name) } }
    })
}

/// The holder's page offers its last few years, and all time.
pub(super) fn downloads(snapshot: &mut Snapshot, address: Address, block: Option<u64>) -> Result<Markup, Failure> {
    let blocks = [snapshot.deployment().block, snapshot.collection(block)?.block];
    let mut year_of = |block| -> Result<u32, Failure> {
        Ok(date::write(timed_block(snapshot, block)?.timestamp)[..4].parse().expect("a date begins with its year"))
    };
    let years = (year_of(blocks[0])?..=year_of(blocks[1])?).rev().take(YEARS_OFFERED);
    let periods =
        years.map(|year| (year.to_string(), format!("?year={year}"))).chain([("All time".into(), String::new())]);
    Ok(html! {
        section #statements {
            h2 { "Statements" a.aside href=(as_of(format!("/holders/{address:#x}/statement"), block)) { "Other dates" } }
            table.brief {
                thead { tr { th { "Period" } th colspan="3" { "Download" } } }
                tbody {
                    @for (name, search) in periods {
                        @let url = |ending: &str| as_of(format!("/holders/{address:#x}/statement{ending}{search}"), block);
                        tr { td { a href=(url("")) { (name) } } @for link in file_links(&name, url) { td { (link) } } }
                    }
                }
            }
        }
    })
}

fn page(snapshot: &mut Snapshot, Request { subject, query, .. }: &Request) -> Rendered {
    let address = checked_address(subject)?;
    let mut form = Form::new(query);
    form.text("Year", "year", "YYYY", |year| Ok(Period::read(Some(year), None, None)?));
    form.text("Or from", "from", "YYYY-MM-DD", |from| Ok(Period::read(None, Some(from), None)?));
    form.text("To", "to", "YYYY-MM-DD", |to| Ok(Period::read(None, None, Some(to))?));
    let read = period(query).and_then(|period| match Statement::read_as_of(snapshot, address, period, query.block()) {
        Err(Error::Incomplete(reason)) => Ok(lack("There is no statement of this period yet.", &reason)),
        statement => draw(snapshot, query, &statement?),
    });
    let statement = match read {
        Err(failure) if failure.status.is_client_error() => {
            if form.is_valid() {
                form.refuse_all(&failure.message);
            }
            Markup::default()
        }
        statement => statement?,
    };
    let body = html! {
        h1 { "Statement" }
        p.lead { "Of " (account_at(address, query.block())) ". Dates are in UTC, and both ends count whole." }
        (form.draw_with_button("Show the period", ""))
        (statement)
    };
    Page::filtered(&format!("Statement of {}", abridged(&address.to_string())), &form, body)
}

fn draw(snapshot: &mut Snapshot, query: &Query, statement: &Statement) -> Result<Markup, Failure> {
    let contracts = Contracts::at(snapshot, query.block())?;
    let holdings = statement.holdings();
    let [from, to] = statement.period.dates();
    let dates = [("from", from), ("to", to)].map(|(name, date)| date.map(|date| format!("{name}={date}")));
    let search = dates.into_iter().flatten().collect::<Vec<_>>().join("&");
    let search = if search.is_empty() { search } else { format!("?{search}") };
    let url =
        |ending: &str| as_of(format!("/holders/{:#x}/statement{ending}{search}", statement.account), query.block());
    let lines = |id, heading: &str, lines: &[Line]| -> Result<Markup, Failure> {
        let draw = |lines: &[Line]| {
            Ok(html! { ol.lines { @for line in lines { (draw_line(line, &contracts, query.block())) } } })
        };
        Ok(html! {
            @if !lines.is_empty() {
                section id=(id) { h2 { (heading) } (paging::numbered(&query.of_list(id), lines, LINES_PER_PAGE, "line", draw)?) }
            }
        })
    };
    Ok(html! {
        p { (statement.coverage()) }
        @for note in &statement.notes { p.notice { (note) } }
        p.links.downloads { "Download as" @for link in file_links("this statement", url) { (link) } }
        section #direct {
            h2 { "Held directly" }
            (figures(&statement.figures()))
            @for footnote in statement.footnotes() { p.quiet { (footnote) } }
        }
        @if !holdings.is_empty() || !statement.lines_apart.is_empty() {
            section #custody {
                h2 { "Shown apart" }
                @if !holdings.is_empty() {
                    table.brief {
                        thead { tr { th { "Where" } th.number { "Opening" } th.number { "Closing" } } }
                        tbody { @for it in holdings { tr { td { (it.label) } td.number { (ether(it.opening.0)) } td.number { (ether(it.closing.0)) } } } }
                    }
                }
                (figures(&statement.figures_apart()))
            }
        }
        (lines("lines", "In and out", &statement.lines)?)
        (lines("apart", "Lines apart", &statement.lines_apart)?)
    })
}

fn figures(figures: &[Figure]) -> Markup {
    html! {
        @if !figures.is_empty() {
            dl.traits.brief { @for it in figures { dt.part[it.is_part] { (it.label) } dd.number.part[it.is_part] { (ether(it.wei.0)) } } }
        }
    }
}

fn draw_line(line: &Line, contracts: &Contracts, block: Option<u64>) -> Markup {
    let (sign, preposition) = match line.kind.side() {
        Side::In => ("+", " from "),
        Side::Out => ("−", " to "),
        Side::Apart => (
            "",
            match line.kind {
                Kind::PacksReceived | Kind::Proceeds => " from ",
                Kind::PacksGiven | Kind::RedeemedFromPacks | Kind::WinningBids => " to ",
                _ => " held by ",
            },
        ),
    };
    let (shown, more) = line.token_ids.split_at(line.token_ids.len().min(IDS_SHOWN));
    html! {
        li {
            strong { (line.label()) }
            span.number { (sign) (ether(line.amount_wei.0)) }
            span.what {
                @if let Some(it) = line.holding { (Handle::new(contracts, it.kind, it.contract, it.id).link(block)) }
                @for id in shown { a href=(token_url(*id, block)) { "#" (id) } " " }
                @if !more.is_empty() { "and " (count(more.len() as u64)) " more" }
                @if let Some(party) = line.counterparty { (preposition) (contracts.party(party)) }
                @if !line.fee_wei.0.is_zero() { " for a fee of " (ether(line.fee_wei.0)) }
            }
            span.number.quiet { @if let Some(balance) = line.balance_wei { "Balance " (ether(balance.0)) } }
            (when(line.timestamp, line.block_number, line.tx_hash, block))
        }
    }
}
