//! Keeps users' bytes from acting on a terminal.

use std::borrow::Cow;
use std::fmt::Write;

/// Control characters, and those that end a line or reorder the text around them.
pub fn is_active(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn is_active_within_lines(letter: char) -> bool {
    is_active(letter) && !matches!(letter, '\n' | '\t')
}

/// Bytes on one line: as they are if harmless, and otherwise as a shell's `$'…'`, ready to paste.
pub fn word(bytes: &[u8]) -> Cow<'_, str> {
    quoted_if(bytes, is_active)
}

/// The same for a value that may span lines.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    quoted_if(bytes, is_active_within_lines)
}

/// A message, with the characters that could act escaped where they stand.
pub fn lines(message: &str) -> String {
    let mut escaped = String::new();
    for letter in message.chars() {
        if is_active_within_lines(letter) {
            escaped.extend(letter.escape_default());
        } else {
            escaped.push(letter);
        }
    }
    escaped
}

fn quoted_if(bytes: &[u8], must_quote: impl Fn(char) -> bool) -> Cow<'_, str> {
    let is_printable_ascii = bytes.iter().all(|byte| (b' '..=b'~').contains(byte));
    match str::from_utf8(bytes) {
        Ok(text)
            if !text.starts_with("$'") && (is_printable_ascii || !text.contains(must_quote)) =>
        {
            text.into()
        }
        _ => quoted(bytes).into(),
    }
}

fn quoted(bytes: &[u8]) -> String {
    let mut quoted = String::from("$'");
    let in_hex = |quoted: &mut String, bytes: &[u8]| {
        bytes.iter().for_each(|byte| _ = write!(quoted, "\\x{byte:02x}"));
    };
    for chunk in bytes.utf8_chunks() {
        for letter in chunk.valid().chars() {
            match letter {
                '\n' | '\r' | '\t' | '\\' | '\'' => quoted.extend(letter.escape_default()),
                _ if is_active(letter) => {
                    in_hex(&mut quoted, letter.encode_utf8(&mut [0; 4]).as_bytes());
                }
                _ => quoted.push(letter),
            }
        }
        in_hex(&mut quoted, chunk.invalid());
    }
    quoted + "'"
}
