//! Drawing an SVG picture as a PNG, for the places that show no SVG.

use resvg::{tiny_skia, usvg};

/// Why a picture cannot be drawn.
#[derive(Debug, thiserror::Error)]
pub enum PngError {
    /// It does not parse.
    #[error("the contract's picture is not SVG")]
    NotSvg(#[source] usvg::Error),
    /// It is empty, or far taller than it is wide.
    #[error("the contract's picture has no usable size")]
    NoSize,
}

/// The picture as a PNG file of this width.
pub fn png(svg: &str, width: u16) -> Result<Vec<u8>, PngError> {
    let mut options = usvg::Options::default();
    // The admin can set any renderer, and its pictures may not read our files.
    options.image_href_resolver.resolve_string = Box::new(|_, _| None);
    let tree = usvg::Tree::from_str(svg, &options).map_err(PngError::NotSvg)?;
    let size = tree.size().to_int_size().scale_to_width(width.into()).filter(|size| size.height() <= 4 * size.width());
    let pixels = size.and_then(|size| tiny_skia::Pixmap::new(size.width(), size.height()));
    let mut pixels = pixels.ok_or(PngError::NoSize)?;
    let scale = f32::from(width) / tree.size().width();
    resvg::render(&tree, tiny_skia::Transform::from_scale(scale, scale), &mut pixels.as_mut());
    Ok(pixels.encode_png().expect("pixels can be encoded into memory"))
}
