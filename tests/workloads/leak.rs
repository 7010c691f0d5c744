#[inline(never)]
fn leaks() {
    let block = Box::leak(Box::new([1u8; 1000]));
    unsafe { std::ptr::read_volatile(&block.as_ptr()) };
}

#[inline(never)]
fn churns(length: usize) {
    let block = vec![1u8; length];
    unsafe { std::ptr::read_volatile(&block.as_ptr()) };
}

fn main() {
    for step in 0..200_000 {
        churns(100 + step % 800);
        if step % 10 == 0 {
            leaks();
        }
    }
}
