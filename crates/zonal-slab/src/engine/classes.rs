//! Rounds an object's size up to a slot size.

/// Sizes below this are looked up directly.
const DIRECT: usize = 256;

/// The slot size of each class. Classes count from 1, since a class is also an entry of the page table.
#[derive(Clone, Debug)]
pub(crate) struct Classes {
    /// Indexed by class. Rises from `first_rounded` on.
    sizes: Vec<usize>,
    first_rounded: usize,
    /// The class for each small size, or 0 if it needs a run.
    direct: [u8; DIRECT],
}

impl Classes {
    /// `dedicated` classes serve one kind of object each; any other object takes the least of `rounded`.
    pub(crate) fn new(dedicated: &[usize], rounded: &[usize]) -> Self {
        let sizes = [&[0], dedicated, rounded].concat();
        let mut classes = Self { sizes, first_rounded: 1 + dedicated.len(), direct: [0; DIRECT] };
        classes.direct = std::array::from_fn(|size| classes.search(size));
        classes
    }

    /// The class for an object of `size` bytes, or `None` if it needs a run of pages.
    #[inline(always)]
    pub(crate) fn fit(&self, size: usize) -> Option<u8> {
        let class = self.direct.get(size).copied().unwrap_or_else(|| self.search(size));
        (class != 0).then_some(class)
    }

    fn search(&self, size: usize) -> u8 {
        let class =
            self.first_rounded + self.sizes[self.first_rounded..].partition_point(|&slot| slot < size);
        if class < self.sizes.len() { class as u8 } else { 0 }
    }

    #[inline(always)]
    pub(crate) fn size(&self, class: u8) -> usize {
        self.sizes[usize::from(class)]
    }

    pub(crate) fn all(&self) -> std::ops::Range<u8> {
        1..self.sizes.len() as u8
    }
}
