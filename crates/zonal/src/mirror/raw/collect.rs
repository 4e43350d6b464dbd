//! Makes the elements of a vector where they will lie.

use alloc::vec::Vec;

/// A vector of what `make` gives for each index and element of `sources`, or its first error.
///
/// Safe code would push, and since that may grow the vector, the compiler puts each element together on the stack first.
/// Copying it from there has to wait for the many small writes, which can take as long as making it did.
#[inline(always)]
pub(crate) fn collect<'a, S, T, E>(
    sources: &'a [S],
    mut make: impl FnMut(usize, &'a S) -> Result<T, E>,
) -> Result<Vec<T>, E> {
    let mut elements = Vec::<T>::with_capacity(sources.len());
    for (index, source) in sources.iter().enumerate() {
        match make(index, source) {
            // SAFETY: there is room for one element for each source, and those before this one have been written.
            Ok(element) => unsafe {
                elements.as_mut_ptr().add(index).write(element);
                elements.set_len(index + 1);
            },
            Err(error) => return Err(error),
        }
    }
    Ok(elements)
}
