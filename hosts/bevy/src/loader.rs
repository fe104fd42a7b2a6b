//! Loads material files and packs as assets.

use std::io;
use std::path::Path;
use std::sync::Arc;

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, LoadContext, ReadAssetBytesError};
use bevy::prelude::*;
use matgraph_store::{Code, Diagnostic, Diagnostics, Document, Loader};

use crate::GraphMaterial;
use crate::files::{FetchedFiles, asset_path, file_path, io_error};

#[derive(TypePath)]
pub(crate) struct MaterialLoader(pub(crate) Loader);

impl AssetLoader for MaterialLoader {
    type Asset = GraphMaterial;
    type Settings = ();
    type Error = Diagnostics;

    /// After an error Bevy keeps the asset that it had, and logs the diagnostics.
    async fn load(
        &self,
        reader: &mut dyn Reader,
        _settings: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<GraphMaterial, Diagnostics> {
        let path = file_path(context.path());
        let Document { materials, failed, mut diagnostics, .. } =
            self.read_document(&path, reader, context).await;
        let materials: Vec<_> = materials.into_iter().map(Arc::new).collect();
        let Some(first) = materials.first() else {
            if !diagnostics.has_errors() {
                let error = Diagnostic::error(Code::UnknownName, "the file has no material");
                diagnostics.push(error.with_help("add one, or load another file").in_file(path));
            }
            return Err(diagnostics);
        };
        crate::instances::log(&diagnostics);

        for material in &materials {
            let asset = GraphMaterial::new(material.clone());
            context.add_labeled_asset(material.name().to_owned(), asset);
        }
        let mut whole = GraphMaterial::new(first.clone());
        whole.origin.may_be_stand_in = failed > 0;
        #[cfg(feature = "gltf")]
        {
            whole.origin.siblings = materials;
        }
        Ok(whole)
    }

    /// The extensions of glTF stay with Bevy's loader, which scenes need. A path without a label
    /// still comes here, since Bevy picks its loader by the type of the handle.
    fn extensions(&self) -> &[&str] {
        const ALL: &[&str] =
            &["blend", "mat.toml", "mat.json", "mtlx", "mglib", "usd", "usda", "usdc", "usdz"];
        // Without their features, another plugin may want Blender's and USD's.
        let start = if cfg!(feature = "blend") { 0 } else { 1 };
        if cfg!(feature = "usd") { &ALL[start..] } else { &ALL[start..5] }
    }
}

impl MaterialLoader {
    /// Each attempt names the files that it lacks. Reading them through the context makes them
    /// dependencies, so that a changed parent or include reloads this file.
    async fn read_document(
        &self,
        path: &Path,
        reader: &mut dyn Reader,
        context: &mut LoadContext<'_>,
    ) -> Document {
        let files = Arc::new(FetchedFiles::default());
        let mut bytes = Vec::new();
        let outcome = reader.read_to_end(&mut bytes).await;
        files.insert(path, outcome.map(|_| bytes));
        let loader = self.0.with_resolver(files.clone());
        loop {
            let document = loader.load(path);
            let pending: Vec<&Path> = document.pending().collect();
            if pending.is_empty() {
                return document;
            }
            for file in pending {
                files.insert(file, read_dependency(file, context).await);
            }
        }
    }
}

async fn read_dependency(file: &Path, context: &mut LoadContext<'_>) -> io::Result<Vec<u8>> {
    context.read_asset_bytes(asset_path(file)?).await.map_err(|error| match error {
        ReadAssetBytesError::AssetReaderError(error) => io_error(error),
        other => io::Error::other(other),
    })
}
