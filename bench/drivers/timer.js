// Answers each line of numbers (query, target, controls) with the seconds taken and the names found.
const { Client } = require("pg");
const { search } = require("../../docs/examples/node.js");

async function main() {
  const db = new Client();
  await db.connect();
  for await (const line of require("readline").createInterface({ input: process.stdin })) {
    const [query, target, ...controls] = line.split(";").map((v) => v.split(",").map(Number));
    const start = performance.now();
    const rows = await search(db, query, controls, target);
    console.log((performance.now() - start) / 1000, ...rows.map((row) => row[0]));
  }
  await db.end();
}

main();
