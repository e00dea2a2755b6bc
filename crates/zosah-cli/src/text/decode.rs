//! Bytes to text: any encoding, and none of the codes that a terminal would obey.

use std::borrow::Cow;

use anstream::adapter::StripStr;
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::printable;

/// How many bytes show an encoding.
const SAMPLE: usize = 512;

/// UTF-16 without a byte-order mark, as LTspice writes it: most characters are ASCII, and so have
/// one zero byte, while none has two.
pub fn unmarked_utf16(start: &[u8]) -> Option<&'static Encoding> {
    let units = || start[..start.len().min(SAMPLE)].chunks_exact(2);
    let is_mostly_zero = |side: usize| 2 * units().filter(|u| u[side] == 0).count() > units().len();
    let encoding = [(UTF_16LE, 1), (UTF_16BE, 0)].into_iter().find(|&(_, at)| is_mostly_zero(at));
    encoding.filter(|_| units().all(|unit| unit != [0, 0])).map(|(encoding, _)| encoding)
}

/// The characters of a whole file.
pub fn characters(bytes: &[u8]) -> Cow<'_, str> {
    let first = Encoding::ascii_valid_up_to(bytes);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[first.saturating_sub(SAMPLE)..bytes.len().min(first + SAMPLE)], false);
    // A few signs such as ° and µ show little, so the detector is told to expect Western Europe.
    let guess = detector.guess(Some(b"fr"), Utf8Detection::Allow);
    unmarked_utf16(bytes).unwrap_or(guess).decode(bytes).0
}

/// The plain text of a whole file. Its lines end in LF.
pub fn text(bytes: &[u8]) -> String {
    plain(&without_codes(&characters(bytes), &mut StripStr::new()))
}

/// Each line ends in LF, and other control characters are blanks.
pub fn plain(text: &str) -> String {
    // It does not stop at the first such byte, so that it can take many at a time.
    if !text.bytes().fold(false, |any, b| any | matches!(b, ..b'\t' | 0x0b..b' ' | 0x7f | 0xc2)) {
        return text.to_owned();
    }
    printable(text.replace("\r\n", "\n").replace('\r', "\n").as_bytes())
}

/// Line by line, or a code that is never closed would swallow the lines below it.
fn without_codes(text: &str, codes: &mut StripStr) -> String {
    let mut kept = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if !line.contains('\x1b') && *codes == StripStr::new() {
            kept += line;
            continue;
        }
        // Digits on both sides of a backspace are not one number.
        kept.extend(codes.strip_next(&line.trim_end_matches('\n').replace(['\x08', '\0'], " ")));
        if line.ends_with('\n') {
            kept.push('\n');
            *codes = StripStr::new();
        }
    }
    kept
}

/// Decodes UTF-8 or UTF-16 that comes piece by piece.
#[derive(Default)]
pub struct Stream {
    /// The first bytes wait here until there are enough to tell the encoding.
    waiting: Vec<u8>,
    decoder: Option<encoding_rs::Decoder>,
    codes: StripStr,
}

impl Stream {
    pub fn push(&mut self, bytes: &[u8], is_last: bool) -> String {
        self.waiting.extend(bytes);
        if self.decoder.is_none() && self.waiting.len() < SAMPLE && !is_last {
            return String::new();
        }
        let bytes = std::mem::take(&mut self.waiting);
        let new = || unmarked_utf16(&bytes).unwrap_or(UTF_8).new_decoder();
        let decoder = self.decoder.get_or_insert_with(new);
        let room = decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default();
        let mut text = String::with_capacity(room);
        let _ = decoder.decode_to_string(&bytes, &mut text, is_last);
        without_codes(&text, &mut self.codes)
    }
}
