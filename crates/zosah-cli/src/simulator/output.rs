//! What is kept of a simulator's output, in bounded memory however much it prints.

use std::io::{self, Write};

use memchr::memmem;

use crate::{problem::Protocol, text::printable};

/// The part of the output that holds the answer: what follows the last label, or else its start.
pub struct Excerpt<'a> {
    pub label: Option<&'a str>,
    /// `None` until the label has been seen.
    kept: Option<Vec<u8>>,
    /// The last bytes, in which a label may have begun.
    overlap: Vec<u8>,
}

impl<'a> Excerpt<'a> {
    const BYTES: usize = 64 << 10;

    pub fn new(protocol: &'a Protocol) -> Self {
        let label = match protocol {
            Protocol::Plain { label, .. } => label.as_deref(),
            _ => None,
        };
        Self { label, kept: label.is_none().then(Vec::new), overlap: Vec::new() }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        if let Some(kept) = &mut self.kept {
            kept.extend(&bytes[..bytes.len().min(Self::BYTES.saturating_sub(kept.len()))]);
        }
        let Some(label) = self.label else { return };
        self.overlap.extend(bytes);
        if let Some(start) = memmem::rfind(&self.overlap, label.as_bytes()) {
            self.kept = Some(self.overlap[start + label.len()..].to_vec());
        }
        self.overlap.drain(..self.overlap.len().saturating_sub(label.len() - 1));
    }

    pub fn text(&self) -> Option<String> {
        let kept = self.kept.as_deref()?;
        Some(printable(kept.strip_prefix("\u{feff}".as_bytes()).unwrap_or(kept)))
    }
}

impl Write for Excerpt<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The end of a stream.
#[derive(Default)]
pub struct Tail(Vec<u8>);

impl Tail {
    const BYTES: usize = 256 << 10;

    pub fn push(&mut self, bytes: &[u8]) {
        if self.0.len() >= 2 * Self::BYTES {
            self.0.drain(..self.0.len() - Self::BYTES);
        }
        self.0.extend(bytes);
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0[self.0.len().saturating_sub(Self::BYTES)..]
    }

    /// The last few lines, for a message.
    pub fn last_lines(&self) -> String {
        let bytes = self.0.trim_ascii_end();
        let text = printable(&bytes[bytes.len().saturating_sub(1500)..]);
        let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
        lines[lines.len().saturating_sub(20)..].join("\n")
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng, seq::IndexedRandom};

    use super::*;

    #[test]
    fn the_last_label_is_found_however_the_output_is_cut() {
        let protocol = Protocol::Plain { uses_stdin: true, label: Some("f f=".into()), file: None };
        let mut random = ChaCha8Rng::seed_from_u64(6);
        for _ in 0..3000 {
            let pieces = ["f f=", "f ", "f", "=", "1.5", "\n"];
            let output: String = (0..10).map(|_| *pieces.choose(&mut random).unwrap()).collect();
            let mut excerpt = Excerpt::new(&protocol);
            output
                .as_bytes()
                .chunks(random.random_range(1..9))
                .for_each(|chunk| excerpt.push(chunk));
            assert_eq!(
                excerpt.text().as_deref(),
                output.rsplit_once("f f=").map(|(_, after)| after)
            );
        }
    }
}
