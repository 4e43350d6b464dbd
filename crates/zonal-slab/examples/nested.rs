//! A tree of zones: a relocatable zone that holds relocatable and slab zones, one of which holds another.

use zonal::{Empty, Error, Nested, Ref, Zone, zoned};
use zonal_slab::{Collected, Slab};

#[zoned]
struct Document {
    title: zonal::String,
    lines: zonal::Vec<zonal::String>,
}

/// The open documents come and go, so they are collected.
#[zoned(in Slab)]
struct Desk {
    open: zonal::Vec<Ref<Nested<Document, Slab>, Slab>, Slab>,
}

#[zoned]
struct Office {
    archive: zonal::Vec<Nested<Document>>,
    desk: Nested<Desk>,
}

fn main() -> Result<(), Error> {
    let draft = Zone::<Document>::new(NewDocument { title: "Minutes", lines: ["We met."] });
    let mut desk = Zone::<Desk>::new(NewDesk { open: Empty });
    desk.edit(|z| {
        let document = z.add(&draft);
        z.open_mut().push(document);
    });
    desk.collect();
    let mut office = Zone::<Office>::new(NewOffice { archive: [&draft], desk });

    // An edit reaches down one level at a time.
    office.edit(|z| {
        z.desk_mut().edit(|desk| {
            let document = desk.open_mut()[0].handle();
            desk[document]
                .edit(|document| document.lines_mut().try_push("We agreed.").map_err(zonal::Error::from))
        })
    })?;

    // One image holds the whole tree, and validating it validates every child.
    let office = Zone::<Office>::from_bytes(&office.to_bytes())?;
    println!("archived, read in place: {:?}", office.archive[0].lines);
    assert_eq!(office.archive[0].lines, ["We met."]);

    // A slab zone is never read in place, so it is lifted out first. Any child can leave as an image of its own.
    let image = office.desk.to_zone()?.open[0].to_bytes();
    let document = Zone::<Document>::view(&image)?;
    println!("{}, lifted from the desk in {} bytes: {:?}", document.title, image.len(), document.lines);
    assert_eq!(document.lines, ["We met.", "We agreed."]);
    Ok(())
}
