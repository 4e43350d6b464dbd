//! Runs a plan. It allocates a block when it meets the pointer, and fills it when the [`Driver`] says, as packing
//! does. So the result is in the order of an image, whatever the order of the old one.
//!
//! Inlining is forced only in optimized builds, since in others it would multiply the stack that each level takes.

mod collect;
mod shared;

use alloc::vec::Vec;
use core::fmt::Display;

use collect::TreeNode;
use shared::Copies;

use super::calls::{Identity, Results, Wanted};
use super::defaults::{self, Defaults};
use super::nested::Children;
use super::numbers::Numeric;
use super::old::Old;
use super::operations::{
    Absence, Detour, Id, NewVariant, Object, Operation, Plan, Sequence, Shared, Step, Storage, Variants,
};
use super::output::Output;
use super::{Target, numbers, refusal};
use crate::format::codec::SHORT_HEADER;
use crate::image::Header;
use crate::raw::{Descent, Driver, Export, TAIL_HEADER, block_size, try_push};
use crate::reflect::{Kind, Reflection, Value, checked, tag_of};
use crate::schema::{PointerForm, Scalar};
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
    /// The zone that the old values lie in.
    pub(super) stored: &'a Reflection<'a>,
    pub(super) results: &'a Results<'a>,
    /// Gets each value that those lack. Its place in the image stays empty.
    pub(super) wanted: &'c mut Vec<Wanted>,
    pub(super) children: &'c mut Children,
}

struct Converter<'a, 'c> {
    plan: &'a Plan,
    defaults: &'a Defaults<'a>,
    top: &'a Reflection<'a>,
    stored: &'a Reflection<'a>,
    results: &'a Results<'a>,
    wanted: &'c mut Vec<Wanted>,
    children: &'c mut Children,
    output: Output<'a>,
    descent: Descent<Batch<'a>>,
    /// Each new shared object, by its number, of which the first `filled` are done.
    queue: Vec<Batch<'a>>,
    filled: usize,
    copies: Copies,
    /// The offsets of the entries of the collections that are [built anew](collect), and the nodes of the trees among them.
    gathered: Vec<usize>,
    tree_nodes: Vec<TreeNode>,
}

/// The image that starts with `head`, and has the content, the exports and the identity of the stored zone.
pub(super) fn zone(context: Context<'_, '_>, head: &[u8]) -> Converted<Image> {
    let (plan, old, bytes) = (context.plan, context.stored, context.stored.body.bytes.len());
    let mut converter = Converter::new(context, head, plan.form, bytes + bytes / 4)?;
    converter.copies = Copies::of_whole(old);
    let kept =
        || old.export_table().filter_map(|export| Some((export, *plan.exports.get(&(export.ty as usize))?)));
    let (root, mut exports) = (converter.root(old.root().into())?, Vec::new());
    converter.walk_zone(root, |converter| {
        kept().try_for_each(|(export, shared)| {
            let offset = converter.shared(old, export.offset as usize, shared)? - converter.output.root();
            Ok(try_push(
                &mut exports,
                Export { ty: shared.target.ty as u64, offset: offset as u64, ..export },
            )?)
        })
    })?;
    kept().try_for_each(|(export, shared)| converter.check_export(old, export.offset as usize, shared))?;
    converter.finish(&exports, Some(old.header()))
}

/// The image that starts with `head`, and has `old` as its root.
pub(super) fn value<'a>(context: Context<'a, '_>, old: Old<'a>, head: &[u8]) -> Converted<Image> {
    let form = context.plan.form;
    let mut converter = Converter::new(context, head, form, 256)?;
    let root = converter.root(old)?;
    converter.walk_zone(root, |_| Ok(()))?;
    converter.finish(&[], None)
}

