// Works in a generic method inside a module.
mod engine {
    pub struct Mixer<T>(pub T);

    impl<T: Copy> Mixer<T> {
        #[inline(never)]
        pub fn crunch(&self) {
            for _ in 0..400_000_000u64 {
                unsafe { std::ptr::read_volatile(&self.0) };
            }
        }
    }
}

fn main() {
    engine::Mixer(1u64).crunch();
    println!("done");
}
