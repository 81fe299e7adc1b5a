//! Huge pages for large arrays on the host.

/// `len` zeros, on huge pages if they are many. Those of a plain number type take no memory until
/// they are written, so each page is first touched by whichever thread writes it.
pub fn zeros<T: Clone + Default>(len: usize) -> Vec<T> {
    let mut values = vec![T::default(); len];
    prefer_huge_pages(&mut values);
    values
}

/// Asks that the vector's capacity be backed by huge pages where it has not been touched yet.
/// Small ones cost a fault for every 4 KiB first written, and a TLB miss for most scattered reads.
#[cfg(target_os = "linux")]
pub fn prefer_huge_pages<T>(values: &mut Vec<T>) {
    const HUGE_PAGE: usize = 2 << 20;
    let (start, bytes) = (values.as_mut_ptr().cast::<u8>(), values.capacity() * size_of::<T>());
    if bytes < HUGE_PAGE {
        return;
    }
    // Advice on only a part would split the mapping, and the vector could then grow only by a copy.
    // SAFETY: each page of the range holds some of the allocation, and the advice changes no contents.
    unsafe {
        let before = start.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        libc::madvise(start.wrapping_sub(before).cast(), before + bytes, libc::MADV_HUGEPAGE);
    }
}

/// Only Linux takes this advice.
#[cfg(not(target_os = "linux"))]
pub fn prefer_huge_pages<T>(_: &mut Vec<T>) {}
