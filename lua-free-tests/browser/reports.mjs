// Small reports that do what those of pytest-html, coverage.py and Sphinx do.

const lines = Array.from({ length: 200 }, (_, i) => `<p id="t${i}"><a href="#t${i}">${i}</a></p>`);

const sphinx = (root, title, body) => `<!DOCTYPE html>
<html lang="en">
<head>
  <title>${title}</title>
  <link rel="stylesheet" href="${root}_static/theme.css?v=1">
  <script type="module" src="${root}_static/theme.js"></script>
</head>
<body>
  <h1>${title}</h1>
  <img src="${root}_static/logo.svg" alt="">
  <form action="${root}search.html" method="get"><input name="q"></form>
  ${body}
</body>
</html>`;

export const REPORTS = {
  "pytest/report.html": `<!DOCTYPE html>
<title>report.html</title>
<template id="row"><li></li></template>
<button>Sort</button>
<ul data-jsonblob="[&#34;test_b&#34;, &#34;test_a&#34;, &#34;skipped&#34;]"></ul>
<script>
  const list = document.querySelector("ul");
  function draw() {
    const query = new URL(location.href).searchParams;
    const tests = JSON.parse(list.dataset.jsonblob).filter((name) => name !== query.get("hide"));
    if (query.has("sort") && JSON.parse(sessionStorage.getItem("ascending"))) tests.sort();
    list.replaceChildren(...tests.map((name) => {
      const row = document.querySelector("#row").content.cloneNode(true);
      row.firstChild.innerHTML = name + ";";
      return row;
    }));
  }
  document.querySelector("button").onclick = () => {
    const url = new URL(location.href);
    url.searchParams.set("sort", "name");
    sessionStorage.setItem("ascending", true);
    history.pushState({}, null, url.href);
    draw();
  };
  draw();
</script>`,

  "coverage/index.html": `<!DOCTYPE html>
<script src="coverage.js" defer></script>
<form><input id="filter"></form>
<ul><li><a href="calc_py.html#t150">calc.py</a></li><li><a href="util_py.html">util.py</a></li></ul>`,
  "coverage/coverage.js": `document.addEventListener("DOMContentLoaded", () => {
  const filter = document.querySelector("#filter");
  filter.value = localStorage.getItem("filter") ?? "";
  filter.oninput = () => {
    localStorage.setItem("filter", filter.value);
    for (const row of document.querySelectorAll("li")) {
      if (!row.textContent.includes(localStorage.filter)) row.remove();
    }
  };
});`,
  "coverage/calc_py.html": `<!DOCTYPE html><title>calc.py</title>${lines.join("")}
<a id="up" href="index.html">Index</a>`,

  "docs/guide/install.html": sphinx(
    "../",
    "Installing",
    `<a id="save" download href="../_downloads/example.html">Example</a>
     <a id="archive" href="../_downloads/all.zip">All</a>`,
  ),
  "docs/search.html": sphinx(
    "",
    "Search",
    `<ul></ul>
     <script>
       function setIndex(index) {
         const page = index[new URLSearchParams(location.search).get("q")];
         document.querySelector("ul").innerHTML = '<li><a href="' + page + '">' + page + "</a>";
       }
     </script>
     <script src="searchindex.js" defer></script>`,
  ),
  "docs/searchindex.js": `setIndex({ "café & co": "guide/install.html" });`,
  "docs/_static/theme.css": `@import "basic.css";`,
  "docs/_static/basic.css": "h1 { color: rgb(0, 128, 0) }",
  "docs/_static/theme.js": `import "./dark.js";`,
  "docs/_static/dark.js": `document.body.dataset.theme = localStorage.theme ?? "auto";`,
  "docs/_static/logo.svg": `<svg xmlns="http://www.w3.org/2000/svg" width="24" height="24"/>`,
  "docs/_downloads/example.html": "<p>example",
  "docs/_downloads/all.zip": "PK",
};
