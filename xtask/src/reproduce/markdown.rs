//! A page's verdicts, text, tables and figures as Markdown, for the docs.

use bioexpl_report::page::{Block, Figure, Page, Table};

pub fn render(page: &Page) -> String {
    let verdicts = (page.findings.iter())
        .map(|finding| vec![finding.question.clone(), finding.answer.clone(), finding.text.clone()]);
    let mut paragraphs = vec![
        format!("# {}", page.title),
        escape(&page.subtitle),
        "## Verdicts".into(),
        table(&Table::new(["Claim", "Verdict", "Evidence"], verdicts)),
    ];
    for section in &page.sections {
        let blocks = section.blocks.iter().filter_map(|block| match block {
            Block::Text(text) => Some(escape(text)),
            Block::Table(cells) => Some(table(cells)),
            Block::Figure(Figure { name, caption, .. }) => {
                Some(format!("![{name}]({}/{name}.svg)\n\n{}", Page::FIGURES, escape(caption)))
            }
            Block::List(_) | Block::Genes(_) => None,
        });
        paragraphs.extend([format!("## {}", section.title)].into_iter().chain(blocks));
    }
    paragraphs.join("\n\n") + "\n"
}

fn table(table: &Table) -> String {
    let cell = |(tag, first, rest): (Option<&str>, &str, &str)| {
        let first = tag.map_or(escape(first), |tag| format!("<{tag}>{}</{tag}>", escape(first)));
        if rest.is_empty() { first } else { format!("{first}<br>{}", escape(rest)) }
    };
    let head =
        [table.header.iter().map(|name| escape(name)).collect(), vec!["---".into(); table.header.len()]];
    let rows = table.cells().map(|cells| cells.into_iter().map(cell).collect());
    let lines = head.into_iter().chain(rows).map(|cells: Vec<String>| format!("| {} |", cells.join(" | ")));
    lines.collect::<Vec<_>>().join("\n")
}

fn escape(text: &str) -> String {
    text.replace('*', r"\*").replace('|', r"\|")
}

#[cfg(test)]
mod tests {
    use bioexpl_report::page::Emphasis;

    use super::*;

    #[test]
    fn stars_stay_stars_and_the_best_cell_is_bold() {
        let mut cells = Table::new(["a", "b"], [vec!["x|y".into(), "0.7**\npaper 0.6*".into()]]);
        cells.emphasis.insert((0, 1), Emphasis::Bold);
        assert_eq!(table(&cells), "| a | b |\n| --- | --- |\n| x\\|y | <b>0.7\\*\\*</b><br>paper 0.6\\* |");
    }
}
