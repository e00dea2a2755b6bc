//! Resuming a journal, and adding to it.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use zosah_core::EvalId;

use super::{
    error::{JournalError, JournalFault},
    file::JournalFile,
    line,
    reader::Reader,
    signature::{VERSION, first_line},
    stored::Encoder,
};
use crate::record::{Evaluation, Header, Record};

/// Slow outcomes are each synced. A sync for each quick one would cost more than it protects.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);

/// The one writer of a journal. It holds the lock until it is dropped.
#[derive(Debug)]
pub struct Journal {
    path: PathBuf,
    file: JournalFile,
    encoder: Encoder,
    old_version_at: Option<u64>,
}

impl Journal {
    /// Creates or resumes the journal at `path`, and hands `replay` each record that it holds.
    ///
    /// A journal without a single value begins anew if its first point failed or its header
    /// differs, for its user has been mending the objective.
    ///
    /// # Errors
    ///
    /// Any [`JournalFault`].
    pub fn open(
        path: impl AsRef<Path>,
        header: &Header,
        replay: impl FnMut(Record),
    ) -> Result<Self, JournalError> {
        let path = path.as_ref();
        let opened = JournalFile::open(path).and_then(|file| {
            let mut journal =
                Self { path: path.into(), file, encoder: Encoder::default(), old_version_at: None };
            journal.resume(header, replay)?;
            Ok(journal)
        });
        opened.map_err(|fault| JournalError { path: path.into(), fault })
    }

    /// Adds a record to the next [`commit`](Self::commit).
    pub fn add(&mut self, record: &Record) {
        // Each format extends the one before, so one digit brings an old journal up to date. It
        // keeps out the releases that would misread the new records.
        if let Some(place) = self.old_version_at.take() {
            self.file.correction = Some((place, b'0' + VERSION as u8));
        }
        self.encoder.write(&mut self.file.unwritten, record);
    }

    /// Hands what was added to the operating system, and syncs if that is due.
    ///
    /// # Errors
    ///
    /// If the write fails, as on a full disk. The next commit goes on from the same byte.
    /// Or if another program has changed the file in a way that cannot be undone.
    pub fn commit(&mut self) -> Result<(), JournalError> {
        self.file.write(SYNC_INTERVAL).map_err(|error| self.error(error))
    }

    /// Commits, and waits for the disk.
    ///
    /// # Errors
    ///
    /// If the write or the sync fails.
    pub fn sync(&mut self) -> Result<(), JournalError> {
        self.file.write(Duration::ZERO).map_err(|error| self.error(error))
    }

    /// Whether the file was put back after another program had replaced or removed it.
    pub fn was_restored(&self) -> bool {
        self.file.was_restored
    }

    fn error(&self, fault: JournalFault) -> JournalError {
        JournalError { path: self.path.clone(), fault }
    }

    fn resume(
        &mut self,
        header: &Header,
        mut replay: impl FnMut(Record),
    ) -> Result<(), JournalFault> {
        if !self.is_worth_keeping(header)? {
            return self.begin_anew(header);
        }
        let mut reader = self.reader()?;
        while let Some(record) = reader.next_record()? {
            if let Record::Run(run) = &record
                && let Some(ability) = run.needs.first()
            {
                return Err(JournalFault::Needs(ability.clone()));
            }
            replay(record);
        }
        self.old_version_at = reader.old_version_at;
        self.file.cut_at(reader.sound_length)?;
        if !reader.line_is_closed {
            self.file.unwritten.push(b'\n');
        }
        Ok(())
    }

    fn is_worth_keeping(&mut self, header: &Header) -> Result<bool, JournalFault> {
        let mut reader = self.reader()?;
        let Some(changed) = reader.header().map(|stored| stored.differences(header)) else {
            return Ok(false);
        };
        let (mut is_empty, mut first_failed, mut has_outputs) = (true, false, false);
        while let Some(record) = reader.next_record()? {
            if let Record::Simulation(simulation) = &record {
                has_outputs |= simulation.outcome.failure().is_none();
                is_empty = false;
            }
            let Record::Evaluation(Evaluation { id, outcome, outputs, .. }) = record else {
                continue;
            };
            if outcome.value().is_some() {
                return changed.is_empty().then_some(true).ok_or(JournalFault::Changed(changed));
            }
            // Other measurements may give them a value.
            has_outputs |= !outputs.is_empty();
            is_empty = false;
            first_failed |= id == EvalId(0);
        }
        Ok(changed.is_empty() && !is_empty && (has_outputs || !first_failed))
    }

    fn begin_anew(&mut self, header: &Header) -> Result<(), JournalFault> {
        self.file.cut_at(0)?;
        self.file.unwritten.extend(first_line().bytes());
        line::write(&mut self.file.unwritten, "header", header);
        self.file.write(Duration::ZERO)
    }

    fn reader(&mut self) -> Result<Reader, JournalFault> {
        Reader::new(&self.path, self.file.rewound()?)
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        let _ = self.sync();
    }
}
