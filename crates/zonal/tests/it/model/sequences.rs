//! Vectors and strings.

use fastrand::Rng;
use zonal::{Discipline, Editor, Empty, Zone, zoned};

use super::{Model, random_text};

#[zoned]
pub struct Stored<D: Discipline> {
    numbers: zonal::Vec<u16, D>,
    text: zonal::String<D>,
    texts: zonal::Vec<zonal::String<D>, D>,
}

#[derive(Clone, Default)]
pub struct Sequences {
    numbers: Vec<u16>,
    text: String,
    texts: Vec<String>,
}

/// Makes the same call on the zone's container and on the model.
macro_rules! both {
    ($ours:expr, $model:expr, $($call:tt)*) => {{
        $ours.$($call)*;
        $model.$($call)*;
    }};
}

/// One random operation that every vector has.
macro_rules! vector_step {
    ($ours:expr, $model:expr, $rng:expr, $element:expr, $weight:expr) => {{
        let (len, element) = ($model.len(), $element);
        let (a, b) = ($rng.usize(..len.max(1)), $rng.usize(..=len));
        match $rng.u8(..26) {
            0 => assert_eq!($ours.pop().is_some(), $model.pop().is_some()),
            1 if len > 0 => both!($ours, $model, remove(a)),
            2 if len > 0 => both!($ours, $model, swap_remove(a)),
            3 if len > 0 => both!($ours, $model, swap(a, len - 1)),
            4 => both!($ours, $model, truncate(b.max(len * 3 / 4))),
            5 => both!($ours, $model, retain(|element| $weight(element) % 7 != 0)),
            6 => both!($ours, $model, sort()),
            7 => both!($ours, $model, sort_by_key(|element| $weight(element) % 3)),
            8 => both!($ours, $model, sort_unstable_by(|a, b| b.cmp(a))),
            9 => both!($ours, $model, reverse()),
            10 => both!($ours, $model, dedup()),
            11 => both!($ours, $model, reserve(b)),
            12 => assert_eq!($ours.drain(b..len.min(b + 3)).count(), $model.drain(b..len.min(b + 3)).count()),
            13 => both!($ours, $model, resize(len + 2, element.clone())),
            14 => both!($ours, $model, extend_from_slice(&[element.clone(), element.clone()])),
            15 => both!($ours, $model, extend((0..9).filter(|n| n % 2 == 0).map(|_| element.clone()))),
            19 => both!($ours, $model, rotate_left(b)),
            20 => both!($ours, $model, rotate_right(b)),
            21 => both!($ours, $model, retain_mut(|element| element.to_string().len() % 11 != 0)),
            22 => both!($ours, $model, sort_unstable_by_key(|element| element.to_string())),
            16..19 => both!($ours, $model, insert(b, element.clone())),
            _ => both!($ours, $model, push(element.clone())),
        }
    }};
}

fn boundary(text: &str, rng: &mut Rng) -> usize {
    text.floor_char_boundary(rng.usize(..=text.len()))
}

fn edit_text<D: Discipline>(ours: &mut zonal::Mut<'_, zonal::String<D>>, model: &mut String, rng: &mut Rng) {
    let (text, a, b) = (random_text(rng), boundary(model, rng), boundary(model, rng));
    match rng.u8(..10) {
        0 => assert_eq!(ours.pop(), model.pop()),
        1 if a < model.len() => assert_eq!(ours.remove(a), model.remove(a)),
        2 => both!(ours, model, truncate(a)),
        3 => both!(ours, model, insert_str(a, &text)),
        4 => both!(ours, model, replace_range(a.min(b)..a.max(b), &text)),
        5 => both!(ours, model, retain(|character| character < 'n')),
        6 => both!(ours, model, push('ß')),
        7 => both!(ours, model, reserve(a)),
        8 => {
            ours.set(&text);
            *model = text;
        }
        _ => both!(ours, model, push_str(&text)),
    }
}

impl<D: Discipline> Model<D> for Sequences {
    type Root = Stored<D>;

    fn empty_zone() -> Zone<Stored<D>> {
        Zone::new(NewStored { numbers: Empty, text: Empty, texts: Empty })
    }

    fn step(&mut self, z: &mut Editor<'_, Stored<D>>, rng: &mut Rng) {
        vector_step!(z.numbers_mut(), self.numbers, rng, rng.u16(..50), |number: &u16| *number);
        vector_step!(z.texts_mut(), self.texts, rng, random_text(rng), str::len);
        edit_text(z.text_mut(), &mut self.text, rng);
        let Some(index) = rng.choice(0..self.texts.len()) else { return };
        edit_text(&mut z.texts_mut()[index], &mut self.texts[index], rng);
        if rng.u8(..4) == 0 {
            // A value moves between containers, and is edited on the way.
            let (mut ours, mut model) = (z.texts_mut().remove(index), self.texts.remove(index));
            edit_text(ours.open(z), &mut model, rng);
            let old = z.text_mut().replace(ours);
            z.texts_mut().push(old);
            self.texts.push(std::mem::replace(&mut self.text, model));
        }
    }

    fn compare(&self, root: &Stored<D>) {
        assert_eq!(root.numbers, self.numbers);
        assert_eq!(root.text, self.text);
        assert_eq!(root.texts, self.texts);
    }
}
