//! Memory below the limits, and refusals past them.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use bioexpl_io::{Ctd, read_cohort, read_gene_sets, read_network};

use crate::support::*;

thread_local! {
    /// The bytes that this thread holds, and the most that it has held.
    static HELD: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

struct Counting;

fn count(bytes: isize) {
    let (now, most) = HELD.get();
    HELD.set((now + bytes, most.max(now + bytes)));
}

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.realloc(pointer, layout, size) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The result, and the most bytes that were held on the way to it.
pub fn peak<T>(job: impl FnOnce() -> T) -> (T, usize) {
    HELD.set((0, 0));
    (job(), HELD.get().1 as usize)
}

/// A small gzip file: the start, then a gigabyte of the repeated text.
fn endless(start: &str, repeated: &str) -> Vec<u8> {
    [gzip(start), gzip(repeated.repeat(1_000_000 / repeated.len() + 1)).repeat(1000)].concat()
}

#[track_caller]
fn assert_bounded<T: std::fmt::Debug>(job: impl FnOnce() -> Result<T, bioexpl_io::IoError>, message: &str) {
    let (result, bytes) = peak(job);
    assert_refused(result, message);
    assert!(bytes < 600_000_000, "{message}: {bytes} bytes");
}

#[test]
fn a_table_takes_less_than_three_times_its_matrix() {
    let names =
        |prefix: &str, count: usize| (0..count).map(|at| format!(",{prefix}{at}")).collect::<String>();
    let rows = |prefix: &str, count: usize, width: usize| -> String {
        (0..count).map(|at| format!("{prefix}{at}{}\n", ",1.25".repeat(width))).collect()
    };
    let outcome: String = (0..520).map(|at| format!("P{at},{at},1\n")).collect();
    for table in [
        format!("sample{}\n{}", names("G", 4000), rows("P", 520, 4000)),
        format!("gene{}\n{}", names("P", 520), rows("G", 4000, 520)),
    ] {
        let folder = Folder::new();
        let request = folder.request(table, format!("sample,time,event\n{outcome}"));
        let (loaded, bytes) = peak(|| read_cohort(&request).unwrap());
        assert!(bytes < 3 * 4 * loaded.cohort.blocks()[0].values().len(), "{bytes} bytes");
    }
}

#[test]
fn a_long_table_without_an_outcome_says_so() {
    let probes = format!("probe,S1,S2,S3,S4,S5,S6,S7,S8,S9\n{}", "cg1,1,1,1,1,1,1,1,1,1\n".repeat(450_000));
    assert_refused(
        read_cohort(&request(Folder::new().write("cpg.csv", probes), None)),
        "no outcome was found",
    );
}

#[test]
fn an_endless_table_is_refused() {
    let folder = Folder::new();
    let wide = format!("A,{}1\n", " ".repeat(5000));
    for (start, repeated, message) in [
        ("", "0", "64000000 bytes in one line"),
        ("", "\n", "10000 empty or comment lines"),
        ("gene,P1\n\"", "\n", "a quotation mark opens here"),
        ("gene,P1\nA,1\n", "\n", "2000000 empty or comment lines"),
        ("gene,P1\n", "A,1\n", "1000000 features"),
        ("gene,P1\n", &wide, "256 bytes in the average cell"),
        ("!Series_title\n", "!\n", "2000000 empty or comment lines"),
        ("#1.2\n5\t100001\n", "\n", "100000 samples"),
    ] {
        let path = folder.write("endless.gz", endless(start, repeated));
        assert_bounded(|| read_alone(&path), message);
    }
    let path = folder.write("wide.csv", format!("a{}\n", ",a".repeat(1_000_200)));
    assert_bounded(|| read_alone(&path), "1000000 features");
    let rows: String = (0..100_001).map(|at| format!("P{at},1\n")).collect();
    assert_bounded(|| read(format!("sample,A\n{rows}"), OUTCOME), "100000 samples");
}

#[test]
fn endless_outcomes_and_priors_are_refused() {
    let folder = Folder::new();
    assert_bounded(|| read(FEATURES, endless("sample,time,event\n", "A,1,1\n")), "which is the limit");
    let list = folder.write("list.gz", endless("", "A,"));
    assert_bounded(|| read_gene_sets(&list), "which is the limit");
    let long = format!("{},B\n", "A".repeat(5000));
    let network = folder.write("network.gz", endless("gene1,gene2\n", &long));
    assert_bounded(|| read_network(&network, None), "which is the limit");
    let ctd = folder.write("ctd.gz", endless(crate::priors::CTD, "A,1,B,C,D,,\n"));
    assert_bounded(|| Ctd::read(&ctd), "which is the limit");
}

#[test]
fn an_archive_that_expands_too_far_is_refused() {
    let (folder, padding) = (Folder::new(), " ".repeat(80_000_000));
    for name in ["xl/workbook.xml", "table.csv"] {
        let path = folder.write("archive", zip(&[(name, &padding)]));
        assert_bounded(|| read_alone(&path), "bytes unpacked from an archive");
    }
    let path = folder.write("archive", gzip(tar(&[("table.csv", &padding)])));
    assert_bounded(|| read_alone(&path), "bytes unpacked from an archive");
}
