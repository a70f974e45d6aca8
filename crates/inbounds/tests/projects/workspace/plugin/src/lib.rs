#[unsafe(no_mangle)]
pub extern "C" fn area(side: u64) -> u64 {
    shapes::areas(&[side]) as u64
}
