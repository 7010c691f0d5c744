// usage: fixed_work.js [ROUNDS]. Works 20 frames deep, as a web framework's handler does.
// Without ROUNDS, it reads one count after another, and answers each with a line when that work is done.
/* eslint-env node */
'use strict';

const WORDS = Array.from({length: 1000}, (_, number) => String(number * number));

function count(words) {
  const counts = new Map();
  for (const word of words) counts.set(word.slice(0, 2), (counts.get(word.slice(0, 2)) || 0) + word.length);
  return [...counts.keys()].sort().length;
}

// Distinct functions, since the walker reads a function that calls itself only once.
let handle = count;
for (let layer = 0; layer < 12; ++layer) {
  const next = handle;
  handle = (words) => next(words) + 1;
}

function work(rounds) {
  for (let left = Number(rounds); left > 0; --left) handle(WORDS);
  console.log();
}

if (process.argv[2]) {
  work(process.argv[2]);
} else {
  require('readline').createInterface({input: process.stdin}).on('line', work);
}
