//! Links between zones, generic over the target's region so that other crates' tests can run them too.

use zonal::{Empty, Link, LinkError, Ref, Region, Zone, ZoneId, Zones, zoned};

#[zoned]
struct Author<D: Region> {
    name: zonal::String<D>,
    teacher: Option<Ref<Author<D>, D>>,
}

#[zoned]
struct Authors<D: Region> {
    listed: zonal::Vec<Ref<Author<D>, D>, D>,
    motto: Option<Ref<u64, D>>,
}

const ID: ZoneId = ZoneId::new(7).unwrap();

/// Every way to move a zone's objects, or to let go of them.
fn moves<D: Region>(collect: fn(&mut Zone<Authors<D>>)) -> [fn(&mut Zone<Authors<D>>); 5] {
    [
        collect,
        Zone::compact,
        |zone| *zone = Zone::from_bytes(&zone.to_bytes()).unwrap(),
        |zone| *zone = zone.clone(),
        |zone| zone.edit(|_| ()),
    ]
}

pub fn check_links<D: Region>() {
    // A collector that is due runs as an edit begins, so this makes garbage until one must have.
    let churn: fn(&mut Zone<Authors<D>>) =
        |zone| (0..20).for_each(|_| zone.edit(|z| drop(z.own::<zonal::Vec<u8, D>>(&[9; 500_000]))));
    for (first, second) in
        moves(churn).into_iter().flat_map(|first| moves(churn).map(|second| (first, second)))
    {
        let mut zone = Zone::<Authors<D>>::new(NewAuthors { listed: Empty, motto: Empty });
        assert_eq!(zone.edit(|z| z.export(z.add::<u64>(1))), Err(LinkError::NoId));
        zone.set_id(ID);
        let (gone, listed, unlisted) = zone.edit(|z| {
            assert_eq!(z.export(z.add::<u8>(1)), Err(LinkError::UnknownType));
            let gone = z.add(NewAuthor { name: "the withdrawn author", teacher: Empty });
            let listed = z.add(NewAuthor { name: "the listed author", teacher: Empty });
            let unlisted = z.add(NewAuthor { name: "held by its export alone", teacher: Some(listed) });
            z.listed_mut().push(listed);
            (z.export(gone).unwrap(), z.export(listed).unwrap(), z.export(unlisted).unwrap())
        });
        let books = Zone::<zonal::Vec<Link<Author<D>>>>::new([listed, unlisted]);
        let books = Zone::<zonal::Vec<Link<Author<D>>>>::from_bytes(&books.to_bytes()).unwrap();

        first(&mut zone);
        assert_eq!(zone.resolve(gone).unwrap().name, "the withdrawn author");
        zone.edit(|z| {
            z.withdraw(gone).unwrap();
            let author = z.follow(listed).unwrap();
            z[author].name_mut().push_str(", edited");
            assert_eq!(z.export(author), Ok(listed));
        });
        second(&mut zone);

        let zones = Zones::new().with(&zone);
        assert!(std::ptr::eq(zones.resolve(books[0]).unwrap(), &*zone.listed[0]));
        assert_eq!(
            zones.resolve(books[1]).unwrap().teacher.as_ref().unwrap().name,
            "the listed author, edited"
        );
        assert_eq!(zones.resolve(gone).err(), Some(LinkError::Withdrawn));
        assert_eq!(zones.resolve(Link::<u64>::new(ID, listed.number())).err(), Some(LinkError::WrongType));
        assert_eq!(Zones::new().resolve(listed).err(), Some(LinkError::MissingZone(7)));
        assert_eq!(books.resolve(listed).err(), Some(LinkError::MissingZone(7)));
        assert!(!zone.to_bytes().windows(9).any(|bytes| bytes == b"withdrawn"));

        zone.edit(|z| z.withdraw(unlisted).map(drop)).unwrap();
        first(&mut zone);
        let newest = zone.edit(|z| z.export(z.add::<u64>(1))).unwrap();
        assert!(newest.number() > unlisted.number(), "a number is never given out again");
    }
}
