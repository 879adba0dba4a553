use crate::{files, wallet::NodeFlags};
use anyhow::{Context, Result, anyhow};
use clap::ValueEnum;
use shapes_plan::ids;
use shapes_protocol::abi::IShapes;
use shapes_web::PngError;
use std::{
    io::{self, IsTerminal, Write},
    path::PathBuf,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Format {
    Svg,
    Png,
    /// The metadata
    #[value(alias = "metadata")]
    Json,
}

/// Save a Shape's picture or metadata, as the contract gives it
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// The Shape
    id: String,

    /// A .svg, .png or .json file [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,

    /// The format, if the file's name does not say
    #[arg(long, ignore_case = true)]
    format: Option<Format>,

    /// A PNG's width in pixels
    #[arg(long, default_value_t = 1_000, value_parser = clap::value_parser!(u16).range(5..=8_000))]
    width: u16,

    #[command(flatten)]
    node: NodeFlags,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let id = ids::one(&self.id)?;
        let output = self.output.filter(|path| path.as_os_str() != "-");
        let format = match (self.format, &output) {
            (Some(format), _) => format,
            (None, None) => Format::Svg,
            (None, Some(path)) => Format::from_str(&path.extension().unwrap_or_default().to_string_lossy(), true)
                .map_err(|_| {
                    anyhow!("{} does not end in .svg, .png or .json; rename it, or give --format", path.display())
                })?,
        };
        let client = self.node.connect()?;
        let bytes = match format {
            Format::Json => client.view(IShapes::metadataJSONCall { tokenId: id.0 })?.into_bytes(),
            Format::Svg => client.view(IShapes::svgCall { tokenId: id.0 })?.into_bytes(),
            Format::Png => png(&client.view(IShapes::svgCall { tokenId: id.0 })?, self.width)?,
        };
        match output {
            Some(path) => files::replace(&path, |file| Ok(file.write_all(&bytes)?))
                .with_context(|| format!("cannot write {}", path.display())),
            // What the chain says must not steer a terminal.
            None if io::stdout().is_terminal() => {
                Ok(writeln!(io::stdout(), "{}", String::from_utf8_lossy(&bytes).replace(char::is_control, " "))?)
            }
            None => Ok(io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush())?),
        }
    }
}

fn png(svg: &str, width: u16) -> Result<Vec<u8>> {
    shapes_web::png(svg, width).map_err(|error| match error {
        PngError::NotSvg(ref cause) => anyhow!("{error} ({cause}); save it as .svg to look"),
        PngError::NoSize => error.into(),
    })
}