/// The image that starts with `head`, and has a vector of boxes as its root, one for each old value. With it comes the
/// original of each of its shared objects that has one.
pub(super) fn boxes<'a>(
    context: Context<'a, '_>,
    values: impl ExactSizeIterator<Item = (Object, Old<'a>)>,
    head: &[u8],
    form: PointerForm,
) -> Converted<(Image, Vec<Option<Identity>>)> {
    let (word, count, mut values) = (form.bytes as usize, values.len(), values.peekable());
    let size = values.peek().map_or(0, |(object, _)| block_size(object.size));
    let mut converter = Converter::new(context, head, form, count.saturating_mul(word + 2 * size))?;
    let root = converter.output.alloc(Some(word))?;
    let first = converter.output.list(root, 0, count, word)?;
    converter.descent.enter();
    for (index, (object, old)) in values.enumerate() {
        converter.boxed(&object, old, first + index * word, 0)?;
    }
    converter.descent.leave();
    converter.walk_the_rest()?;
    let originals = core::mem::take(&mut converter.copies.originals);
    Ok((converter.finish(&[], None)?, originals))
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
    fn new(context: Context<'a, 'c>, head: &[u8], form: PointerForm, room: usize) -> Converted<Self> {
        let Context { plan, defaults, top, stored, results, wanted, children } = context;
        Ok(Converter {
            plan,
            defaults,
            top,
            stored,
            results,
            wanted,
            children,
            output: Output::new(head, form, room)?,
            descent: Descent::new(),
            queue: Vec::new(),
            filled: 0,
            copies: Copies::default(),
            gathered: Vec::new(),
            tree_nodes: Vec::new(),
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

    /// Takes every detour, unless one waits for a conversion. There may be as many as the old data is deep, so this is a loop.
    fn resolve(&mut self, mut id: Id, mut from: Old<'a>) -> Converted<Option<(Id, Old<'a>)>> {
        while let Operation::Via(detour, next) = self.plan.operations[id] {
            from = match detour {
                Detour::Field(offset) => from.offset(offset),
                Detour::Unbox(ty) => from.unboxed(ty),
                Detour::Unwrap(absence) => from.unwrapped(absence).ok_or_else(|| {
                    self.refuse(id, from, "there is no value, and its new type is no option")
                })?,
                Detour::Default(hint) => defaults::value(self.defaults, hint),
                Detour::Gathered => Old { at: self.gathered[from.at], ..from },
                Detour::Converted(call) => {
                    let Some(result) = self.results.get(call, from.at) else {
                        let conversion = self.plan.calls[call].conversion;
                        try_push(self.wanted, Wanted { conversion, call, at: from.at, tail: from.tail })?;
                        return Ok(None);
                    };
                    result
                }
            };
            id = next;
        }
        Ok(Some((id, from)))
    }

    /// The length of the tail that an operation will write.
    fn tail_len(&mut self, id: Id, from: Old<'a>) -> Converted<usize> {
        let Some((id, old)) = self.resolve(id, from)? else { return Ok(0) };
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
            Operation::Via(..) => match self.resolve(id, old)? {
                Some((id, old)) => self.other_value(id, old, at, tag),
                None => Ok(()),
            },
            Operation::OtherNumber { from, to } => self.other_number(id, old, at, from, to),
            Operation::Share(target) => self.newly_shared(target, old, at),
            Operation::Variant(ref variant) => self.new_variant(variant, old, at),
            Operation::Collect(ref collect) => self.collect(id, collect, old, at),
            Operation::Node(ref node) => self.node(id, node, old, at),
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

    fn newly_shared(&mut self, target: Object, old: Old<'a>, at: usize) -> Converted {
        let object = self.share(target, old, None)?;
        self.output.point(at, object - self.output.form.shared_offset as usize, 0);
        Ok(())
    }

    fn variant(&mut self, id: Id, variants: &Variants, old: Old<'a>, at: usize) -> Converted {
        let index = checked(old.image.layouts[self.plan.old_types[id]].variant(old.number(variants.old_tag)));
        let variant = variants.new[index].as_ref().ok_or_else(|| self.gone_variant(id, old))?;
        self.new_variant(variant, old, at)
    }

    #[inline]
    fn new_variant(&mut self, variant: &NewVariant, old: Old<'a>, at: usize) -> Converted {
        self.output.number(at, variant.tag_size, variant.tag);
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

    #[inline(never)]
    fn other_number(&mut self, id: Id, old: Old<'a>, at: usize, from: Numeric, to: Numeric) -> Converted {
        let mut bytes = [0; 16];
        bytes[..from.size()].copy_from_slice(&old.image.body.bytes[old.at..][..from.size()]);
        let bits = u128::from_le_bytes(bytes);
        let new = from.exactly(bits, to).ok_or_else(|| {
            self.refuse(id, old, format_args!("{} does not fit in `{}`", from.shown(bits), to.name()))
        })?;
        self.output.bytes(at, &new.to_le_bytes()[..to.size()]);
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

    #[inline(never)]
    fn nested(&mut self, old: Old<'a>, at: usize, target: Target) -> Converted {
        let child = checked(old.image.child(old.at));
        if !target.differs_from(child.image) {
            return self.output.byte_list(at, child.image);
        }
        self.children.get(child, old.at, target).map_or(Ok(()), |image| self.output.byte_list(at, image))
    }
}
