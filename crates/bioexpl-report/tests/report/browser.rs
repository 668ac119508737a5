//! The page in headless Chromium.

use std::path::Path;
use std::process::Command;

use bioexpl_report::write_report;
use percent_encoding::percent_decode_str;

use crate::example::{AWKWARD_NAMES, Task, folder, html, study};

/// The page's DOM once its scripts have run.
fn open(page: &Path) -> String {
    let profile = tempfile::tempdir().unwrap();
    let run = |browser| {
        Command::new(browser)
            // Chromium's sandbox cannot start in most containers. The page is our own, and no host resolves.
            .args([
                "--headless",
                "--no-sandbox",
                "--disable-gpu",
                "--disable-background-networking",
                "--dump-dom",
            ])
            .arg("--host-resolver-rules=MAP * ~NOTFOUND")
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .arg(page)
            .output()
            .ok()
    };
    let output = ["chromium", "chromium-browser", "google-chrome"].into_iter().find_map(run);
    let output = output.expect("this test needs Chromium on the PATH; on Debian, `apt install chromium`");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn awkward_names_stay_text_and_genes_can_be_searched() {
    let list = "<script>'$x$\"=SUM(";
    let mut results = study(Task::Survival, 3000, list, &AWKWARD_NAMES);
    results.description.lists.push(("second".into(), 3));
    let dir = folder("browser");
    write_report(&results, &dir).unwrap();
    let probed = dir.join("probed.html");
    std::fs::write(&probed, format!("{}<script>{}</script>", html(&dir), include_str!("probe.js"))).unwrap();
    let dom = open(&probed);
    let seen = |name: &str| -> Vec<String> {
        let values = dom.lines().filter_map(|line| line.strip_prefix(name)?.strip_prefix('='));
        values.map(|value| percent_decode_str(value).decode_utf8().unwrap().into()).collect()
    };

    assert_eq!(seen("title"), ["Survival study"]);
    assert_eq!(seen("elements"), ["script"; 3], "the gene data, the search and the probe");
    assert!(seen("requests").is_empty());
    assert_eq!(seen("first")[..AWKWARD_NAMES.len()], AWKWARD_NAMES);
    let (figures, cells) = (seen("figures"), seen("cells"));
    for name in AWKWARD_NAMES.into_iter().chain([list]) {
        assert!(figures.iter().any(|text| text.contains(name)), "no figure shows {name}");
    }
    assert!(cells.contains(&format!("No outcome: {}.", AWKWARD_NAMES[0])));

    assert_eq!(seen("formula"), ["=SUM(A1:A9)"]);
    assert_eq!(seen("deep")[..3], ["GENE299", "GENE2999", "GENE2990"], "exact matches come first");
    assert!(seen("none").is_empty());
    assert_eq!(seen("curated")[..2], ["GENE14", "GENE105"]);
    assert!(seen("other")[0].contains("top 200 genes; importance.tsv has all 3000"));
}
