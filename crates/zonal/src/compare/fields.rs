//! Picks how the generated code compares a field, whose traits a macro cannot see.
//!
//! It writes `(&&&FieldPair(a, b, mode)).compare_field(comparer)` with the three traits below in scope. Method lookup
//! takes off one `&` at a time, and uses the first impl whose bounds the field's type meets.

use core::marker::PhantomData;

use super::{CompareParts, CompareWhole, Compared, Comparer, ParametersByParts, WholeParameters};

/// The same field of two values, to be compared in the mode `M`.
pub struct FieldPair<'a, T: ?Sized, M>(pub &'a T, pub &'a T, pub PhantomData<M>);

/// Part by part, all the way down.
pub trait FirstChoice<'a, M> {
    /// Compares the two.
    fn compare_field(&self, comparer: &mut Comparer<'a, M>) -> Compared;
}

impl<'a, T: CompareParts<M, ParametersByParts> + ?Sized, M> FirstChoice<'a, M> for &&FieldPair<'a, T, M> {
    #[inline]
    fn compare_field(&self, comparer: &mut Comparer<'a, M>) -> Compared {
        comparer.parts::<T, ParametersByParts>(self.0, self.1)
    }
}

/// Part by part, down to the values of its type parameters.
pub trait SecondChoice<'a, M> {
    /// Compares the two.
    fn compare_field(&self, comparer: &mut Comparer<'a, M>) -> Compared;
}

impl<'a, T: CompareParts<M, WholeParameters> + ?Sized, M> SecondChoice<'a, M> for &FieldPair<'a, T, M> {
    #[inline]
    fn compare_field(&self, comparer: &mut Comparer<'a, M>) -> Compared {
        comparer.parts::<T, WholeParameters>(self.0, self.1)
    }
}

/// With the type's std trait.
pub trait LastChoice<'a, M> {
    /// Compares the two.
    fn compare_field(&self, comparer: &mut Comparer<'a, M>) -> Compared;
}

impl<'a, T: CompareWhole<M> + ?Sized, M> LastChoice<'a, M> for FieldPair<'a, T, M> {
    #[inline]
    fn compare_field(&self, comparer: &mut Comparer<'a, M>) -> Compared {
        comparer.whole(self.0, self.1)
    }
}
