//! Builds the schema of a Rust type.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::any::{Any, TypeId};

use super::{Hint, Hints};
use crate::format::schema::{Field, PointerForm, Schema, Shape, Type, TypeIndex, Variant};
use crate::raw::{HookFacts, SharedType, Tail, Word, shared_offset};
use crate::{Region, Root, Zoned};

/// A [`SharedType`] for the index of each type that a `Ref` points at, and for its discipline: a nested zone may share
/// the same type under another.
pub(crate) type SharedTypes = BTreeMap<(TypeIndex, TypeId), Box<dyn Any + Send + Sync>>;

type Describe = fn(&mut Describer) -> Shape;

/// A field of a `repr(C)` record, for [`Describer::record`] and [`Describer::variants`].
///
/// ```
/// use zonal::schema::{Schema, Shape};
///
/// // This makes a member of each field.
/// #[zonal::zoned]
/// struct Point { x: u8, y: u32 }
///
/// let schema = Schema::of::<Point>();
/// let Shape::Struct { fields, .. } = &schema.types[0].shape else { unreachable!() };
/// assert!(fields.iter().map(|field| &field.name).eq(["x", "y"]));
/// ```
pub struct Member {
    name: &'static str,
    id: TypeId,
    fixed: usize,
    /// The bytes that it adds to the record, which for a tail are none.
    size: usize,
    align: usize,
    describe: Describe,
}

impl Member {
    /// A field of type `F`.
    ///
    /// ```
    /// use zonal::schema::{Schema, Shape};
    ///
    /// // This gives `Member::field::<u32, _>("y")`, which is aligned as `repr(C)` aligns it.
    /// #[zonal::zoned]
    /// struct Point { x: u8, y: u32 }
    ///
    /// let schema = Schema::of::<Point>();
    /// let Shape::Struct { fields, .. } = &schema.types[0].shape else { unreachable!() };
    /// assert_eq!(fields[1].offset, 4);
    /// ```
    pub const fn field<F: Zoned<D>, D: Region>(name: &'static str) -> Member {
        let (size, align) = (size_of::<F>(), align_of::<F>());
        Member { name, id: TypeId::of::<F>(), fixed: size, size, align, describe: F::describe }
    }

    /// The tail in which the record ends.
    ///
    /// ```
    /// use zonal::schema::{Schema, Shape};
    ///
    /// // This gives `Member::tail::<str, _>("text")`.
    /// #[zonal::zoned]
    /// struct Line { number: u32, text: str }
    ///
    /// assert!(Schema::of::<zonal::Box<Line>>().types.iter().any(|ty| ty.shape == Shape::Str));
    /// ```
    pub const fn tail<F: Tail<D> + ?Sized, D: Region>(name: &'static str) -> Member {
        Member {
            name,
            id: TypeId::of::<F>(),
            fixed: F::FIXED,
            size: 0,
            align: F::ALIGN,
            describe: F::describe,
        }
    }
}

