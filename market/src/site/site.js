// Narrows the list of packs as one types. The page is whole without it.
(() => {
  const [input, list, count] = ["words", "packs", "count"].map((id) => document.getElementById(id));
  if (!(input instanceof HTMLInputElement) || !list || !count) return;

  const here = document.getElementById("here");
  if (here) here.textContent = `'${new URL(".", location.href).href.replaceAll("'", "%27")}'`;

  const packs = [...list.querySelectorAll("li")].map((item) => ({
    item,
    name: item.dataset.name ?? "",
    text: `${item.textContent} ${item.dataset.words ?? ""}`.toLowerCase(),
  }));

  /** @param {string} query */
  const show = (query) => {
    const words = query.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
    /** @param {string} name */
    const rank = (name) => Number(name === words.join("-")) + words.filter((word) => name.includes(word)).length;
    const found = packs.filter(({ text }) => words.every((word) => text.includes(word)));
    const shown = document.createDocumentFragment();
    for (const { item } of found.sort((a, b) => rank(b.name) - rank(a.name))) shown.append(item);
    list.replaceChildren(shown);
    const total = `${packs.length} ${packs.length === 1 ? "pack" : "packs"}`;
    count.textContent = words.length > 0 ? `${found.length} of ${total}` : total;
  };

  input.value = new URLSearchParams(location.search).get("q") ?? "";
  input.addEventListener("input", () => {
    show(input.value);
    history.replaceState(null, "", input.value ? `?q=${encodeURIComponent(input.value)}` : location.pathname);
  });
  if (input.value) show(input.value);
})();
