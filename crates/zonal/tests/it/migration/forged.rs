//! Images whose checksum is right and whose content is not.

use zonal::image::{Header, seal};
use zonal::{BTreeMap, BTreeSet, Box, ErrorKind, Ref, String, Vec, Zone, zoned};

use super::conversions::Dep;
use super::v1;

#[zoned]
struct Index {
    by_name: BTreeMap<Dep, Ref<Package>>,
}

#[zoned(removed(priority))]
struct Package {
    about: Box<About>,
    #[zoned(from(size: u32, md5: BTreeSet<Box<u8>> => |size, md5| [u64::from(*size), md5.len() as u64]))]
    figures: [u64; 2],
    deps: Vec<Edge>,
}

#[zoned]
struct About {
    title: Dep,
    home: Ref<str>,
}

#[zoned]
struct Edge {
    #[zoned(default)]
    note: String,
    #[zoned(wraps)]
    to: Ref<Package>,
}

#[test]
fn any_change_to_an_image_gives_a_valid_zone_or_an_error() {
    let mut index = v1::index(None);
    index.edit(|z| {
        for n in 0..9 {
            let package = z.handle(&z.by_name[&format!("package-{n}")]);
            z[package].md5 = std::array::from_fn(|at| at as u8);
            z[package].home_mut().set("a home page");
        }
    });
    let image = index.to_bytes();
    assert_eq!(
        Zone::<Index>::migrate_bytes(&image).unwrap().by_name.values().last().unwrap().figures,
        [800, 16]
    );
    let (header, mut random, mut accepted) = (Header::read(&image).unwrap(), fastrand::Rng::with_seed(16), 0);
    for round in 0..if cfg!(zonal_asan) { 100 } else { 400 } {
        let mut forged = image.to_vec();
        let body = Header::SIZE + header.schema_len as usize;
        let at = random.usize(if round % 2 == 0 { Header::SIZE..body } else { body..image.len() });
        forged[at] = if random.bool() { random.u8(..48) } else { forged[at] ^ 1 << random.u8(..8) };
        seal(&mut forged);
        match Zone::<Index>::migrate_bytes(&forged) {
            Ok(zone) => accepted += usize::from(crate::types::reopened(&zone).by_name.len() == 9),
            Err(error) => {
                assert!(matches!(error.kind(), ErrorKind::Malformed | ErrorKind::Migration), "{error}")
            }
        }
    }
    assert!(accepted > 0);
}
