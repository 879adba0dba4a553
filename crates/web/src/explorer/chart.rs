use super::parts::{as_of, count, ether, time};
use crate::failure::Failure;
use maud::{Markup, html};
use shapes_index::{BlockId, shapes::Totals, store::Snapshot};

const SAMPLES: u64 = 120;
/// Charts are drawn in a square of this size, which the page stretches.
const SIZE: u128 = 1_000;

fn scale(value: u64, most: u64) -> u128 {
    u128::from(value) * SIZE / u128::from(most.max(1))
}

pub(super) fn over_time(snapshot: &mut Snapshot, block: Option<u64>) -> Result<Markup, Failure> {
    let samples = snapshot.timeline(SAMPLES, block)?;
    let ladder = snapshot.deployment().ladder;
    let (Some((first, _)), Some((last, _))) = (samples.first(), samples.last()) else { return Ok(html! {}) };
    Ok(html! {
        (line("Backing", &samples, |totals| totals.redeemable_units, |units| ether(ladder.units_to_wei(units))))
        (line("Supply", &samples, |totals| totals.supply, count))
        p.axis {
            span { (time(first.timestamp)) br; "block " (count(first.number)) }
            span { (time(last.timestamp)) br; "block " (count(last.number)) }
        }
    })
}

fn line(name: &str, samples: &[(BlockId, Totals)], value: fn(&Totals) -> u64, show: impl Fn(u64) -> String) -> Markup {
    let first = samples[0].0.number;
    let (last, now) = &samples[samples.len() - 1];
    let peak = samples.iter().map(|(_, totals)| value(totals)).max().unwrap_or_default();
    let steps: String = (samples.iter())
        .map(|(block, totals)| {
            format!("H{}V{}", scale(block.number - first, last.number - first), SIZE - scale(value(totals), peak))
        })
        .collect();
    let label = format!("{name} over time, from {} to {}", show(value(&samples[0].1)), show(value(now)));
    html! {
        figure.chart {
            figcaption { span { (name) } span.quiet { "0 to " (show(peak)) } }
            svg viewBox=(format!("0 0 {SIZE} {SIZE}")) preserveAspectRatio="none" role="img" aria-label=(label) {
                path.area d=(format!("M0 {SIZE}{steps}H{SIZE}V{SIZE}Z")) {}
                path.line d=(format!("M0 {SIZE}{steps}H{SIZE}")) {}
            }
        }
    }
}

pub(super) fn by_denomination(snapshot: &mut Snapshot, block: Option<u64>) -> Result<Markup, Failure> {
    let ladder = snapshot.deployment().ladder;
    let counts = snapshot.supply_by_denomination(block)?;
    let most = counts.iter().map(|(_, live)| *live).max().unwrap_or_default();
    Ok(html! {
        ul.bars {
            @for (rung, live) in counts {
                li {
                    a href=(as_of(format!("/?denomination={}", rung.index()), block) + "#gallery") { (ladder.label(rung)) }
                    svg viewBox=(format!("0 0 {SIZE} 1")) preserveAspectRatio="none" aria-hidden="true" {
                        rect width=(scale(live, most).max(4 * u128::from(live > 0))) height="1" {}
                    }
                    span { (count(live)) }
                }
            }
        }
    })
}
