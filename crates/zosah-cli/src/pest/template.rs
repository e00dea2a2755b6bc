//! Template files: `ptf ~`, and then text in which `~name~` stands for a number of that width.

use anyhow::Result;

use super::{
    Index,
    lines::{self, Place, raw_lines},
    parameters::find,
};
use crate::text::template::{Placeholder, Template};

fn mark(bytes: &[u8]) -> Option<u8> {
    lines::mark(raw_lines(bytes).next()?, ["ptf", "jtf"])
}

pub fn is_template(bytes: &[u8]) -> bool {
    mark(bytes).is_some()
}

/// Each line of the result ends in LF, as programs expect here.
pub fn template(file: &str, bytes: &[u8], parameters: &Index) -> Result<Template> {
    let lack = || Place::new(file, 1).mistake("a template begins with a line such as `ptf ~`");
    let (mark, mut template) = (mark(bytes).ok_or_else(lack)?, Template::default());
    for (place, line) in Place::all(file).zip(raw_lines(bytes)).skip(1) {
        let parts = Vec::from_iter(line.split(|&byte| byte == mark));
        if parts.len() % 2 == 0 {
            let mark = char::from(mark);
            return Err(place.mistake(format_args!("a `{mark}` opens a field, and none closes it")));
        }
        for pair in parts.chunks(2) {
            template.push_text(pair[0]);
            if let Some(field) = pair.get(1) {
                let slot = find(parameters, &lines::name(field), &place)?;
                let width =
                    std::str::from_utf8(field).map_or(field.len(), |own| own.chars().count());
                template.push_placeholder(Placeholder { slot, width: Some(width + 2) });
            }
        }
        template.push_text(b"\n");
    }
    Ok(template)
}
