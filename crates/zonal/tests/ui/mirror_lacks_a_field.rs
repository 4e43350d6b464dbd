use zonal::Mirror;

#[derive(Mirror)]
struct Counter {
    hits: std::cell::Cell<u32>,
}

fn main() {}
