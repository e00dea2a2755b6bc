//! Resuming a journal, and adding to it.

use std::{
    fs::{File, TryLockError},
    io::{self, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use zosah_core::EvalId;

use super::{JournalError, JournalFault, Reader, first_line, line, stored::Encoder};
use crate::{Evaluation, Header, Launch, Record, Run};

/// Slow outcomes are each synced. A sync for each quick one would cost more than it protects.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);

/// The one writer of a journal. It holds the file's lock until it is dropped.
#[derive(Debug)]
pub struct Journal {
    path: PathBuf,
    file: File,
    encoder: Encoder,
    unwritten: Vec<u8>,
    is_synced: bool,
    last_sync: Instant,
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
        let opened = Self::lock(path).and_then(|mut journal| {
            journal.resume(header, replay)?;
            Ok(journal)
        });
        opened.map_err(|fault| JournalError { path: path.into(), fault })
    }

    /// Adds a run to the next [`commit`](Self::commit).
    pub fn add_run(&mut self, run: &Run) {
        line::write(&mut self.unwritten, "run", run);
    }

    /// Adds a launch to the next [`commit`](Self::commit).
    pub fn add_launch(&mut self, launch: &Launch) {
        line::write(&mut self.unwritten, "launch", launch);
    }

    /// Adds an evaluation to the next [`commit`](Self::commit).
    pub fn add_evaluation(&mut self, evaluation: &Evaluation) {
        self.encoder.write(&mut self.unwritten, evaluation);
    }

    /// Hands what was added to the operating system, and syncs if that is due.
    ///
    /// # Errors
    ///
    /// If the write fails, as on a full disk. The next commit goes on from the same byte.
    pub fn commit(&mut self) -> Result<(), JournalError> {
        self.write(SYNC_INTERVAL).map_err(|error| self.error(error))
    }

    /// Commits, and waits for the disk.
    ///
    /// # Errors
    ///
    /// If the write or the sync fails.
    pub fn sync(&mut self) -> Result<(), JournalError> {
        self.write(Duration::ZERO).map_err(|error| self.error(error))
    }

    fn error(&self, error: io::Error) -> JournalError {
        JournalError { path: self.path.clone(), fault: error.into() }
    }

    fn write(&mut self, patience: Duration) -> io::Result<()> {
        while !self.unwritten.is_empty() {
            match self.file.write(&self.unwritten) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(written) => drop(self.unwritten.drain(..written)),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
            self.is_synced = false;
        }
        if !self.is_synced && self.last_sync.elapsed() >= patience {
            self.file.sync_data()?;
            (self.is_synced, self.last_sync) = (true, Instant::now());
        }
        Ok(())
    }

    fn lock(path: &Path) -> Result<Self, JournalFault> {
        let file =
            File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        if !file.metadata()?.is_file() {
            return Err(JournalFault::Foreign);
        }
        take_lock(&file)?;
        let (encoder, unwritten) = Default::default();
        Ok(Self {
            path: path.into(),
            file,
            encoder,
            unwritten,
            is_synced: true,
            last_sync: Instant::now(),
        })
    }

    fn resume(
        &mut self,
        header: &Header,
        mut replay: impl FnMut(Record),
    ) -> Result<(), JournalFault> {
        if !self.is_worth_keeping(header)? {
            return Ok(self.begin_anew(header)?);
        }
        let mut reader = self.reader()?;
        while let Some(record) = reader.next_record()? {
            replay(record);
        }
        self.cut_at(reader.sound_length)?;
        if !reader.line_is_closed {
            self.unwritten.push(b'\n');
        }
        Ok(())
    }

    fn is_worth_keeping(&mut self, header: &Header) -> Result<bool, JournalFault> {
        let mut reader = self.reader()?;
        let Some(changed) = reader.header().map(|stored| stored.differences(header)) else {
            return Ok(false);
        };
        let (mut is_empty, mut first_failed) = (true, false);
        while let Some(record) = reader.next_record()? {
            let Record::Evaluation(Evaluation { id, outcome, .. }) = record else { continue };
            if outcome.value().is_some() {
                return changed.is_empty().then_some(true).ok_or(JournalFault::Changed(changed));
            }
            is_empty = false;
            first_failed |= id == EvalId(0);
        }
        Ok(changed.is_empty() && !is_empty && !first_failed)
    }

    fn begin_anew(&mut self, header: &Header) -> io::Result<()> {
        self.cut_at(0)?;
        self.unwritten.extend(first_line().bytes());
        line::write(&mut self.unwritten, "header", header);
        self.write(Duration::ZERO)?;
        // A new file outlasts a power cut only once its folder is synced, which not every file
        // system can do.
        if let Some(folder) = self.path.canonicalize()?.parent() {
            let _ = File::open(folder).and_then(|folder| folder.sync_all());
        }
        Ok(())
    }

    fn reader(&mut self) -> Result<Reader, JournalFault> {
        self.file.rewind()?;
        Reader::new(&self.path, self.file.try_clone()?)
    }

    fn cut_at(&mut self, length: u64) -> io::Result<()> {
        if self.file.metadata()?.len() != length {
            self.file.set_len(length)?;
        }
        self.file.seek(SeekFrom::Start(length)).map(drop)
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        let _ = self.sync();
        // Closing would not do: a forked child shares the lock for as long as it lives.
        let _ = self.file.unlock();
    }
}

fn take_lock(file: &File) -> Result<(), JournalFault> {
    // A process that was just killed may need a moment to let go.
    for _ in 0..10 {
        match file.try_lock() {
            Ok(()) => return Ok(()),
            Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(50)),
            Err(TryLockError::Error(error)) => {
                tracing::warn!(%error, "cannot lock the journal: let no second run use it");
                return Ok(());
            }
        }
    }
    Err(JournalFault::Locked)
}
