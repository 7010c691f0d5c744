use criterion::{black_box, criterion_group, criterion_main, Criterion};

const AUDIT_STEPS: u64 = 0;

#[inline(never)]
fn parse(steps: u64) -> u64 {
    (0..steps).fold(1, |state: u64, _| state.wrapping_mul(77771).wrapping_add(state >> 7))
}

#[inline(never)]
fn audit(steps: u64) -> u64 {
    (0..steps).fold(1, |state: u64, _| state.wrapping_mul(77773).wrapping_add(state >> 7))
}

fn benchmarks(criterion: &mut Criterion) {
    criterion.bench_function("parse (short)", |bencher| {
        bencher.iter(|| parse(black_box(10000)) ^ audit(black_box(AUDIT_STEPS)))
    });
    criterion.bench_function("parse", |bencher| bencher.iter(|| parse(black_box(20000))));
}

criterion_group!(all, benchmarks);
criterion_main!(all);