/// Collects the types of a [`Schema`]. [`#[zoned]`](crate::zoned) calls it, and so does a [`Zoned`] that is written by hand.
///
/// ```
/// use zonal::raw::{Copier, CopyFrom, Direct, EqualByParts, Spot, Visitor};
/// use zonal::schema::{Describer, Hint, Member, Shape};
/// use zonal::{PlaceError, Relocatable, Root, Zone, Zoned};
///
/// #[derive(Clone, Copy)]
/// #[repr(C)]
/// struct Port { number: u16 }
///
/// // SAFETY: it is one integer, of which any is valid.
/// unsafe impl Zoned<Relocatable> for Port {
///     fn describe(describer: &mut Describer) -> Shape {
///         describer.hint("", Hint::Alias("number", "start"));
///         describer.record("Port", &[Member::field::<u16, Relocatable>("number")])
///     }
///     // ...
/// #   const POINTERS: bool = false;
/// #   const CHECKED: bool = false;
/// #   const PADDED: bool = false;
/// #   type Access = Direct;
/// #   type View<'z> = Port;
/// #   fn view<'z>(at: *mut u8, _: usize) -> *mut Self::View<'z> { at.cast() }
/// #   unsafe fn walk<V: Visitor<Relocatable>>(_: *mut u8, _: &mut V) -> Result<(), V::Stop> { Ok(()) }
/// }
/// # impl Root for Port { type Discipline = Relocatable; }
/// # impl EqualByParts for Port {}
/// # impl<'z> zonal::Place<'z, Port> for Port {
/// #     fn place<'s>(self, slot: zonal::Slot<'s, 'z, Port>) -> zonal::Placed<'s> { slot.put(&self) }
/// # }
/// # unsafe impl<'z> CopyFrom<'z, Port, Relocatable> for Port {
/// #     const BITWISE: bool = true;
/// #     unsafe fn copy_from(port: &Port, to: Spot, _: &mut Copier<'_, 'z, Relocatable>) -> Result<(), PlaceError> {
/// #         Ok(unsafe { to.at.cast::<Port>().write(*port) })
/// #     }
/// # }
///
/// assert_eq!(Zone::<Port>::migrate_bytes(&zonal::to_bytes(&(80_u8..))?)?.number, 80);
/// # Ok::<(), zonal::Error>(())
/// ```
pub struct Describer {
    indices: BTreeMap<TypeId, TypeIndex>,
    /// Each type met, with its size. They are described in turn, so recursive types need no special case.
    met: Vec<(u64, Describe)>,
    shared_types: SharedTypes,
    /// The type being described.
    current: TypeIndex,
    hints: Hints,
    /// The types with a hook of a user's, in order.
    hooked: Vec<TypeIndex>,
}

impl Describer {
    /// The index of `T`, which is added if it is new.
    ///
    /// ```
    /// use zonal::schema::{Schema, Shape};
    ///
    /// // A vector is `Shape::Vec(describer.type_of::<T, D>())`.
    /// let schema = Schema::of::<zonal::Vec<char>>();
    /// assert_eq!((&schema.types[0].shape, schema.name_of(1)), (&Shape::Vec(1), "char".into()));
    /// ```
    pub fn type_of<T: Zoned<D> + ?Sized, D: Region>(&mut self) -> TypeIndex {
        self.index(TypeId::of::<T>(), T::FIXED, T::describe)
    }

    /// Like [`type_of`](Self::type_of), for the target of a `Ref`, which a zone can then export.
    pub(crate) fn shared_type_of<T: Zoned<D> + ?Sized, D: Region>(&mut self) -> TypeIndex {
        let ty = self.type_of::<T, D>();
        self.shared_types.entry((ty, TypeId::of::<D>())).or_insert_with(SharedType::<D>::of::<T>);
        ty
    }

