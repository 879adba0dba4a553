use super::{
    layout::{Layout, Mark},
    length::Length,
};
use crate::{Kind, Modules};
use alloc::string::String;
use core::fmt::{self, Write};

const ROOT_TWO: Length = Length(1_414_213_562_373_095_048);
const TWO_LESS_ROOT_TWO: Length = Length(585_786_437_626_904_952);

/// The card as an SVG document: white on black, or black on white for a Black Shape.
pub fn svg(modules: &Modules, is_black: bool) -> String {
    let mut out = String::with_capacity(256 + 224 * modules.len());
    write_card(&mut out, modules, is_black).expect("writing to a string cannot fail");
    out
}

fn write_card(out: &mut String, modules: &Modules, is_black: bool) -> fmt::Result {
    let (ground, ink) = if is_black { ("#fff", "#000") } else { ("#000", "#fff") };
    out.push_str(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 250 350" width="2000" height="2800" "#);
    write!(
        out,
        r#"shape-rendering="geometricPrecision"><rect x="0" y="0" width="250" height="350" fill="{ground}"/>"#
    )?;
    let layout = Layout::new(modules.denomination());
    for (index, module) in modules.iter().enumerate() {
        write_mark(out, &layout.mark(index, *module), ink)?;
    }
    out.write_str("</svg>")
}

fn write_mark(out: &mut String, mark: &Mark, ink: &str) -> fmt::Result {
    let Mark { module, x, y, size, weight: w } = *mark;
    let solid = module.is_solid();
    let r = size / 2;
    let left = x - r;
    let right = x + r;
    let top = y - r;
    let bottom = y + r;
    // How much a triangle with this inradius shrinks to leave a border of one stroke.
    let shrink = |inradius: Length| (inradius - w).over(inradius);

    let stroked = !solid && module.kind().is_outlined_by_stroke();

    use Step::{Arc, To};
    match module.kind() {
        Kind::Circle => write!(out, r#"<circle cx="{x}" cy="{y}" r="{r}""#)?,
        kind @ (Kind::Square | Kind::HalfSquare) => {
            let height = if kind == Kind::Square { size } else { r };
            write!(out, r#"<rect x="{left}" y="{top}" width="{size}" height="{height}""#)?;
        }
        Kind::Triangle => {
            let h = size * Length::thousandths(866);
            let base = y + h / 2;
            figure(out, solid, &[To(x, y - h / 2), To(right, base), To(left, base)], || {
                let inradius = h / 3;
                let k = shrink(inradius);
                let centre = base - inradius;
                let inner_base = centre + k * inradius;
                [To(x, centre - k * (h - inradius)), To(x + k * r, inner_base), To(x - k * r, inner_base)]
            })?;
        }
        Kind::HalfCircle => figure(out, solid, &[To(left, y), Arc(r, 1, right, y)], || {
            let q = (r - w).other_leg(w);
            [To(x - q, y - w), Arc(r - w, 1, x + q, y - w)]
        })?,
        Kind::QuarterCircle => {
            figure(out, solid, &[To(left, bottom), To(right, bottom), Arc(size, 0, left, top)], || {
                let q = (size - w).other_leg(w);
                [To(left + w, bottom - w), To(left + q, bottom - w), Arc(size - w, 0, left + w, bottom - q)]
            })?
        }
        Kind::Diamond => {
            let corners = |r: Length| [To(x, y - r), To(x + r, y), To(x, y + r), To(x - r, y)];
            figure(out, solid, &corners(r), || corners(r - ROOT_TWO * w))?;
        }
        Kind::RightTriangle => figure(out, solid, &[To(left, top), To(right, top), To(left, bottom)], || {
            let inradius = r * TWO_LESS_ROOT_TWO;
            let k = shrink(inradius);
            let cx = left + inradius;
            let cy = top + inradius;
            let near = k * inradius;
            let far = k * (r.times(2) - inradius);
            [To(cx - near, cy - near), To(cx + far, cy - near), To(cx - near, cy + far)]
        })?,
        Kind::Arc => {
            path(
                out,
                &[To(right, bottom), Arc(size, 0, left, top), To(left, top + w), Arc(size - w, 1, right - w, bottom)],
            )?;
        }
        Kind::Line => {
            let o = w * ROOT_TWO / 2;
            path(out, &[To(left + o, top), To(right, bottom - o), To(right - o, bottom), To(left, top + o)])?;
        }
    }

    if module.turns() != 0 {
        write!(out, r#" transform="rotate({} {x} {y})""#, mark.degrees())?;
    }
    if stroked {
        write!(out, r#" fill="none" stroke="{ink}" stroke-width="{w}"/>"#)
    } else {
        write!(out, r#" fill="{ink}"/>"#)
    }
}

#[derive(Clone, Copy)]
enum Step {
    To(Length, Length),
    /// Radius, sweep flag and end point.
    Arc(Length, u8, Length, Length),
}

/// A filled figure, or its outlined form, which has the `inner` outline cut away.
fn figure<const N: usize>(
    out: &mut String,
    solid: bool,
    outer: &[Step],
    inner: impl FnOnce() -> [Step; N],
) -> fmt::Result {
    if !solid {
        return write!(out, r#"<path fill-rule="evenodd" d="{} {}""#, Outline(outer), Outline(&inner()));
    }
    if outer.iter().any(|step| matches!(step, Step::Arc(..))) {
        return path(out, outer);
    }
    out.push_str(r#"<polygon points=""#);
    for (index, Step::To(x, y) | Step::Arc(_, _, x, y)) in outer.iter().enumerate() {
        write!(out, "{}{x},{y}", if index == 0 { "" } else { " " })?;
    }
    out.write_char('"')
}

fn path(out: &mut String, steps: &[Step]) -> fmt::Result {
    write!(out, r#"<path d="{}""#, Outline(steps))
}

struct Outline<'a>(&'a [Step]);

impl fmt::Display for Outline<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, step) in self.0.iter().enumerate() {
            match step {
                Step::To(x, y) => write!(f, "{}{x},{y} ", if index == 0 { 'M' } else { 'L' })?,
                Step::Arc(radius, sweep, x, y) => write!(f, "A{radius},{radius} 0 0 {sweep} {x},{y} ")?,
            }
        }
        f.write_char('Z')
    }
}
