fn main() {
    cc::Build::new().file("src/adler.c").compile("adler");
}
