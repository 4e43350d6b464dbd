//! Runs a plan. It allocates a block when it meets the pointer, and fills it when the [`Driver`] says, as packing
//! does. So the result is in the order of an image, whatever the order of the old one.
//!
//! Inlining is forced only in optimized builds, since in others it would multiply the stack that each level takes.

use alloc::vec::Vec;
use core::fmt::Display;

use super::defaults::Defaults;
use super::nested::Children;
use super::old::Old;
use super::operations::{
    Absence, Detour, Id, Object, Operation, Plan, Sequence, Shared, Step, Storage, Variants,
};
use super::output::Output;
use super::{Arrangement, Keys, Target, numbers, once_converted, refusal};
use crate::format::codec::SHORT_HEADER;
use crate::image::Header;
use crate::raw::{Descent, Driver, Export, SHARED_HEADER, TAIL_HEADER, block_size, try_push};
use crate::reflect::{Kind, Reflection, Value, checked, tag_of};
use crate::schema::{Scalar, TypeIndex};
use crate::{Error, Image, PlaceError};

type Converted<T = ()> = Result<T, Error>;

/// Old values in a row, and the allocated room for the new ones.
#[derive(Clone, Copy)]
struct Batch<'a> {
    operation: Id,
    from: Old<'a>,
    to: usize,
    count: usize,
    old_size: usize,
    new_size: usize,
}

/// What the conversion of one zone needs besides the zone.
pub(super) struct Context<'a, 'c> {
    pub(super) plan: &'a Plan,
    pub(super) defaults: &'a Defaults<'a>,
    /// The outermost zone, from which paths start.
    pub(super) top: &'a Reflection<'a>,
    pub(super) children: &'c mut Children,
}

struct Converter<'a, 'c> {
    plan: &'a Plan,
    defaults: &'a Defaults<'a>,
    top: &'a Reflection<'a>,
    children: &'c mut Children,
    output: Output<'a>,
    descent: Descent<Batch<'a>>,
    /// Each new shared object, by its number, of which the first `filled` are done.
    queue: Vec<Batch<'a>>,
    filled: usize,
    /// Where the copy of each old shared object is, or 0, and its type.
    copies: Vec<(usize, TypeIndex)>,
    /// For each pair of an ordered map that moves, where the pair that takes its place lies.
    reordered: hashbrown::HashMap<usize, usize>,
}

/// The image that starts with `head`, and has the content, the exports and the identity of `old`.
pub(super) fn zone<'a>(context: Context<'a, '_>, old: &'a Reflection<'a>, head: &[u8]) -> Converted<Image> {
    let (plan, bytes) = (context.plan, old.body.bytes.len());
    let mut converter = Converter::new(context, head, bytes + bytes / 4)?;
    let (root, mut exports) = (converter.root(old.root().into())?, Vec::new());
    converter.walk_zone(root, |converter| {
        old.export_table().try_for_each(|export| {
            let shared = plan.exports[&(export.ty as usize)];
            let offset = converter.shared(old, export.offset as usize, shared)? - converter.output.root();
            Ok(try_push(
                &mut exports,
                Export { ty: shared.target.ty as u64, offset: offset as u64, ..export },
            )?)
        })
    })?;
    converter.finish(&exports, Some(old.header()))
}

/// The image that starts with `head`, and has `old` as its root.
pub(super) fn value<'a>(context: Context<'a, '_>, old: Old<'a>, head: &[u8]) -> Converted<Image> {
    let mut converter = Converter::new(context, head, 256)?;
    let root = converter.root(old)?;
    converter.walk_zone(root, |_| Ok(()))?;
    converter.finish(&[], None)
}

/// The image that starts with `head`, and has a vector of boxes as its root, one for each old value.
pub(super) fn boxes<'a>(
    context: Context<'a, '_>,
    values: impl ExactSizeIterator<Item = Old<'a>>,
    object: Object,
    head: &[u8],
) -> Converted<Image> {
    let (word, count) = (context.plan.form.bytes as usize, values.len());
    let mut converter = Converter::new(context, head, count * (word + 2 * block_size(object.size)))?;
    let root = converter.output.alloc(Some(word))?;
    let first = converter.output.list(root, 0, count, word)?;
    converter.descent.enter();
    for (index, old) in values.enumerate() {
        let (block, batch) = converter.allocate(object, old, 0)?;
        converter.output.point(first + index * word, block, 0);
        converter.descend(object.pointers, batch)?;
    }
    converter.descent.leave();
    converter.walk_the_rest()?;
    converter.finish(&[], None)
}

