"use strict";
{
  const MOST_ROWS = 100;
  const byId = (id) => document.getElementById(id);
  const arms = JSON.parse(byId("gene-data").textContent);
  const [search, kind, choice] = ["gene-search", "gene-kind", "gene-arm"].map(byId);
  arms.forEach((arm, index) => choice.add(new Option(arm.name, index)));
  kind.hidden = arms.every((arm) => arm.curated.length === 0);

  const show = () => {
    const arm = arms[choice.value];
    const curated = new Set(arm.curated);
    const terms = search.value.toLowerCase().split(/[\s,;]+/).filter(Boolean);
    const names = arm.genes.map((gene) => gene.toLowerCase());
    const isExact = (rank) => terms.includes(names[rank]);
    const found = [...names.keys()]
      .filter((rank) => kind.value === "all" || curated.has(rank) === (kind.value === "curated"))
      .filter((rank) => terms.length === 0 || terms.some((term) => names[rank].includes(term)))
      .sort((a, b) => isExact(b) - isExact(a));

    const body = byId("gene-rows");
    body.replaceChildren();
    for (const rank of found.slice(0, MOST_ROWS)) {
      const direction = arm.direction[rank] / 100;
      const cells = [
        rank + 1,
        arm.genes[rank],
        curated.has(rank) ? "yes" : "",
        (arm.importance[rank] / 100).toFixed(2),
        `${["▼", "", "▲"][Math.sign(direction) + 1]} ${Math.abs(direction).toFixed(2)}`,
        `${arm.stability[rank]}%`,
      ];
      const row = body.insertRow();
      for (const cell of cells) row.insertCell().textContent = cell;
    }
    const held = `The page holds this model's top ${names.length} genes; importance.tsv has all ${arm.total}.`;
    const shown = `Showing ${Math.min(found.length, MOST_ROWS)} of ${found.length.toLocaleString("en")} matching genes.`;
    byId("gene-count").textContent = names.length < arm.total ? `${shown} ${held}` : shown;
  };
  for (const control of [search, kind, choice]) control.addEventListener("input", show);
  show();
}
