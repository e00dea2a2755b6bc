//! Streaming a journal's records.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use super::{
    error::{JournalError, JournalFault},
    line,
    signature::{SIGNATURE, VERSION},
    stored::Decoder,
};
use crate::record::{Header, Record};

/// The records of a journal, oldest first, in bounded memory.
///
/// It takes no lock and changes nothing, so it reads a live or a killed run too. A torn last
/// record ends it quietly. The evaluation of a point with cases comes with their joined outputs.
#[derive(Debug)]
pub struct Reader {
    path: PathBuf,
    file: BufReader<File>,
    header: Option<Header>,
    decoder: Decoder,
    text: Vec<u8>,
    line: u64,
    ended: bool,
    /// How many bytes hold whole records.
    pub(super) sound_length: u64,
    /// Whether the last of those bytes is a line break.
    pub(super) line_is_closed: bool,
    /// The place of the digit that gives the format, if that is an earlier one.
    pub(super) old_version_at: Option<u64>,
}

impl Reader {
    /// Opens a journal and reads its header.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is no journal, or has a later format.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, JournalError> {
        let path = path.as_ref();
        let opened = File::open(path).map_err(JournalFault::Io);
        let reader = opened.and_then(|file| Self::new(path, file));
        reader.map_err(|fault| JournalError { path: path.into(), fault })
    }

    /// The header, unless the run was killed before it had written one.
    pub fn header(&self) -> Option<&Header> {
        self.header.as_ref()
    }

    /// `file` must be at its start.
    pub(super) fn new(path: &Path, file: File) -> Result<Self, JournalFault> {
        let mut reader = Self {
            path: path.into(),
            file: BufReader::with_capacity(1 << 16, file),
            header: None,
            decoder: Decoder::default(),
            text: Vec::new(),
            line: 1,
            ended: false,
            sound_length: 0,
            line_is_closed: true,
            old_version_at: None,
        };
        reader.read_version()?;
        reader.header = reader.next_line(|_, kind, json| match kind {
            "header" => line::parse(json),
            _ => Err("the header is missing".into()),
        })?;
        reader.decoder.dimension = reader.header.as_ref().map_or(0, |header| header.dimension);
        Ok(reader)
    }

    pub(super) fn next_record(&mut self) -> Result<Option<Record>, JournalFault> {
        while let Some(decoded) = self.next_line(Decoder::read)? {
            if decoded.is_some() {
                return Ok(decoded);
            }
        }
        Ok(None)
    }

    fn read_version(&mut self) -> Result<(), JournalFault> {
        // A foreign file may be one endless line.
        self.sound_length = (&mut self.file).take(64).read_until(b'\n', &mut self.text)? as u64;
        let text = String::from_utf8_lossy(&self.text);
        let is_torn = |version| format!("{SIGNATURE}{version}").starts_with(&*text);
        if (1..=VERSION).any(is_torn) {
            self.ended = true;
            return Ok(());
        }
        let version = text.trim_start_matches('\u{feff}').trim_ascii_end().strip_prefix(SIGNATURE);
        match version.and_then(|version| version.parse().ok()) {
            Some(VERSION) => Ok(()),
            Some(1..VERSION) => {
                self.old_version_at = Some(self.text.trim_ascii_end().len() as u64 - 1);
                Ok(())
            }
            Some(0) | None => Err(JournalFault::Foreign),
            Some(later) => Err(JournalFault::Newer(later)),
        }
    }

    /// Decodes the next line, unless that is the end or a torn last record.
    fn next_line<T>(
        &mut self,
        decode: impl FnOnce(&mut Decoder, &str, &str) -> Result<T, String>,
    ) -> Result<Option<T>, JournalFault> {
        let Some(length) = self.read_text()? else { return Ok(None) };
        let (line, text) = (self.line, self.text.trim_ascii());
        let damaged = |reason| JournalFault::Damaged { line, reason };
        let Some((kind, json)) = line::read(text) else {
            let torn = !line::runs_on(text) && self.read_text()?.is_none();
            return if torn { Ok(None) } else { Err(damaged("its checksum is wrong".into())) };
        };
        self.sound_length += length;
        self.line_is_closed = self.text.ends_with(b"\n");
        decode(&mut self.decoder, kind, json).map(Some).map_err(damaged)
    }

    /// Reads through the next line that is not blank, and counts the bytes.
    fn read_text(&mut self) -> Result<Option<u64>, JournalFault> {
        let mut length = 0;
        while !self.ended {
            self.text.clear();
            length += self.file.read_until(b'\n', &mut self.text)? as u64;
            self.line += 1;
            // What a live run adds after an open line is the rest of that line, not a new one.
            self.ended = !self.text.ends_with(b"\n");
            if !self.text.trim_ascii().is_empty() {
                return Ok(Some(length));
            }
        }
        Ok(None)
    }
}

impl Iterator for Reader {
    type Item = Result<Record, JournalError>;

    fn next(&mut self) -> Option<Self::Item> {
        let record = self.next_record().transpose()?;
        self.ended |= record.is_err();
        Some(record.map_err(|fault| JournalError { path: self.path.clone(), fault }))
    }
}