impl<'a> Driver for Converter<'a, '_> {
    type Block = Batch<'a>;
    type Stop = Error;

    fn descent(&mut self) -> &mut Descent<Batch<'a>> {
        &mut self.descent
    }

    fn walk(&mut self, Batch { operation, from, to, count, old_size, new_size }: Batch<'a>) -> Converted {
        if let Operation::Copy(size) = self.plan.operations[operation] {
            self.output.bytes(to, &from.image.body.bytes[from.at..][..count * size]);
            return Ok(());
        }
        (0..count)
            .try_for_each(|index| self.value(operation, from.offset(index * old_size), to + index * new_size))
    }

    fn next_shared(&mut self) -> Option<Batch<'a>> {
        self.queue.get(self.filled).copied().inspect(|_| self.filled += 1)
    }

    fn out_of_memory(&mut self, error: PlaceError) -> Error {
        error.into()
    }
}

impl<'a, 'c> Converter<'a, 'c> {
    /// It starts with `room` bytes for the body.
    fn new(
        Context { plan, defaults, top, children }: Context<'a, 'c>,
        head: &[u8],
        room: usize,
    ) -> Converted<Self> {
        let (output, descent, reordered) =
            (Output::new(head, plan.form, room)?, Descent::new(), hashbrown::HashMap::new());
        Ok(Converter {
            plan,
            defaults,
            top,
            children,
            output,
            descent,
            queue: Vec::new(),
            filled: 0,
            copies: Vec::new(),
            reordered,
        })
    }

