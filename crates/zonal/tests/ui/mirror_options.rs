use zonal::Mirror;

#[derive(Mirror)]
struct Misspelled(#[mirror(skipp)] u8);

#[derive(Mirror)]
#[mirror(transparent)]
struct Unknown(u8);

#[derive(Mirror)]
struct Quoted(#[mirror(with = "module")] u8);

#[derive(Mirror)]
struct Both(#[mirror(skip, as_str)] u8);

#[derive(Mirror)]
enum OnAVariant {
    #[mirror(skip)]
    Cache(u8),
}

#[derive(Mirror)]
#[mirror(as_str, derive(Hash))]
struct Whole(u8);

#[derive(Mirror)]
#[repr(C, packed)]
struct Packed(u8, u32);

#[derive(Mirror)]
union Either {
    number: u32,
}

fn main() {}
