//! Nothing is committed that its `validate` hook would refuse to open.

use zonal::{Zone, zoned};
use zonal_store::{Error, ErrorKind};

use crate::new_store;

#[zoned(validate = Self::check)]
#[derive(Debug)]
pub struct Percent {
    pub value: u8,
}

impl Percent {
    fn check(&self) -> Result<(), &'static str> {
        if self.value <= 100 { Ok(()) } else { Err("it is over 100") }
    }
}

pub fn set(percent: &mut zonal::Editor<'_, Percent>, value: u8) -> Result<(), Error> {
    percent.value = value;
    Ok(())
}

#[test]
fn a_hook_that_objects_fails_the_write_and_the_old_zone_stays() {
    let (home, store) = new_store();
    let mut zone = Zone::<Percent>::new(NewPercent { value: 50 });
    store.put("a", &zone).unwrap();
    zone.edit(|z| set(z, 150)).unwrap();
    for error in [store.put("a", &zone).err(), store.edit("a", |z| set(z, 150)).err()] {
        let error = error.expect("it was committed");
        assert!(matches!(error.kind(), ErrorKind::Zone(_)));
        assert!(
            error.to_string().starts_with(r#"zone "a": "#) && error.to_string().contains("over 100"),
            "{error}"
        );
    }
    assert_eq!(home.open().get::<Percent>("a").unwrap().unwrap().value, 50);
}
