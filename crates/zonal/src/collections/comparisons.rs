//! How a derived comparison passes through each container. [`compare`](crate::compare) explains the traits.

use crate::compare::{
    CompareParts, CompareWhole, Compared, Comparer, EqualByParts, Equality, compared_as_content,
    compared_whole, equal_by_parts_of,
};
use crate::{
    BTreeMap, BTreeSet, Box, Discipline, HashMap, Link, Nested, Query, Ref, Region, Root, String, Vec,
    Viewable, Zoned,
};

compared_whole! {
    [D: Discipline] String<D>;
    [T: ?Sized] Link<T>;
}

compared_as_content! {
    [T] crate::Option<T>;
    [T: Zoned<D>, D: Discipline] Vec<T, D>;
}

impl<T: Zoned<D> + ?Sized, D: Discipline> EqualByParts for Box<T, D> {
    equal_by_parts_of!(T, |a, b, comparer, content| content(a, b, comparer));
}

impl<T: CompareParts<M, P> + Zoned<D> + ?Sized, D: Discipline, M, P> CompareParts<M, P> for Box<T, D> {
    #[inline]
    fn compare_parts<'a>(&'a self, other: &'a Self, comparer: &mut Comparer<'a, M>) -> Compared {
        T::compare_parts(self, other, comparer)
    }
}

fn with_address<T: Zoned<D> + ?Sized, D: Region>(shared: &Ref<T, D>) -> (&T, usize) {
    (shared, Ref::addr(shared))
}

impl<T: Zoned<D> + ?Sized, D: Region> EqualByParts for Ref<T, D> {
    equal_by_parts_of!(T, |a, b, comparer, object| comparer.shared(with_address(a), with_address(b), object));
}

impl<T: CompareParts<Equality, P> + Zoned<D> + ?Sized, D: Region, P> CompareParts<Equality, P> for Ref<T, D> {
    fn compare_parts<'a>(&'a self, other: &'a Self, comparer: &mut Comparer<'a, Equality>) -> Compared {
        comparer.shared(with_address(self), with_address(other), T::compare_parts)
    }
}

// Two children share no object, so nothing is gained by comparing them together.
impl<C, D: Discipline> EqualByParts for Nested<C, D> {}

impl<C, D: Discipline, P> CompareParts<Equality, P> for Nested<C, D>
where
    C: Root<Discipline: Viewable> + CompareParts<Equality, P>,
{
    fn compare_parts<'a>(&'a self, other: &'a Self, comparer: &mut Comparer<'a, Equality>) -> Compared {
        comparer.parts::<C, P>(self, other)
    }
}

impl<K, V, D: Discipline, P> CompareParts<Equality, P> for HashMap<K, V, D>
where
    K: Zoned<D> + Query<K>,
    V: Zoned<D> + CompareParts<Equality, P>,
{
    fn compare_parts<'a>(&'a self, other: &'a Self, comparer: &mut Comparer<'a, Equality>) -> Compared {
        comparer.numbers(self.len() as i128, other.len() as i128)?;
        self.iter().try_for_each(|(key, value)| comparer.parts::<V, P>(value, other.get(key).ok_or(None)?))
    }
}

impl<K, V, D: Discipline, M, P> CompareParts<M, P> for BTreeMap<K, V, D>
where
    K: Zoned<D> + Ord + CompareWhole<M>,
    V: Zoned<D> + CompareParts<M, P>,
{
    fn compare_parts<'a>(&'a self, other: &'a Self, comparer: &mut Comparer<'a, M>) -> Compared {
        for (own, others) in self.iter().zip(other) {
            comparer.whole(own.0, others.0)?;
            comparer.parts::<V, P>(own.1, others.1)?;
        }
        comparer.numbers(self.len() as i128, other.len() as i128)
    }
}

impl<K: Zoned<D> + Ord + CompareParts<M, P>, D: Discipline, M, P> CompareParts<M, P> for BTreeSet<K, D> {
    fn compare_parts<'a>(&'a self, other: &'a Self, comparer: &mut Comparer<'a, M>) -> Compared {
        self.iter().zip(other).try_for_each(|(own, others)| comparer.parts::<K, P>(own, others))?;
        comparer.numbers(self.len() as i128, other.len() as i128)
    }
}
