use crate::Desk;

#[test]
#[ignore = "needs BIOEXPL_DATA"]
fn a_model_of_rna_seq_validates_on_a_microarray_only_when_rescaled() {
    let desk = Desk::new();
    std::os::unix::fs::symlink(std::env::var_os("BIOEXPL_DATA").unwrap(), desk.path().join("data")).unwrap();
    let luad = "--features data/tcga/LUAD/expression.tsv.gz --outcome data/tcga/LUAD/survival.tsv --genes data/biomarkers/LUAD.txt";
    let beer = "data/external/Beer2002/expression.tsv.gz";
    desk.run(&format!("train {luad} --model ridge --out all-genes"));
    desk.refuses(&format!("predict all-genes --features {beer} --rescale"), "--shared-with");

    desk.run(&format!("train {luad} --shared-with {beer} --out model"));
    desk.run("predict model --features data/tcga/LUAD/expression.tsv.gz");
    desk.refuses(&format!("predict model --features {beer}"), "--rescale");
    let predictions = desk.run(&format!("predict model --features {beer} --rescale"));
    assert!(predictions.matches("\thigh\t").count() > 20 && predictions.matches("\tlow\t").count() > 20);
    desk.write("predictions.tsv", predictions);
    let scores =
        desk.run("score --predictions predictions.tsv --outcome data/external/Beer2002/survival.tsv");
    let c_index: f64 = scores
        .lines()
        .find_map(|line| line.strip_prefix("c_index\t")?.split('\t').next()?.parse().ok())
        .unwrap();
    assert!(c_index > 0.6, "{scores}");
}
