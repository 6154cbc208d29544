mod shop {
    pub struct Basket(pub usize);

    impl Basket {
        #[inline(never)]
        pub fn weigh(&self) -> i32 {
            self.0 as i32
        }
    }
}

fn main() {
    std::process::exit(shop::Basket(std::env::args().count()).weigh());
}
