use zonal::Mirror;

#[derive(Mirror)]
struct Started(#[mirror(skip)] std::time::Instant);

#[derive(Mirror)]
struct Lent<'a>(&'a [u32]);

#[derive(Mirror)]
struct Line<'a>(&'a str);

fn main() {}

fn outlive_the_zone() -> Line<'static> {
    let zone = zonal::to_zone(&Line("text")).unwrap();
    Line::from_zoned(&zone).unwrap()
}
