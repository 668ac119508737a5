//! One table, as different people and programs write it.

use bioexpl_data::Feature;
use bioexpl_io::{Missing, read_cohort, read_features};

use crate::support::*;

const BY_ROWS: &str = "gene,P1,P2,P3,P4\nTP53,1.5,0,3,0\nEGFR,0,2.25,0,0\nKRAS,7,0,0.125,1234.5\n";

fn spellings(table: &str) -> Vec<(&'static str, Vec<u8>)> {
    let (header, rows) = table.split_once('\n').unwrap();
    let (_, names) = header.split_once(',').unwrap();
    let each = |change: &dyn Fn(usize, &str) -> String| -> String {
        table.lines().enumerate().map(|(index, line)| change(index, line) + "\n").collect()
    };
    let number = |index: usize| if index == 0 { String::new() } else { index.to_string() };
    let texts = [
        ("tabs", table.replace(',', "\t")),
        ("spaces", table.replace(',', "  ")),
        ("decimal commas", table.replace(',', ";").replace('.', ",")),
        ("both decimal marks", table.replace(',', ";").replace("1.5", "1,5")),
        ("thousands", table.replace(',', ";").replace('.', ",").replace("1234", "1.234")),
        ("quoted thousands", table.replace("1234.5", "\"1,234.5\"")),
        ("Windows", format!("\u{feff}{}", table.replace('\n', "\r\n"))),
        ("old Mac", table.replace('\n', "\r")),
        ("no last newline", table.trim_end().into()),
        ("R's write.table", format!("{names}\n{rows}")),
        ("pandas' unnamed index", format!(",{names}\n{rows}")),
        ("row numbers", each(&|index, line| format!("{},{line}", number(index)))),
        ("all quoted", each(&|_, line| format!("\"{}\"", line.replace(',', "\",\"")))),
        ("padded", each(&|_, line| line.replace(',', " , "))),
        ("trailing separators", each(&|_, line| format!("{line},,"))),
        ("title", format!("Table S1\nExported, with care\n\n{table}")),
        ("comments and gaps", format!("# made by hand\n{header}\n\n,,,\n{rows}# end\n\n")),
        ("numpy's header", format!("# {table}")),
        ("Excel's separator line", format!("sep=,\n{table}")),
    ];
    let mut files: Vec<_> = texts.into_iter().map(|(case, text)| (case, text.into_bytes())).collect();
    files.push(("UTF-16", format!("\u{feff}{table}").encode_utf16().flat_map(u16::to_le_bytes).collect()));
    files.push(("bgzip", [gzip(format!("{header}\n")), gzip(rows)].concat()));
    files.push(("zip", zip(&[("table.csv", table), ("__MACOSX/._table.csv", "")])));
    files
}

#[test]
fn every_spelling_gives_the_same_cohort() {
    for (case, file) in spellings(FEATURES).into_iter().chain(spellings(BY_ROWS)) {
        assert_usual(read(&file, OUTCOME), case);
        let alone = read_alone(Folder::new().write("table", file)).unwrap();
        assert_eq!(alone.samples, ["P1", "P2", "P3", "P4"], "{case}");
    }
    for (case, file) in spellings(OUTCOME) {
        assert_usual(read(FEATURES, file), case);
    }
}

#[test]
fn the_outcome_or_the_model_settles_the_orientation() {
    let square = "id,a,b\nc,1,2\nd,3,4\n";
    assert_eq!(values(&read(square, "id,label\na,x\nb,y\n").unwrap()), "c 1 2; d 3 4");
    assert_eq!(values(&read(square, "id,label\nc,x\nd,y\n").unwrap()), "a 1 3; b 2 4");
    let folder = Folder::new();
    let request = folder.request(square, "").features;
    assert_eq!(read_features(&request, &[Feature::gene("C")]).unwrap().samples, ["a", "b"]);
    assert_eq!(read_features(&request, &[Feature::gene("A")]).unwrap().samples, ["c", "d"]);
}

#[test]
fn missing_values_stay_missing_unless_told_otherwise() {
    for mark in ["", "NA", "nan", "n/a", "NULL", "#N/A", "[Not Available]", ".", "-", "None"] {
        let features = format!("sample,A,B\nP1,1,{mark}\nP2,{mark},{mark}\nP3,3,{mark}\nP4,4,9\n");
        let with = |missing, share| {
            let loaded = read_with(&features, OUTCOME, |request, _| {
                (request.features.missing, request.features.max_missing) = (missing, share);
            });
            values(&loaded.unwrap())
        };
        assert_eq!(with(Missing::Keep, None), "A 1 NaN 3 4; B NaN NaN NaN 9", "{mark}");
        assert_eq!(with(Missing::Zero, None), "A 1 0 3 4; B 0 0 0 9", "{mark}");
        assert_eq!(with(Missing::Keep, Some(0.25)), "A 1 NaN 3 4", "{mark}");
    }
}

