use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};

const CACHE_LINE: usize = 64;

/// Reusable memory that starts on a cache line, so that no vector load straddles two.
#[derive(Debug, Default)]
pub(crate) struct Buffer<T> {
    storage: Vec<T>,
    start: usize,
    len: usize,
}

impl<T: Pod> Buffer<T> {
    const SLACK: usize = CACHE_LINE / size_of::<T>();

    /// `None` if the memory is not to be had.
    pub fn try_zeroed(len: usize) -> Option<Self> {
        let mut buffer = Self::from(try_zeroed(len.checked_add(Self::SLACK)?)?);
        buffer.reuse(len);
        Some(buffer)
    }

    pub fn into_storage(self) -> Vec<T> {
        self.storage
    }

    /// Sets the length. The contents are whatever an earlier use left.
    pub fn reuse(&mut self, len: usize) -> &mut [T] {
        if self.storage.len() < len + Self::SLACK {
            self.storage = bytemuck::zeroed_vec(len + Self::SLACK);
        }
        self.start = self.storage.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<T>();
        self.len = len;
        self
    }
}

impl<T> From<Vec<T>> for Buffer<T> {
    fn from(storage: Vec<T>) -> Self {
        Self { storage, start: 0, len: 0 }
    }
}

impl<T: Pod> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::from(Vec::new());
        copy.reuse(self.len).copy_from_slice(self);
        copy
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.storage[self.start..][..self.len]
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..][..self.len]
    }
}

/// Room for a result that is quadratic in the input; `None` if the memory is not to be had.
pub(crate) fn try_zeroed<T: Zeroable>(len: usize) -> Option<Vec<T>> {
    let values = bytemuck::try_zeroed_vec(len).ok()?;
    #[cfg(target_os = "linux")]
    prefer_huge_pages(&values);
    Some(values)
}

/// With few columns, faulting in a large result by small pages takes longer than computing it.
#[cfg(target_os = "linux")]
fn prefer_huge_pages<T>(values: &[T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = values.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
    let len = size_of_val(values).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        let start = values.as_ptr().wrapping_byte_add(skipped).cast_mut().cast();
        // SAFETY: the range lies within `values`, and this advice leaves its contents as they are.
        unsafe { libc::madvise(start, len, libc::MADV_HUGEPAGE) };
    }
}
