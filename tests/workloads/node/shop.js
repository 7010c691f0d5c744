// An HTTP server on loopback. It prints its port, and ends with its input.
/* eslint-env node */
'use strict';

const http = require('http');

const ITEMS = Array.from({length: 400}, (_, id) => ({id, name: `item ${id}`, price: id * 7919 % 1000}));

function rank(items) {
  return items.slice().sort((one, other) => one.price - other.price);
}

function describe(items) {
  return items.map((item) => `${item.name.toUpperCase()}: ${item.price.toString(16)}`).join('\n');
}

function total(items) {
  let sum = 0;
  for (let month = 0; month < 30; ++month) {
    for (const item of items) sum = (sum * 31 + item.price) % 1000003;
  }
  return sum;
}

async function basket(request, response) {
  await null;
  const items = rank(ITEMS);
  response.end(JSON.stringify({text: describe(items).slice(0, 500), total: total(items)}));
}

const server = http.createServer(basket).listen(0, '127.0.0.1', () => console.log(server.address().port));
process.stdin.on('end', () => process.exit()).resume();
