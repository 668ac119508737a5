// Uses the page as a reader would, and replaces it with what was seen, one percent-encoded line each.
{
  const set = (id, value) => {
    const control = document.getElementById(id);
    control.value = value;
    control.dispatchEvent(new Event("input"));
  };
  const genes = () => [...document.querySelectorAll("#gene-rows tr")].map((row) => row.cells[1].textContent);
  const texts = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent.trim());
  const seen = {
    title: [document.title],
    elements: [...document.querySelectorAll("script, img")].map((node) => node.localName),
    requests: performance.getEntriesByType("resource").map((entry) => entry.name),
    first: genes(),
    figures: texts("svg text"),
    cells: texts("td"),
  };
  for (const [name, query] of Object.entries({ formula: "=sum(", deep: "gene2999, gene299", none: "absent" })) {
    set("gene-search", query);
    seen[name] = genes();
  }
  set("gene-search", "gene1");
  set("gene-kind", "curated");
  seen.curated = genes();
  set("gene-arm", "1");
  seen.other = texts("#gene-count");
  const lines = Object.entries(seen).flatMap(([name, values]) => values.map((value) => [name, value]));
  document.body.textContent = lines.map(([name, value]) => `\n${name}=${encodeURIComponent(value)}\n`).join("");
}
