//! Splits a shell command into words, to find the files that it names.
//!
//! Unlike a shell's own quoting libraries, it keeps each word's place and tells redirections apart.

use std::ops::Range;

/// A word of a command.
#[derive(Debug, Default, PartialEq)]
pub struct Word {
    /// The word without its quotes.
    pub text: String,
    /// Where it stands in the command.
    pub span: Range<usize>,
    /// Whether output is redirected to it.
    pub is_written: bool,
}

pub fn split(command: &str) -> Vec<Word> {
    let mut words = Vec::new();
    let mut word = Word::default();
    let mut quote = None;
    let mut characters = command.char_indices().chain([(command.len(), ' ')]);
    while let Some((at, character)) = characters.next() {
        match (quote, character) {
            (None, '\'' | '"') => quote = Some(character),
            (Some(open), _) if character == open => quote = None,
            (None | Some('"'), '\\') => word.text.extend(characters.next().map(|(_, next)| next)),
            (None, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '`' | '<' | '>') => {
                let is_written = character == '>' || (word.text.is_empty() && word.is_written);
                let next = Word { text: String::new(), span: at + 1..at + 1, is_written };
                word.span.end = at;
                words.extend(
                    Some(std::mem::replace(&mut word, next)).filter(|w| !w.text.is_empty()),
                );
            }
            _ => word.text.push(character),
        }
    }
    words
}

/// The quote that is open at the end of a `script`. Each `$(…)` begins afresh.
pub fn open_quote(script: &[u8]) -> Option<u8> {
    let (mut open, mut at) = (Vec::new(), 0);
    while let Some(rest) = script.get(at..).filter(|rest| !rest.is_empty()) {
        let begins_word = at == 0 || script[at - 1].is_ascii_whitespace();
        match (open.last().copied(), rest) {
            (Some(b'\''), [b'\'', ..]) | (Some(b'"'), [b'"', ..]) | (Some(b'('), [b')', ..]) => {
                open.pop();
            }
            (Some(b'\''), _) => {}
            (_, [b'\\', ..]) => at += 1,
            (_, [b'$', b'(', ..]) => {
                open.push(b'(');
                at += 1;
            }
            (Some(b'"'), _) => {}
            (_, [b'#', ..]) if begins_word => {
                at += rest.iter().take_while(|&&byte| byte != b'\n').count()
            }
            (_, [mark @ (b'\'' | b'"' | b'('), ..]) => open.push(*mark),
            _ => {}
        }
        at += 1;
    }
    open.pop().filter(|&mark| mark != b'(')
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng, seq::IndexedRandom};

    use super::*;

    #[test]
    fn quoted_words_come_back_with_their_places_and_redirections() {
        let alphabet: Vec<_> = "ab./ '\"\\$>;|é".chars().collect();
        let mut random = ChaCha8Rng::seed_from_u64(5);
        for _ in 0..2000 {
            let (mut command, mut expected) = (String::new(), Vec::new());
            for _ in 0..4 {
                let gap = [" ", " && ", ";", "|", " < ", ">", " >> "].choose(&mut random).unwrap();
                let length = random.random_range(1..6);
                let text: String =
                    (0..length).map(|_| alphabet.choose(&mut random).unwrap()).collect();
                let start = command.len() + gap.len();
                command = format!("{command}{gap}{}", shlex::try_quote(&text).unwrap());
                expected.push(Word {
                    text,
                    span: start..command.len(),
                    is_written: gap.contains('>'),
                });
            }
            assert_eq!(split(&command), expected, "{command}");
        }
    }
}
