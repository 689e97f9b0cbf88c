//! Writes a static site into a folder.

use super::files::{cannot_write, write_file};
use super::outcome::refuse;
use a2a_evidence_core::summary::Summary;
use a2a_evidence_render::site::{self, AGENT_FILES, AGENTS, Agent, Row};
use anyhow::{Context, Result};
use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

pub struct Site {
    folder: PathBuf,
    rows: Vec<Row>,
}

impl Site {
    /// Refuses a folder that holds someone else's site.
    pub fn open(folder: &Path) -> Result<Self> {
        let is_ours = folder.join("summary.json").is_file() && folder.join("site.js").is_file();
        if !is_ours && ["index.html", "summary.json", "site.js"].iter().any(|name| folder.join(name).exists()) {
            return refuse(format!(
                "{} holds another site, which would be overwritten; choose another folder",
                folder.display()
            ));
        }
        fs::create_dir_all(folder.join(AGENTS)).with_context(|| cannot_write(folder))?;
        Ok(Self { folder: folder.to_owned(), rows: Vec::new() })
    }

    pub fn add(&mut self, Agent { row, files }: Agent) -> Result<()> {
        let folder = self.folder.join(AGENTS).join(&row.folder);
        fs::create_dir_all(&folder).with_context(|| cannot_write(&folder))?;
        self.rows.push(row);
        AGENT_FILES.iter().zip(files).try_for_each(|(name, text)| write_file(&folder.join(name), text.as_bytes()))
    }

    pub fn finish(mut self, summary: &Summary) -> Result<()> {
        for (name, text) in site::top(summary, &mut self.rows) {
            write_file(&self.folder.join(name), text.as_bytes())?;
        }
        // A badge must not go on passing an agent that is no longer scanned.
        let current: HashSet<&OsStr> = self.rows.iter().map(|row| row.folder.as_ref()).collect();
        for entry in
            fs::read_dir(self.folder.join(AGENTS))?.flatten().filter(|entry| !current.contains(&*entry.file_name()))
        {
            let files = AGENT_FILES.map(|name| entry.path().join(name));
            if entry.file_type()?.is_dir() && files.iter().all(|file| file.is_file()) {
                files.iter().try_for_each(fs::remove_file).with_context(|| cannot_write(&entry.path()))?;
                let _ = fs::remove_dir(entry.path());
            }
        }
        Ok(())
    }
}
