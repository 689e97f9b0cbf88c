//! One JSON object a line, on standard error.

use crate::render;
use serde_json::Value;
use std::io::Write;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;

const QUEUED_LINES: usize = 4096;

enum Entry {
    Line(String),
    Flush(SyncSender<()>),
}

/// A reader that stalls costs log lines, and never stalls the service.
pub struct Log(SyncSender<Entry>);

impl Log {
    pub fn start() -> Self {
        let (sender, entries) = sync_channel(QUEUED_LINES);
        std::thread::spawn(move || {
            for entry in entries {
                match entry {
                    Entry::Line(line) => _ = std::io::stderr().write_all(line.as_bytes()),
                    Entry::Flush(done) => _ = done.send(()),
                }
            }
        });
        Self(sender)
    }

    pub fn write(&self, kind: &str, mut fields: Value) {
        fields["kind"] = kind.into();
        fields["time"] = format!("{:.3}", jiff::Timestamp::now()).into();
        let _ = self.0.try_send(Entry::Line(render::json::line(&fields)));
    }

    pub fn flush(&self) {
        let (done, is_done) = sync_channel(1);
        let _ = self.0.try_send(Entry::Flush(done));
        let _ = is_done.recv_timeout(Duration::from_secs(1));
    }
}