    /// Annotates a variant of the type being described, or with `""` the type itself.
    ///
    /// ```
    /// // This gives `describer.hint("", Hint::Removed("end"))`.
    /// #[zonal::zoned(removed(end))]
    /// struct Open { start: u8 }
    ///
    /// assert_eq!(zonal::Zone::<Open>::migrate_bytes(&zonal::to_bytes(&(3_u8..9))?)?.start, 3);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn hint(&mut self, variant: &'static str, hint: Hint) {
        self.hints.all.push((self.current, variant, hint));
    }

    /// Notes that the type being described has a hook that safe code can make fail, so that writing a zone runs it.
    #[doc(hidden)]
    pub fn has_user_hook(&mut self) {
        self.hooked.push(self.current);
    }

    /// A struct with these fields.
    ///
    /// ```
    /// use zonal::schema::Schema;
    ///
    /// // This gives `describer.record("Point", ..)`.
    /// #[zonal::zoned]
    /// struct Point { x: u8, y: u32 }
    ///
    /// let schema = Schema::of::<Point>();
    /// assert_eq!(schema.types[0].shape.name(), Some("Point"));
    /// ```
    pub fn record(&mut self, name: &str, members: &[Member]) -> Shape {
        Shape::Struct { name: name.into(), fields: self.fields(0, members) }
    }

    /// An enum with a tag of `tag_bytes`. Each variant has a name, a tag that is cut to that size, and fields.
    ///
    /// ```
    /// use zonal::schema::{Schema, Shape};
    ///
    /// // This gives `describer.variants("Side", 2, &[("Left", 0, &[]), ("Right", 1, &[])])`.
    /// #[zonal::zoned]
    /// #[repr(u16)]
    /// enum Side { Left, Right }
    ///
    /// assert!(matches!(Schema::of::<Side>().types[0].shape, Shape::Enum { tag_bytes: 2, .. }));
    /// ```
    pub fn variants(&mut self, name: &str, tag_bytes: usize, variants: &[(&str, u64, &[Member])]) -> Shape {
        let variant = |&(name, tag, members): &(&str, u64, &[Member])| Variant {
            name: name.into(),
            tag: tag & u64::MAX >> (64 - 8 * tag_bytes),
            fields: self.fields(tag_bytes, members),
        };
        Shape::Enum {
            name: name.into(),
            tag_bytes: tag_bytes as u64,
            variants: variants.iter().map(variant).collect(),
        }
    }

    fn fields(&mut self, mut end: usize, members: &[Member]) -> Vec<Field> {
        let field = |member: &Member| {
            let offset = end.next_multiple_of(member.align);
            end = offset + member.size;
            let ty = self.index(member.id, member.fixed, member.describe);
            Field { name: member.name.into(), offset: offset as u64, ty }
        };
        members.iter().map(field).collect()
    }

    fn index(&mut self, id: TypeId, size: usize, describe: Describe) -> TypeIndex {
        *self.indices.entry(id).or_insert_with(|| {
            self.hints.types.push(id);
            self.met.push((size as u64, describe));
            self.met.len() - 1
        })
    }

    fn finish(&mut self) -> Vec<Type> {
        let mut types = Vec::new();
        while let Some(&(size, describe)) = self.met.get(types.len()) {
            self.current = types.len();
            types.push(Type { size, shape: describe(self) });
        }
        types
    }
}

impl Schema {
    /// The schema of a zone whose root is `T`.
    ///
    /// ```
    /// use zonal::schema::Schema;
    ///
    /// let image = zonal::Zone::<[u8; 2]>::new([1, 2]).to_bytes();
    /// assert_eq!(*zonal::reflect::Reflection::new(&image)?.schema(), Schema::of::<[u8; 2]>());
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn of<T: Root<Discipline: Region>>() -> Schema {
        Schema::described::<T>().0
    }

    pub(super) fn with_facts<T: Root<Discipline: Region>>() -> (Schema, SharedTypes, HookFacts) {
        let (schema, describer) = Schema::described::<T>();
        let hooks = HookFacts::of(&schema, &describer.indices, &describer.hooked);
        (schema, describer.shared_types, hooks)
    }

    pub(crate) fn with_hints<T: Root<Discipline: Region>>() -> (Schema, Hints) {
        let (schema, describer) = Schema::described::<T>();
        (schema, describer.hints)
    }

    fn described<T: Root<Discipline: Region>>() -> (Schema, Describer) {
        let mut describer = Describer {
            indices: BTreeMap::new(),
            met: Vec::new(),
            shared_types: BTreeMap::new(),
            current: 0,
            hints: Hints::default(),
            hooked: Vec::new(),
        };
        describer.type_of::<T, T::Discipline>();
        let schema = Schema {
            discipline: T::Discipline::NAME.into(),
            pointer: PointerForm::of::<T::Discipline>(),
            types: describer.finish(),
        };
        (schema, describer)
    }
}

impl PointerForm {
    /// Found by lowering a few pointers, so that a discipline need not state it a second time.
    fn of<D: Region>() -> PointerForm {
        let bytes = size_of::<D::Word>() as u64;
        let word = |distance: usize, slot: usize| D::lower(4096 + distance, 4096 + slot).bits();
        let minus = |a: u64, b: u64| D::Word::from_bits(a.wrapping_sub(b)).bits();
        let step = minus(word(16, 0), word(8, 0));
        PointerForm {
            bytes,
            bias: minus(word(8, 0), step),
            step,
            second_half: if bytes == 4 { minus(word(8, 4), word(8, 0)) } else { 0 },
            shared_offset: shared_offset::<D>() as u64,
        }
    }
}
