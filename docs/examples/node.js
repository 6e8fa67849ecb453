// node-postgres: a vector is its JSON text.  Connects as the PG* variables say.
const { Client } = require("pg");

const SEARCH = `
SELECT i.name, c.name FROM items i JOIN categories c ON c.id = i.category_id
ORDER BY structured_match($1, i.embedding, $2, $3) DESC LIMIT 10`;

const json = (vector) => vector && JSON.stringify(vector);

async function search(db, query, controls, target) {
  const values = [json(query), controls?.map(json), json(target)];
  return (await db.query({ text: SEARCH, values, rowMode: "array" })).rows;
}

async function main() {
  const embedding = [1, 2, 0, 3, 0, 0, 0, 0];
  const controls = [[1, 0, 0, 0, 0, 0, 0, 0], [1, 0, 1, 0, 0, 0, 0, 0]];
  const db = new Client();
  await db.connect();
  await db.query("INSERT INTO items VALUES ($1, $2, $3)", ["hammer", 1, json(embedding)]);
  for (const row of await search(db, embedding, controls, [0, 0, 0, 1, 0, 0, 0, 0]))
    console.log(row.join("|"));
  await db.end();
}

module.exports = { search };
if (require.main === module) main();