#[test]
fn text_becomes_categories_that_new_samples_share() {
    let loaded = read("sample,er,remark\nP1,ER+,seen\nP2,ER-,seen\nP3,er+,\nP4,NA,seen\n", OUTCOME).unwrap();
    assert_eq!(values(&loaded), "er=ER+ 1 0 1 NaN; er=ER- 0 1 0 NaN");
    let folder = Folder::new();
    let request = folder.request("sample,ER\nN1,er-\nN2,weak\n", "").features;
    let new = read_features(&request, loaded.cohort.blocks()[0].features()).unwrap();
    assert_eq!(show(&new.blocks[0]), "er=ER+ 0 NaN; er=ER- 1 NaN");
    assert_noted(&new.notes, "never saw are missing values: weak");
}

#[test]
fn keep_and_drop_take_names_patterns_and_files() {
    let with = |keep: &str, drop: &str| {
        read_with(FEATURES, OUTCOME, |request, folder| {
            let listed = folder.write("list.txt", "tp53\nkras\n").display().to_string();
            let names =
                |text: &str| text.split_whitespace().map(|name| name.replace("FILE", &listed)).collect();
            (request.features.keep, request.features.drop) = (names(keep), names(drop));
        })
    };
    assert_eq!(values(&with("FILE", "K*").unwrap()), "TP53 1.5 0 3 0");
    assert_refused(with("", "TP35"), "\"TP35\" is neither a feature");
    assert_refused(with("", "*"), "no feature is left");
}

#[test]
fn a_named_path_is_split_at_its_first_equals_sign() {
    let named: bioexpl_io::NamedPath = "rna=a=b.tsv".parse().unwrap();
    assert_eq!((named.name.as_deref(), named.path.to_str()), (Some("rna"), Some("a=b.tsv")));
}

#[test]
#[cfg(target_os = "linux")]
fn a_pipe_is_read_once() {
    use std::io::Write;
    use std::os::fd::AsRawFd;

    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(FEATURES.as_bytes()).unwrap();
    drop(writer);
    let (pipe, folder) = (format!("/dev/fd/{}", reader.as_raw_fd()), Folder::new());
    assert_refused(read_cohort(&request(&pipe, None)), "a pipe is read once");
    assert_usual(read_cohort(&request(&pipe, Some(folder.write("outcome", OUTCOME)))), "a pipe");
}

#[test]
fn faults_are_named_with_their_place() {
    let cut = gzip(FEATURES);
    for (features, message) in [
        (FEATURES.replace("P2,0,", "P2,").into_bytes(), "line 3: the row has 3 fields but the header has 4"),
        (FEATURES.replace("2.25", "high").into(), "line 3, column \"EGFR\": \"high\" is not a number"),
        (BY_ROWS.replace("2.25", "high").into(), "line 3, column \"P2\": \"high\" is not a number"),
        (FEATURES.replace("2.25", "-Inf").into(), "\"-Inf\" is infinite"),
        (FEATURES.replace("2.25", "1e99").into(), "\"1e99\" is infinite or too large"),
        (FEATURES.replace("P2,", "\"P2,").into(), "line 3: a quotation mark opens here"),
        (FEATURES.replace("P2", "P1").into(), "the sample \"P1\" appears more than once"),
        (FEATURES.replace("\nP", "\nQ").into(), "no sample is shared with"),
        ("sample;A\nP1;1,234\nP2;2\n".into(), "could have a decimal mark or a thousands separator"),
        ("sample\tA\nP1\t2.070\nP2\t970\n".into(), "could have a decimal mark or a thousands separator"),
        ("gene,P1,P2\n,1,2\n,3,4\n".into(), "no feature has a name"),
        ("P1,0.5,1.5\nP2,2.5,3.5\n".into(), "add a header row"),
        ("sample,A\n".into(), "a header but no row"),
        (OUTCOME.into(), "holds outcomes but no features"),
        ("protein1 protein2 combined_score\nP1 P2 900\n".into(), "a network from STRING"),
        ("Set\thttp://example.org\tTP53\n".into(), "a GMT file"),
        (crate::priors::CTD.into(), "CTD's table"),
        (Vec::new(), "the file is empty"),
        (cut[..cut.len() - 6].into(), "cut short"),
        ("version https://git-lfs.github.com/spec/v1\n".into(), "Git LFS pointer"),
        ("<!DOCTYPE html>\n<p>Sign in".into(), "a web page"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1".into(), "an old or password-protected Excel file"),
        (gzip(b"X\n\0\0\0\x03"), "an R object"),
    ] {
        assert_refused(read(features, OUTCOME), message);
    }
    assert_refused(read_cohort(&request("absent.tsv", None)), "absent.tsv: no such file");
}
