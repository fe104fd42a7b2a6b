//! What the command may read, and how much of it.

use std::path::PathBuf;

use anyhow::{Context, bail};
use matgraph::files::{DirectoryResolver, Limits};

#[derive(clap::Args)]
#[command(next_help_heading = "For files from strangers")]
pub struct Trust {
    /// Read no material, image or model outside this folder; repeat it for more
    #[arg(long, global = true, value_name = "DIR")]
    root: Vec<PathBuf>,
    /// Refuse materials that have hand-written WGSL
    #[arg(long, global = true)]
    no_wgsl: bool,
    /// Change file_bytes, punctuation, image_bytes, nodes, nesting or array_length
    #[arg(long, global = true, value_name = "NAME=N", value_parser = limit)]
    limit: Vec<(String, usize)>,
}

fn limit(text: &str) -> anyhow::Result<(String, usize)> {
    let (name, number) = text.split_once('=').context("write it as in `nodes=5000`")?;
    let limit = (name.to_owned(), number.parse()?);
    set(&mut Limits::default(), &limit).map(|()| limit)
}

fn set(limits: &mut Limits, (name, number): &(String, usize)) -> anyhow::Result<()> {
    let at_most = |most: usize| match *number <= most {
        true => Ok(*number),
        false => Err(anyhow::anyhow!("`{name}` can be at most {most}")),
    };

    match name.as_str() {
        "file_bytes" => limits.file_bytes = at_most(u32::MAX as usize)? as u64,
        "punctuation" => limits.punctuation = *number,
        "image_bytes" => limits.image_bytes = *number as u64,
        "nodes" => limits.nodes = at_most(1_000_000)?,
        "nesting" => limits.nesting = at_most(128)?,
        "array_length" => limits.array_length = at_most(32_768)?,
        _ => bail!("there is no limit `{name}`; `--help` lists them"),
    }
    Ok(())
}

impl Trust {
    /// Whether the flags say that the files are a stranger's. A limit may as well be a raised one.
    #[cfg(feature = "editor")]
    pub fn is_wary(&self) -> bool {
        self.no_wgsl || !self.root.is_empty()
    }

    pub fn files(&self) -> anyhow::Result<DirectoryResolver> {
        let mut limits = Limits::default();
        limits.allows_wgsl = !self.no_wgsl;
        self.limit.iter().try_for_each(|limit| set(&mut limits, limit))?;
        let files = DirectoryResolver::default().with_limits(limits);
        Ok(if self.root.is_empty() { files } else { files.confined_to(&self.root)? })
    }
}
