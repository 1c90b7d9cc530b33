// What libraries.mjs runs in a gadget. The functions are sent as text, so they may use only their
// arguments: `library`, the exports of the package that the job names; `sql`, the gadget's database;
// and `input`, which is what `prepare` returned. Only `run` is timed.

const program = (count) =>
  Array.from(
    { length: count },
    (_, i) => `/** Totals the orders of region ${i}. */
export async function total${i}(orders, { rate = ${i}.5, ...rest } = {}) {
  const open = orders.filter((order) => order.state !== "closed" && /^r${i}-/.test(order.id));
  for (const [at, { lines }] of open.entries()) rest[\`line \${at}\`] = await lines?.[0]?.price;
  return open.length ? { sum: open.reduce((a, b) => a + b.amount * rate, 0), rest } : null;
}`,
  ).join("\n");

const prose = (count) =>
  Array.from(
    { length: count },
    (_, i) => `### Week ${i}: "café" & <naïve> costs

> Sales rose by *${i % 17}%* -- see \`report(${i})\` at https://example.com/r/${i} (c) ~~soon~~.

| region | units |
|---|--:|
| north ${i % 7} | ${(i * 7919) % 1000} |

1. call [the supplier][s] about order ${i}
2. **ship** it

[s]: https://example.com/supplier`,
  ).join("\n\n");

function shop({ sql }) {
  const upTo = (count) =>
    `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})`;
  sql.exec(`CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, city TEXT);
    CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INT, day TEXT, cents INT, details TEXT);
    ${upTo(3000)} INSERT INTO customers SELECT i, 'Customer ' || i, 'City ' || (i * 31 % 97) FROM n;
    ${upTo(30_000)} INSERT INTO orders SELECT i, i * 7919 % 3000 + 1,
      date('2024-01-01', (i * 13 % 730) || ' days'), i * 104729 % 50000,
      json_object('tags', json_array('t' || (i % 11), 't' || (i % 29)), 'note', printf('%.120c', '-'))
      FROM n;
    CREATE INDEX by_customer ON orders (customer);`);
}

const query = (text) => ({
  data: text,
  prepare: shop,
  run: ({ sql, data }) => sql.exec(data).toArray(),
});

/** A job may also have `data`, which is made here and sent as JSON. */
export const JOBS = {
  "markdown-it": {
    library: "markdown-it",
    data: prose(300),
    run: ({ library, data }) => library.default({ linkify: true, typographer: true }).render(data),
  },
  diff: {
    library: "diff",
    data: prose(120),
    prepare: ({ data }) => data.replaceAll(/order (\d*[37])\b/g, "the invoice of $1"),
    run: ({ library, data, input }) => ({
      words: library.diffWords(data, input).length,
      patched: library.applyPatch(data, library.createPatch("notes.md", data, input)),
    }),
  },
  entities: {
    library: "entities",
    data: prose(2000),
    run({ library, data }) {
      const encoded = library.encodeHTML(data);
      return [encoded, library.decodeHTML(encoded)];
    },
  },
  graphql: {
    library: "graphql",
    run({ library }) {
      const schema = library.buildSchema(`type Query { teams(first: Int!): [Team!]! }
        type Team { id: ID!, name: String!, members: [Member!]! }
        type Member { name: String!, hours: Float, active: Boolean! }`);
      const list = (length, make) => Array.from({ length }, (_, i) => make(i));
      const members = () => list(20, (i) => ({ name: `M${i}`, hours: i / 4, active: i % 3 > 0 }));
      const teams = ({ first }) => list(first, (id) => ({ id, name: `T${id}`, members }));
      const source = "{ teams(first: 300) { id name members { name hours active } } }";
      return library.graphql({ schema, source, rootValue: { teams } });
    },
  },
  lezer: {
    library: "@lezer/javascript",
    data: program(150),
    run: ({ library, data }) => library.parser.parse(data).toString(),
  },
  codemirror: {
    library: "@codemirror/state",
    data: program(300),
    run({ library, data }) {
      let state = library.EditorState.create({ doc: data });
      for (let i = 0; i < 3000; i++) {
        const from = (i * 7919) % (state.doc.length - 3);
        state = state.update({ changes: { from, to: from + (i % 3), insert: `${i}\n` } }).state;
      }
      return state.doc.toString();
    },
  },
  typescript: {
    library: "typescript",
    data: program(40),
    run: ({ library, data }) =>
      library.default.transpileModule(data, { compilerOptions: { target: "es2016" } }).outputText,
  },
  "yjs-merge": {
    library: "yjs",
    run({ library: Y }) {
      const updates = [1, 2, 3, 4].map((clientID) => {
        const doc = Object.assign(new Y.Doc(), { clientID });
        const cards = doc.getMap("cards");
        doc.transact(() => {
          for (let i = 0; i < 600; i++)
            cards.set(`card ${i * clientID}`, new Y.Map(Object.entries({ by: clientID, at: i })));
        });
        return Y.encodeStateAsUpdate(doc);
      });
      const merged = new Y.Doc();
      Y.applyUpdate(merged, Y.mergeUpdates(updates));
      return merged.getMap("cards").toJSON();
    },
  },
  "sql-join": query(`SELECT city, count(*) AS orders, sum(cents) AS cents, max(day) AS last
    FROM customers JOIN orders ON customer = customers.id GROUP BY city ORDER BY city`),
  "sql-window": query(`SELECT * FROM (SELECT id, customer,
      sum(cents) OVER (PARTITION BY customer ORDER BY day, id) AS running,
      rank() OVER (PARTITION BY substr(day, 1, 7) ORDER BY cents DESC) AS place FROM orders)
    WHERE place <= 3 ORDER BY id`),
  "sql-json": query(`SELECT tag.value AS tag, strftime('%Y-%m', day) AS month, count(*) AS orders
    FROM orders, json_each(details, '$.tags') AS tag GROUP BY 1, 2 ORDER BY 1, 2`),
  "sql-lookups": {
    prepare: shop,
    run: ({ sql }) =>
      Array.from({ length: 3000 }, (_, i) =>
        sql.exec("SELECT sum(cents) AS cents FROM orders WHERE customer = ?", i + 1).one(),
      ),
  },
  "sql-upserts": {
    prepare: ({ sql }) => void sql.exec("CREATE TABLE hits (page TEXT PRIMARY KEY, count INT)"),
    run({ sql }) {
      const upsert = "INSERT INTO hits VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1";
      for (let i = 0; i < 10_000; i++) sql.exec(upsert, `/page/${(i * i) % 2003}`);
      return sql.exec("SELECT * FROM hits ORDER BY page").toArray();
    },
  },
  "sql-search": {
    data: prose(1500).split("###"),
    prepare({ sql, data }) {
      sql.exec("CREATE VIRTUAL TABLE notes USING fts5(body)");
      for (const body of data) sql.exec("INSERT INTO notes VALUES (?)", body);
    },
    run({ sql }) {
      const search = `SELECT rowid, snippet(notes, 0, '[', ']', '', 5) AS found FROM notes
        WHERE notes MATCH ? ORDER BY rank, rowid LIMIT 5`;
      return Array.from({ length: 50 }, (_, i) => sql.exec(search, `suppl* ${i}`).toArray());
    },
  },
};
