//! What a released version stored must open in every later one.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::Desk;

fn desk() -> Desk {
    let desk = Desk::new();
    symlink(
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/format-1"),
        desk.path().join("stored"),
    )
    .unwrap();
    desk
}

#[test]
fn models_of_format_1_predict_as_they_did() {
    let desk = desk();
    for model in ["cox-nnet", "deepsurv", "aesurv", "mlp", "ridge", "elastic-net", "biographai"] {
        let now = desk.run(&format!("predict stored/{model}.safetensors --features stored/features.tsv"));
        let then = desk.read(&format!("stored/{model}.predictions.tsv"));
        let [now, then] = [&now, &then].map(|table| table.split_whitespace().collect::<Vec<_>>());
        assert_eq!(now.len(), then.len());
        for (now, then) in now.into_iter().zip(then) {
            // Processors round differently.
            let close = |(now, then): (f64, f64)| (now - then).abs() <= 1e-4 * then.abs().max(1.0);
            assert!(
                now == then || now.parse().ok().zip(then.parse().ok()).is_some_and(close),
                "{model}: {now} for {then}"
            );
        }
    }
}

#[test]
fn a_study_of_format_1_opens() {
    let desk = desk();
    for file in fs::read_dir(desk.path().join("stored/study")).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), desk.path().join(file.file_name())).unwrap();
    }
    desk.run("report .");
    let page = desk.read("report.html");
    assert!(["40 patients", "gene16", "2 random lists"].iter().all(|words| page.contains(words)));
}
