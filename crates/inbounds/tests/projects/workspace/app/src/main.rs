fn main() {
    let sides: Vec<u64> = std::env::args().skip(1).map(|side| side.parse().unwrap()).collect();
    if cfg!(panic = "unwind") && std::panic::catch_unwind(|| shapes::areas(&sides)).is_err() {
        return println!("caught");
    }
    println!("{} {}", env!("GREETING"), twice::twice!(shapes::areas(&sides)));
}
