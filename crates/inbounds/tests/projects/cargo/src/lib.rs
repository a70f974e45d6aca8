unsafe extern "C" {
    fn adler32(bytes: *const u8, len: usize) -> u32;
}

pub fn checksum(bytes: &[u8]) -> u32 {
    unsafe { adler32(bytes.as_ptr(), bytes.len()) }
}

#[test]
fn known_checksums() {
    assert_eq!([checksum(b""), checksum(b"abc")], [1, 0x024d_0127]);
}