    fn root(&mut self, old: Old<'a>) -> Converted<Batch<'a>> {
        self.allocate(self.plan.root, old, 0).map(|(_, root)| root)
    }

    fn finish(self, exports: &[Export], old: Option<&Header>) -> Converted<Image> {
        self.output.finish(self.queue.len() as u64, exports, old)
    }

    /// The old value that the operation `id` was to convert would not survive it.
    #[cold]
    fn refuse(&self, id: Id, from: Old<'a>, why: impl Display) -> Error {
        refusal(format_args!(" at {}, {why}", self.top.path_to(from.image, self.plan.old_types[id], from.at)))
    }

    /// Takes every detour. There may be as many as the old data is deep, so this is a loop.
    fn resolve(&self, mut id: Id, mut from: Old<'a>) -> Converted<(Id, Old<'a>)> {
        while let Operation::Via(detour, next) = self.plan.operations[id] {
            from = match detour {
                Detour::Unbox(ty) => from.unboxed(ty),
                Detour::Unwrap(absence) => from.unwrapped(absence).ok_or_else(|| {
                    self.refuse(id, from, "there is no value, and its new type is no option")
                })?,
                Detour::Default(hint) => self.defaults.value(hint),
                Detour::Reorder => {
                    Old { at: self.reordered.get(&from.at).copied().unwrap_or(from.at), ..from }
                }
            };
            id = next;
        }
        Ok((id, from))
    }

    /// The length of the tail that an operation will write.
    fn tail_len(&self, id: Id, from: Old<'a>) -> Converted<usize> {
        let (id, old) = self.resolve(id, from)?;
        match &self.plan.operations[id] {
            Operation::Text { from, .. } => Ok(old.text(*from).len()),
            Operation::Sequence(sequence) => Ok(old.elements(sequence.from).1),
            Operation::Record(steps) => {
                steps.last().map_or(Ok(0), |tail| self.tail_len(tail.operation, old.offset(tail.from)))
            }
            _ => Ok(0),
        }
    }

    /// A block with room for `header` bytes and then an object, and the work of filling it.
    fn allocate(&mut self, object: Object, from: Old<'a>, header: usize) -> Converted<(usize, Batch<'a>)> {
        let tail = if object.element == 0 { 0 } else { self.tail_len(object.operation, from)? };
        let bytes =
            tail.checked_mul(object.element).and_then(|bytes| bytes.checked_add(header + object.size.max(1)));
        let block = self.output.alloc(bytes)?;
        let mut to = block + header;
        if object.element != 0 {
            self.output.number(to, 8, tail as u64);
            to += TAIL_HEADER;
        }
        Ok((block, Batch { operation: object.operation, from, to, count: 1, old_size: 0, new_size: 0 }))
    }

    /// Numbers and strings are most of most images, so they cost no call.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn value(&mut self, id: Id, from: Old<'a>, to: usize) -> Converted {
        match self.plan.operations[id] {
            Operation::Copy(size) => {
                self.output.number(to, size, from.number(size));
                Ok(())
            }
            Operation::String => self.string(from, to, 0),
            _ => self.other_value(id, from, to, 0),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn string(&mut self, from: Old<'a>, to: usize, tag: u64) -> Converted {
        let body = &from.image.body;
        let Some(block) = from.target() else {
            self.output.word(to, from.word());
            return Ok(());
        };
        let (size, text) = checked(body.text_block(block));
        // A long block may have spare room, which an image does not.
        if text.start != block + SHORT_HEADER {
            return self.output.text_block(to, tag, &body.bytes[text]);
        }
        self.output.block(to, tag, &body.bytes[block..], size)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn steps(&mut self, steps: &[Step], from: Old<'a>, to: usize) -> Converted {
        steps.iter().try_for_each(|step| self.value(step.operation, from.offset(step.from), to + step.to))
    }

    /// `tag` is added to the pointer that the operation writes.
    fn other_value(&mut self, id: Id, old: Old<'a>, at: usize, tag: u64) -> Converted {
        match self.plan.operations[id] {
            Operation::Copy(_) => self.value(id, old, at),
            Operation::String => self.string(old, at, tag),
            Operation::Number { from, to } => self.number(id, old, at, from, to),
            Operation::Record(ref steps) => self.steps(steps, old, at),
            Operation::Text { from, to } => self.text(old.text(from), at, to),
            Operation::Sequence(ref sequence) => self.sequence(id, sequence, old, at, tag),
            Operation::Option { from, to, value } => self.option(old.unwrapped(from), at, to, value),
            Operation::Box(ref target) => self.boxed(target, old, at, tag),
            Operation::Ref(ref target) => self.reference(target, old, at, tag),
            Operation::Enum(ref variants) => self.variant(id, variants, old, at),
            Operation::Tagged(ref arms) => self.tagged(arms, old, at),
            Operation::Nested(target) => self.nested(old, at, target),
            Operation::Via(..) => {
                self.resolve(id, old).and_then(|(id, old)| self.other_value(id, old, at, tag))
            }
            Operation::Arrange { keys, key, .. } if self.plan.alters[key.operation] => {
                self.arrange(id, old, at, keys, key)
            }
            Operation::Arrange { ref index, .. } => self.steps(index.as_slice(), old, at),
        }
    }

    fn text(&mut self, text: &[u8], at: usize, storage: Storage) -> Converted {
        if storage != Storage::Tail {
            return self.output.text(at, text);
        }
        self.output.bytes(at, text);
        Ok(())
    }

    #[inline]
    fn sequence(&mut self, id: Id, sequence: &Sequence, old: Old<'a>, at: usize, tag: u64) -> Converted {
        let Sequence { from, to, old_size, element } = *sequence;
        let (from, count) = old.elements(from);
        let batch =
            Batch { operation: element.operation, from, to: at, count, old_size, new_size: element.size };
        match to {
            Storage::Block => {
                let to = self.output.list(at, tag, count, element.size)?;
                if count == 0 { Ok(()) } else { self.descend(element.pointers, Batch { to, ..batch }) }
            }
            Storage::Array(len) if len != count => {
                Err(self.refuse(id, old, format_args!("there are {count} elements for an array of {len}")))
            }
            _ => self.walk(batch),
        }
    }

    #[inline]
    fn option(&mut self, old: Option<Old<'a>>, mut at: usize, absence: Absence, value: Id) -> Converted {
        let Some(old) = old else { return Ok(()) };
        if let Absence::Tag(offset) = absence {
            self.output.number(at, 1, 1);
            at += offset;
        }
        self.value(value, old, at)
    }

    fn boxed(&mut self, target: &Object, old: Old<'a>, at: usize, tag: u64) -> Converted {
        let (block, batch) = self.allocate(*target, old, 0)?;
        self.output.point(at, block, tag);
        self.descend(target.pointers, batch)
    }

    fn reference(&mut self, target: &Shared, old: Old<'a>, at: usize, tag: u64) -> Converted {
        let object = self.shared(old.image, old.image.body.shared_object(checked(old.target())), *target)?;
        self.output.point(at, object - self.output.form.shared_offset as usize, tag);
        Ok(())
    }

    fn variant(&mut self, id: Id, variants: &Variants, old: Old<'a>, at: usize) -> Converted {
        let index = checked(old.image.layouts[self.plan.old_types[id]].variant(old.number(variants.old_tag)));
        let variant = variants.new[index].as_ref().ok_or_else(|| self.gone_variant(id, old))?;
        self.output.number(at, variants.new_tag, variant.tag);
        self.steps(&variant.steps, old, at)
    }

    fn tagged(&mut self, arms: &[Id], old: Old<'a>, at: usize) -> Converted {
        let Some((part, tag)) = tag_of(old.word()) else {
            self.output.word(at, old.word());
            return Ok(());
        };
        self.other_value(arms[part], Old { tag, ..old }, at, tag)
    }

    #[inline]
    fn number(&mut self, id: Id, old: Old<'a>, at: usize, from: Scalar, to: Scalar) -> Converted {
        let number = from.kind(old.number(from.size()));
        let bits = numbers::exactly(&number, to).ok_or_else(|| {
            self.refuse(id, old, format_args!("{} does not fit in `{}`", numbers::shown(&number), to.name()))
        })?;
        self.output.number(at, to.size(), bits);
        Ok(())
    }

    #[cold]
    fn gone_variant(&self, id: Id, old: Old<'a>) -> Error {
        let ty = self.plan.old_types[id];
        let Kind::Variant { name, .. } = Value::object(old.image, ty, old.at).kind() else {
            unreachable!("it is an enum")
        };
        let (owner, name) = (old.image.schema().name_of(ty), name.escape_debug());
        self.refuse(
            id,
            old,
            format_args!("`{owner}::{name}` is in use, and no variant has that name or alias"),
        )
    }

    /// Where the copy of a shared object lies.
    fn shared(&mut self, image: &'a Reflection<'a>, object: usize, shared: Shared) -> Converted<usize> {
        let Shared { old: ty, source, target } = shared;
        let number = self.defaults.first_shared(source) + checked(image.body.shared_number(object));
        let old = || Old::from(Value::object(image, ty, object));
        if number >= self.copies.len() {
            self.copies.try_reserve(number + 1 - self.copies.len()).map_err(PlaceError::from)?;
            self.copies.resize(number + 1, (0, 0));
        }
        if self.copies[number].0 == 0 {
            let (block, batch) = self.allocate(target, old(), SHARED_HEADER)?;
            self.output.number(block, 8, self.queue.len() as u64);
            try_push(&mut self.queue, batch)?;
            self.copies[number] = (block + SHARED_HEADER, target.ty);
        }
        match self.copies[number] {
            (copy, ty) if ty == target.ty => Ok(copy),
            _ => Err(self.refuse(target.operation, old(), "one shared object would have two types")),
        }
    }

    #[inline(never)]
    fn nested(&mut self, old: Old<'a>, at: usize, target: Target) -> Converted {
        let child = checked(old.image.child(old.at));
        if !target.differs_from(child.image) {
            return self.output.byte_list(at, child.image);
        }
        self.children.get(child, old.at, target).map_or(Ok(()), |image| self.output.byte_list(at, image))
    }

    /// Has the map's own code arrange its converted keys.
    #[inline(never)]
    fn arrange(&mut self, id: Id, map: Old<'a>, at: usize, keys: Keys, key: Object) -> Converted {
        let entries = checked(Value::object(map.image, self.plan.old_types[id], map.at).entries());
        let pairs: Vec<(Value<'_>, Value<'_>)> =
            entries.clone().pairs().zip(entries.map(|entry| entry.0)).collect();
        let old_keys = pairs.iter().map(|&(_, key)| Old::from(key));
        let arrangement = match pairs.len() {
            0 => Arrangement::Index(Vec::new()),
            _ => (keys.arrange)(boxes(
                Context { plan: self.plan, defaults: self.defaults, top: self.top, children: self.children },
                old_keys,
                key,
                (keys.head)(),
            )?)
            .map_err(once_converted)?,
        };
        match (arrangement, &self.plan.operations[id]) {
            (Arrangement::Duplicate(position), _) => {
                let old = Old::from(pairs[position].1);
                return Err(self.refuse(key.operation, old, "the key would become equal to another"));
            }
            (Arrangement::Index(bytes), Operation::Arrange { index: Some(step), .. }) => {
                self.output.byte_list(at + step.to, &bytes)?;
            }
            (Arrangement::Order(order), _) => {
                let moves = pairs.iter().zip(order).map(|(place, taker)| (place.0.at, pairs[taker].0.at));
                self.reordered.extend(moves.filter(|(place, taker)| place != taker));
            }
            (Arrangement::Index(_), _) => {}
        }
        Ok(())
    }
}
