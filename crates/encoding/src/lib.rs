//! Gives the text of a file as UTF-8, whichever byte order mark it starts with. PowerShell's `>` writes UTF-16.
//!
//! Every tool that takes a file for text asks here. Nothing is guessed: a file without a mark stays as it is.

use std::borrow::Cow;

const UTF_8_MARK: &[u8] = b"\xef\xbb\xbf";

/// The name of the encoding, unless that is UTF-8. A tool that rewrites a file in place must refuse such a one.
pub fn foreign_encoding(contents: &[u8]) -> Option<&'static str> {
    match contents {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => Some("UTF-32"),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Some("UTF-16"),
        _ => None,
    }
}

/// The text, without its mark.
pub fn to_utf8(contents: &[u8]) -> Cow<'_, [u8]> {
    let text = match contents {
        [0xff, 0xfe, 0, 0, rest @ ..] => from_utf32(rest, u32::from_le_bytes),
        [0, 0, 0xfe, 0xff, rest @ ..] => from_utf32(rest, u32::from_be_bytes),
        [0xff, 0xfe, rest @ ..] => from_utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => from_utf16(rest, u16::from_be_bytes),
        _ => return Cow::Borrowed(contents.strip_prefix(UTF_8_MARK).unwrap_or(contents)),
    };
    Cow::Owned(text.into_bytes())
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
    String::from_utf16_lossy(&units)
}

fn from_utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> String {
    let units = bytes.as_chunks().0.iter().copied().map(unit);
    units.map(|unit| char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mark_gives_the_same_text() {
        let marked = "\u{feff}é 𝄞\r\n";
        let files: [Vec<u8>; 5] = [
            marked.into(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            marked.chars().map(u32::from).flat_map(u32::to_le_bytes).collect(),
            marked.chars().map(u32::from).flat_map(u32::to_be_bytes).collect(),
        ];
        for file in &files {
            assert_eq!(to_utf8(file), "é 𝄞\r\n".as_bytes());
        }
        let names = files.map(|file| foreign_encoding(&file));
        assert_eq!(names, [None, Some("UTF-16"), Some("UTF-16"), Some("UTF-32"), Some("UTF-32")]);
    }

    #[test]
    fn bytes_without_a_mark_stay() {
        assert_eq!(to_utf8(b"; \xe9\0"), &b"; \xe9\0"[..]);
    }
}
