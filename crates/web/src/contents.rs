//! The text that pages show for a file.

use std::borrow::Cow;

use bstr::ByteSlice;
use hyper::StatusCode;

use crate::frame::Page;

/// Bitcode is shown as text.
pub fn text_of<'a>(path: &[u8], contents: &'a [u8]) -> Result<Cow<'a, [u8]>, Page> {
    let refusal = |message: String| Page::error(StatusCode::UNPROCESSABLE_ENTITY, message);
    if inbounds_search::is_binary(contents) {
        return Err(refusal(format!("{} is neither text nor bitcode.", path.as_bstr())));
    }
    inbounds_formats::readable(contents, &path.to_str_lossy()).map_err(|fault| refusal(fault.message))
}
